// What the uses of cuSOLVER and cuBLAS have in common.
#pragma once

#include <cuComplex.h>
#include <library_types.h>

#include <array>
#include <tuple>

#include "cuda/chunks.hpp"
#include "cuda/runtime.hpp"

namespace shoal::detail::cuda {

/// A vendor's handle has memory of its own, which work on an earlier stream may still be using.
class Turns {
 public:
  /// Calls `set_stream(stream)` and `work()` in this stream's turn.
  template <class SetStream, class Work>
  void take(cudaStream_t stream, SetStream set_stream, Work work) const {
    check(cudaStreamWaitEvent(stream, last_.get()), "waiting for a vendor's library");
    set_stream(stream);
    work();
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
