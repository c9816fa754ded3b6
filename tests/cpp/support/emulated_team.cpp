#include "support/emulated_team.hpp"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

namespace shoal::test {

using boost::context::fiber;

class Emulator {
 public:
  Emulator(int size, Schedule schedule, std::span<std::byte> scratch)
      : schedule_(schedule), scratch_(scratch), threads_(size), offered_(size), met_(size) {}

  void run(const std::function<void(Emulator&, int, std::byte*)>& body) {
    std::vector<int> order(threads_.size());
    std::iota(order.begin(), order.end(), 0);
    for (const int rank : order) {
      start(rank, body);
    }
    if (schedule_ == Schedule::descending) {
      std::ranges::reverse(order);
    }
    bool diverged = false;
    while (std::ranges::any_of(threads_, [](const Thread& thread) { return static_cast<bool>(thread.self); })) {
      if (schedule_ == Schedule::shuffled) {
        std::ranges::shuffle(order, generator_);
      }
      for (const int rank : order) {
        resume(threads_[rank]);
      }
      const Collective collective = threads_[0].waiting_at;
      diverged |= std::ranges::any_of(threads_, [&](const Thread& thread) { return thread.waiting_at != collective; });
      met_ = offered_;
      neighbour_bits_ = schedule_ == Schedule::shuffled && generator_() % 2 == 0 ? generator_() : 0;
      if (schedule_ == Schedule::isolated && (collective == Collective::sync || collective == Collective::none)) {
        merge_copies();
      }
    }
    if (diverged) {
      throw std::logic_error("the threads of a team met at different collectives");
    }
  }

  std::span<const double> meet(int rank, Collective collective, double value) {
    Thread& thread = threads_[rank];
    offered_[rank] = value;
    thread.waiting_at = collective;
    thread.scheduler = std::move(thread.scheduler).resume();
    return met_;
  }

  [[nodiscard]] std::uint32_t neighbour_bits() const { return neighbour_bits_; }

 private:
  struct Thread {
    fiber self;
    fiber scheduler;
    Collective waiting_at = Collective::none;
    std::vector<std::byte> copy;
  };

  void start(int rank, const std::function<void(Emulator&, int, std::byte*)>& body) {
    Thread& thread = threads_[rank];
    if (schedule_ == Schedule::isolated) {
      thread.copy.assign(scratch_.begin(), scratch_.end());
    }
    std::byte* const memory = schedule_ == Schedule::isolated ? thread.copy.data() : scratch_.data();
    thread.self = fiber(std::allocator_arg, stacks(), [=, this, &thread, &body](fiber&& scheduler) {
      thread.scheduler = std::move(scheduler);
      body(*this, rank, memory);
      return std::move(thread.scheduler);
    });
  }

  static boost::context::pooled_fixedsize_stack stacks() {
    static const boost::context::pooled_fixedsize_stack pool(1 << 19);
    return pool;
  }

  static void resume(Thread& thread) {
    thread.waiting_at = Collective::none;
    if (thread.self) {
      thread.self = std::move(thread.self).resume();
    }
  }

  void merge_copies() {
    const std::vector<std::byte> before(scratch_.begin(), scratch_.end());
    for (const Thread& thread : threads_) {
      for (std::size_t i = 0; i < before.size(); ++i) {
        scratch_[i] = thread.copy[i] != before[i] ? thread.copy[i] : scratch_[i];
      }
    }
    for (Thread& thread : threads_) {
      std::ranges::copy(scratch_, thread.copy.begin());
    }
  }

  Schedule schedule_;
  std::span<std::byte> scratch_;
  std::vector<Thread> threads_;
  std::vector<double> offered_;
  std::vector<double> met_;
  std::mt19937 generator_{5};  // NOLINT(bugprone-random-generator-seed)
  std::uint32_t neighbour_bits_ = 0;
};

std::span<const double> meet(Emulator& emulator, int rank, Collective collective, double value) {
  return emulator.meet(rank, collective, value);
}

std::uint32_t neighbour_bits(const Emulator& emulator) { return emulator.neighbour_bits(); }

void emulate(int size, Schedule schedule, std::span<std::byte> scratch,
             const std::function<void(Emulator&, int, std::byte*)>& body) {
  Emulator(size, schedule, scratch).run(body);
}

}  // namespace shoal::test
