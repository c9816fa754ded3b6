// The part of Shoal's C API that libaccel_cuda.so calls. It opens libshoal.so itself, rather than link it, to find it
// from wherever it is put and to keep the program's BLAS away from it.
#pragma once

#include "shoal/shoal.h"

namespace shoal::detail::accel {

class ShoalApi {
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

  [[nodiscard]] void* address_of(const char* name) const;

  void* library_;

 public:
  /// Throws if libshoal.so cannot be opened, or is too old.
  explicit ShoalApi(bool computes_on_cpu);

  /// Throws Shoal's message unless `outcome` is success.
  void check(shoal_error outcome) const;

  // NOLINTBEGIN(bugprone-macro-parentheses): it declares a name.
#define SHOAL_FUNCTION(name) decltype(shoal_##name)* name = find<decltype(shoal_##name)>("shoal_" #name)
  // NOLINTEND(bugprone-macro-parentheses)
  SHOAL_FUNCTION(last_error);
  SHOAL_FUNCTION(context_cpu);
  SHOAL_FUNCTION(context_cuda_offload);
  SHOAL_FUNCTION(context_destroy);
  SHOAL_FUNCTION(allocate);
  SHOAL_FUNCTION(free);
  SHOAL_FUNCTION(eigh);
  SHOAL_FUNCTION(generalized_eigh);
  SHOAL_FUNCTION(cholesky);
  SHOAL_FUNCTION(matmul);
  SHOAL_FUNCTION(copy);
#undef SHOAL_FUNCTION
};

}  // namespace shoal::detail::accel

struct cuda_context {  // NOLINT(readability-identifier-naming)
  shoal::detail::accel::ShoalApi api;
  shoal_context* handle = nullptr;
};
