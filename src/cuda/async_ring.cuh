// Stages of shared memory that all warps of a block fill by asynchronous copies, and then read. Unlike a barrier for
// the whole block, it lets warps drift apart, so that one computes while another waits.
#pragma once

#include <cstdint>

#include "cuda/stage.hpp"

namespace shoal::detail::cuda {

__device__ __forceinline__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// Starts a copy if `wanted`, without a branch.
template <int Bytes>
__device__ __forceinline__ void copy_if(bool wanted, unsigned to, std::intptr_t from) {
  if constexpr (Bytes == 16) {
    asm volatile("{.reg .pred p; setp.ne.s32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16;}" ::"r"(to),
                 "l"(from), "r"(static_cast<int>(wanted)));
  } else {
    asm volatile("{.reg .pred p; setp.ne.s32 p, %2, 0; @p cp.async.ca.shared.global [%0], [%1], %3;}" ::"r"(to),
                 "l"(from), "r"(static_cast<int>(wanted)), "n"(Bytes));
  }
}

/// Starts a copy, of zeros unless `wanted`. `from` is then not read.
template <int Bytes>
__device__ __forceinline__ void copy_or_clear(bool wanted, unsigned to, std::intptr_t from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(to), "l"(from), "r"(wanted ? Bytes : 0),
               "n"(Bytes));
}

/// It lies in shared memory.
template <int Stages>
class AsyncRing {
 public:
  /// Each thread has one for filling and one for reading. The `end_` functions move them on.
  struct Cursor {
    int stage = 0;
    int lap = 0;  ///< Modulo two.

    __device__ __forceinline__ void advance() {
      lap ^= stage == Stages - 1 ? 1 : 0;
      stage = stage == Stages - 1 ? 0 : stage + 1;
    }
  };

  /// By one thread, before a barrier.
  __device__ void start(int threads) {
    for (int stage = 0; stage < Stages; ++stage) {
      asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(&filled_[stage])), "r"(threads));
      asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(&read_[stage])), "r"(threads));
    }
  }

  /// A new barrier counts the lap before its first as complete.
  __device__ __forceinline__ void begin_filling(Cursor at) { wait(read_[at.stage], at.lap ^ 1); }

  /// This thread has started all its copies.
  __device__ __forceinline__ void end_filling(Cursor& at) {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(shared_address(&filled_[at.stage]))
                 : "memory");
    at.advance();
  }

  __device__ __forceinline__ void begin_reading(Cursor at) { wait(filled_[at.stage], at.lap); }

  /// Every thread arrives. One for each warp would do, but racecheck could not follow that.
  __device__ __forceinline__ void end_reading(Cursor& at) {
    __syncwarp();
    asm volatile("{.reg .b64 state; mbarrier.arrive.shared.b64 state, [%0];}" ::"r"(shared_address(&read_[at.stage]))
                 : "memory");
    at.advance();
  }

 private:
  __device__ __forceinline__ static void wait(const std::uint64_t& barrier, int lap) {
    int done = 0;
    while (done == 0) {  // NOLINT(bugprone-infinite-loop): the assembly sets it.
#if __CUDA_ARCH__ >= 900
      asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.s32 %0, 1, 0, p;}"
#else
      asm volatile("{.reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], %2; selp.s32 %0, 1, 0, p;}"
#endif
                   : "=r"(done)
                   : "r"(shared_address(&barrier)), "r"(lap)
                   : "memory");
    }
  }

  std::uint64_t filled_[Stages];
  std::uint64_t read_[Stages];
};

}  // namespace shoal::detail::cuda
