// A Team on the CPU: a fibre for each thread, switched only at collectives.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "shoal/algo/team.hpp"

namespace shoal::test {

/// The order in which threads run between collectives. One order alone would miss a forgotten barrier.
enum class Schedule {
  ascending,
  descending,
  shuffled,
  isolated,  ///< Each thread has a copy of the scratch, merged only by `sync`: a shuffle is no memory fence.
};

class Emulator;

enum class Collective { none, sync, broadcast, sum, max, argmax, highest, lockstep_any, ballot, lockstep_or };

/// Waits for all threads, and returns the value that each gave. A double holds any float or 32-bit word exactly.
std::span<const double> meet(Emulator& emulator, int rank, Collective collective, double value);

/// Bits from imagined neighbours in lockstep, the same for every thread at one meeting.
std::uint32_t neighbour_bits(const Emulator& emulator);

/// Runs `body(emulator, rank, scratch)` as a team. Throws std::logic_error if the threads meet at different
/// collectives.
void emulate(int size, Schedule schedule, std::span<std::byte> scratch,
             const std::function<void(Emulator&, int, std::byte*)>& body);

template <int Size>
struct TeamSize {
  static constexpr int size = Size;
};

inline constexpr int flexible = 0;

template <>
struct TeamSize<flexible> {
  int size;
};

/// One of the teams in lockstep into which the emulator's threads fall.
template <int Size>
class EmulatedTeam : public TeamSize<Size> {
 public:
  EmulatedTeam(Emulator& emulator, int thread, TeamSize<Size> given = {})
      : TeamSize<Size>(given), emulator_(&emulator), thread_(thread) {}

  /// The same thread in a team of another size.
  template <int Other>
  [[nodiscard]] EmulatedTeam<Other> among(TeamSize<Other> other = {}) const {
    return {*emulator_, thread_, other};
  }

  [[nodiscard]] int rank() const { return thread_ % this->size; }
  void sync() const { meet(*emulator_, thread_, Collective::sync, 0); }

  template <class T>
  [[nodiscard]] T broadcast(T x, int from) const {
    return static_cast<T>(gather(Collective::broadcast, x)[from]);
  }

  /// Every thread's x, as the tensor cores see it.
  [[nodiscard]] std::vector<double> all(double x) const {
    const std::span<const double> values = gather(Collective::broadcast, x);
    return {values.begin(), values.end()};
  }

  template <class T>
  [[nodiscard]] T sum(T x) const {
    return reduce(Collective::sum, x, std::plus());
  }

  template <class T>
  [[nodiscard]] T max(T x) const {
    return reduce(Collective::max, x, [](T a, T b) { return a > b ? a : b; });
  }

  template <class T>
  [[nodiscard]] int argmax(T value, int label) const {
    const bool best = value == max(value);
    return reduce(Collective::argmax, best ? label : 1 << 30, [](int a, int b) { return a < b ? a : b; });
  }

  [[nodiscard]] std::uint32_t highest(std::uint32_t word) const {
    return reduce(Collective::highest, word, [](std::uint32_t a, std::uint32_t b) { return a < b ? b : a; });
  }

  [[nodiscard]] bool lockstep_any(bool vote) const {
    const std::span<const double> all = meet(*emulator_, thread_, Collective::lockstep_any, vote ? 1 : 0);
    return std::ranges::max(all) != 0 || neighbour_bits(*emulator_) != 0;
  }

  [[nodiscard]] std::uint32_t ballot(bool vote) const {
    return reduce(Collective::ballot, static_cast<std::uint32_t>(vote) << rank(), std::bit_or());
  }

  [[nodiscard]] std::uint32_t lockstep_or(std::uint32_t bits) const {
    const std::uint32_t own = reduce(Collective::lockstep_or, bits, std::bit_or());
    return own | neighbour_bits(*emulator_);
  }

 private:
  [[nodiscard]] std::span<const double> gather(Collective collective, double value) const {
    return meet(*emulator_, thread_, collective, value).subspan(thread_ - rank(), this->size);
  }

  template <class T, class Combine>
  [[nodiscard]] T reduce(Collective collective, T x, Combine combine) const {
    const std::span<const double> all = gather(collective, x);
    auto result = static_cast<T>(all[0]);
    for (const double other : all.subspan(1)) {
      result = combine(result, static_cast<T>(other));
    }
    return result;
  }

  Emulator* emulator_;
  int thread_;
};

/// Runs `body(team, scratch)`.
template <int Size, class Scratch, class Body>
void run_team(Schedule schedule, Scratch& scratch, Body body) {
  emulate(Size, schedule, std::as_writable_bytes(std::span(&scratch, 1)),
          [&](Emulator& emulator, int rank, std::byte* memory) {
            body(EmulatedTeam<Size>(emulator, rank), *reinterpret_cast<Scratch*>(memory));
          });
}

}  // namespace shoal::test
