// The sweep times every operation over sizes, batches and types beside the vendor's routine, to find cliffs.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "support/jobs.hpp"

namespace shoal::sweep {

/// One allocation, handed out like a stack: thousands of calls to cudaMalloc would take longer than the work.
class Arena {
 public:
  Arena(const Context& context, std::size_t bytes) : memory_(test::allocate(context, bytes)), size_(bytes) {}

  template <class T = std::byte>
  T* take(std::size_t count) {
    const std::size_t begin = used_;
    used_ += (count * sizeof(T) + 255) / 256 * 256;
    if (used_ > size_) {
      throw std::runtime_error("the sweep needs more memory than it set aside");
    }
    return reinterpret_cast<T*>(memory_.get() + begin);
  }

  /// Gives back all that `f` takes.
  void scope(const std::function<void()>& f) {
    const std::size_t before = used_;
    f();
    used_ = before;
  }

 private:
  std::shared_ptr<std::byte> memory_;
  std::size_t size_;
  std::size_t used_ = 0;
};

/// Gapless members. Those of the peers lie by columns.
struct Members {
  std::byte* data;
  detail::Operand operand;

  [[nodiscard]] Index member_bytes() const { return operand.rows * operand.cols * detail::size_of(operand.type); }
  template <class T = void>
  [[nodiscard]] T* member(Index b = 0) const {
    return reinterpret_cast<T*>(data + b * member_bytes());
  }
  [[nodiscard]] Output first(Index count) const;
};

struct Entrant {
  std::string name;
  std::function<void()> prepare;  ///< Comes before each run, outside the timing.
  std::function<void()> run;
  Index host_share = 0;  ///< If it runs on a GPU's host: the share of the batch that it takes is one in so many.
};

/// A job's few members, repeated to fill a batch.
class Arguments {
 public:
  Arguments(const Context& context, Arena& arena, const test::Job& job, Index batch, bool by_columns);

  /// Shoal's call, on the first `batch` members. Like a peer, it finds its inputs just written, and factors in place.
  [[nodiscard]] Entrant entrant(const Plan& plan, Index batch, Arena& arena) const;

  /// Throws unless the last of them is `ok`.
  void check_status(Index batch) const;

  /// Fills that one of `peer_inputs`, which a peer may have overwritten. Pivots count from zero.
  void restore(int input, Index batch) const;

  /// Fills all of `inputs`.
  void refresh(Index batch) const;

  std::vector<Members> inputs;
  std::vector<Members> peer_inputs;
  std::vector<Members> outputs;  ///< A peer may write to these too.

 private:
  void fill(int input, const Members& to, Index batch) const;

  Context context_;
  const test::Job& job_;
  std::vector<Members> originals_;
};

/// Of the middle third.
inline double middle_mean(std::vector<double> samples) {
  std::ranges::sort(samples);
  const auto middle = std::span(samples).subspan(samples.size() / 3, samples.size() - samples.size() / 3 * 2);
  return std::accumulate(middle.begin(), middle.end(), 0.0) / static_cast<double>(middle.size());
}

/// A GPU or a CPU, with its vendor's routines.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual Context context() const = 0;
  [[nodiscard]] virtual std::size_t arena_bytes() const = 0;

  /// In ascending order.
  [[nodiscard]] virtual std::vector<Index> batches(const Problem& problem) const = 0;

  /// None if the vendor has no routine for this batch.
  virtual std::vector<Entrant> peers(const Problem& problem, const Arguments& arguments, Arena& arena) = 0;

  /// Nanoseconds for one run of each.
  virtual std::vector<double> time(const std::vector<Entrant>& entrants) = 0;
};

/// With `long_batches`, it takes batches that outgrow the caches in place of the shortest that count.
std::unique_ptr<Device> make_cpu(bool long_batches);
std::unique_ptr<Device> make_gpu();

}  // namespace shoal::sweep
