#include "cpu/lapack_integers.hpp"

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/fail.hpp"

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
using Gemm = void(const char* transform_a, const char* transform_b, const int* m, const int* n, const int* k,
                  const void* alpha, const void* a, const int* lda, const void* b, const int* ldb, const void* beta,
                  void* c, const int* ldc, std::size_t, std::size_t);
Gemm sgemm_, dgemm_;
void dscal_(const int* n, const double* alpha, double* x, const int* step);
void ilaver_(int* major, int* minor, int* patch);
}
// NOLINTEND(readability-identifier-naming)

namespace shoal::detail::lapack {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Safe to read and write in either width.
struct alignas(std::int64_t) Integer {
  int low;
  int high;
};

constexpr Integer one{1, 0};
constexpr Integer one_or_negative{1, -1};

bool lapack_is_narrow() {
  std::array version{one_or_negative, one, one};
  ilaver_(&version[0].low, &version[1].low, &version[2].low);
  return version[0].high == one_or_negative.high;
}

bool scal_is_narrow() {
  const double two = 2;
  double x = 1;
  dscal_(&one_or_negative.low, &two, &x, &one.low);
  return x == 2;
}

template <class T>
bool is_narrow(Gemm* gemm) {
  const T x = 1;
  T sum = 1;
  const int* const size = &one.low;
  gemm("N", "N", &one_or_negative.low, size, size, &x, &x, size, &x, size, &x, &sum, size, 1, 1);
  return sum == 2;
}

}  // namespace

bool has_32_bit_integers() {
  // A static BLAS brings only the routines that the program calls. ?gemm is asked last, as it prints its complaint.
  static const bool narrow =
      lapack_is_narrow() && scal_is_narrow() && is_narrow<double>(dgemm_) && is_narrow<float>(sgemm_);
  return narrow;
}

void require_32_bit_integers() {
  if (!has_32_bit_integers()) {
    fail(ErrorCode::unavailable, "matrices of this size go to BLAS and LAPACK with 32-bit integers, but the program ",
         "has put routines with 64-bit integers in their place; link an ILP64 library with suffixed names instead");
  }
}

}  // namespace shoal::detail::lapack
