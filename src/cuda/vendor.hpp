// What the uses of cuSOLVER and cuBLAS have in common.
#pragma once

#include <cuComplex.h>
#include <library_types.h>

#include <array>
#include <tuple>

#include "core/fail.hpp"
#include "cuda/chunks.hpp"
#include "cuda/runtime.hpp"

namespace shoal::detail::cuda {

/// The vendors seldom say that memory ran out: a kernel that cannot be loaded gives an "internal error", and a handle
/// that cannot be made is "not initialized". So any failure on a GPU that is nearly full counts as that.
template <class... Parts>
[[noreturn]] void fail_in_vendor(bool says_out_of_memory, const Parts&... parts) {
  constexpr std::size_t nearly_full = std::size_t{256} << 20;
  std::size_t unused = 0;
  std::size_t total = 0;
  const bool known = cudaMemGetInfo(&unused, &total) == cudaSuccess;
  cudaGetLastError();
  if (says_out_of_memory || (known && unused < nearly_full)) {
    fail(ErrorCode::out_of_memory, parts..., ", with ", unused, " bytes of GPU memory free");
  }
  fail(ErrorCode::backend_failure, parts...);
}

/// A vendor's handle has memory of its own, which work on an earlier stream may still be using.
class Turns {
 public:
  /// Calls `set_stream(stream)` and `work()` in this stream's turn.
  template <class SetStream, class Work>
  void take(cudaStream_t stream, SetStream set_stream, Work work) const {
    check(cudaStreamWaitEvent(stream, last_.get()), "waiting for a vendor's library");
    set_stream(stream);
    try {
      work();
    } catch (const Error&) {  // Part of it may have been enqueued, and the handle will be used again.
      cudaEventRecord(last_.get(), stream);
      set_stream(nullptr);
      throw;
    }
    check(cudaEventRecord(last_.get(), stream), "recording an event");
    set_stream(nullptr);  // The caller may destroy its stream, and the handle must not be left holding it.
  }

  void wait_for_last() const { check(cudaEventSynchronize(last_.get()), "waiting for a vendor's library"); }

 private:
  Event last_ = make_event();
};

inline cudaDataType data_type(ElementType type) {
  return std::array{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}.at(static_cast<std::size_t>(type));
}

/// Returns `f(routine, one)` with the one of four routines that takes this type, and the number one in the vendor's
/// type.
template <class Routines, class F>
auto with_routine(ElementType type, const Routines& routines, F f) {
  if (type == ElementType::float32) {
    return f(std::get<0>(routines), 1.0F);
  }
  if (type == ElementType::float64) {
    return f(std::get<1>(routines), 1.0);
  }
  return type == ElementType::complex64 ? f(std::get<2>(routines), cuComplex{1, 0})
                                        : f(std::get<3>(routines), cuDoubleComplex{1, 0});
}

}  // namespace shoal::detail::cuda
