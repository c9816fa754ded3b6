#include "cpu_lapack.hpp"

#include <array>

#include "support/data.hpp"

// Fortran takes every argument by address, and then the lengths of the character arguments.
using Text = const char*;
using Size = const int*;
using In = const void*;
using Length = std::size_t;
using Syev = void(Text, Text, Size, void*, Size, void*, void*, Size, int*, Length, Length);
using Heev = void(Text, Text, Size, void*, Size, void*, void*, Size, void*, int*, Length, Length);
using Syevd = void(Text, Text, Size, void*, Size, void*, void*, Size, int*, Size, int*, Length, Length);
using Heevd = void(Text, Text, Size, void*, Size, void*, void*, Size, void*, Size, int*, Size, int*, Length, Length);
using Sygvd = void(Size, Text, Text, Size, void*, Size, void*, Size, void*, void*, Size, int*, Size, int*, Length,
                   Length);
using Hegvd = void(Size, Text, Text, Size, void*, Size, void*, Size, void*, void*, Size, void*, Size, int*, Size, int*,
                   Length, Length);
using RealGeev = void(Text, Text, Size, void*, Size, void*, void*, void*, Size, void*, Size, void*, Size, int*, Length,
                      Length);
using ComplexGeev = void(Text, Text, Size, void*, Size, void*, void*, Size, void*, Size, void*, Size, void*, int*,
                         Length, Length);
using Gesv = void(Size, Size, void*, Size, int*, void*, Size, int*);
using Getrf = void(Size, Size, void*, Size, int*, int*);
using Getrs = void(Text, Size, Size, void*, Size, const int*, void*, Size, int*, Length);
using Getri = void(Size, void*, Size, int*, void*, Size, int*);
using Potrf = void(Text, Size, void*, Size, int*, Length);
using Potrs = void(Text, Size, Size, void*, Size, void*, Size, int*, Length);
using Trsv = void(Text, Text, Text, Size, In, Size, void*, Size, Length, Length, Length);
using Trsm = void(Text, Text, Text, Text, Size, Size, In, In, Size, void*, Size, Length, Length, Length, Length);
using Gemm = void(Text, Text, Size, Size, Size, In, In, Size, In, Size, In, void*, Size, Length, Length);
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
Syev ssyev_, dsyev_;
Heev cheev_, zheev_;
Syevd ssyevd_, dsyevd_;
Heevd cheevd_, zheevd_;
Sygvd ssygvd_, dsygvd_;
Hegvd chegvd_, zhegvd_;
RealGeev sgeev_, dgeev_;
ComplexGeev cgeev_, zgeev_;
Gesv sgesv_, dgesv_, cgesv_, zgesv_;
Getrf sgetrf_, dgetrf_, cgetrf_, zgetrf_;
Getrs sgetrs_, dgetrs_, cgetrs_, zgetrs_;
Getri sgetri_, dgetri_, cgetri_, zgetri_;
Potrf spotrf_, dpotrf_, cpotrf_, zpotrf_, spotri_, dpotri_, cpotri_, zpotri_, slauum_, dlauum_, clauum_, zlauum_;
Potrs spotrs_, dpotrs_, cpotrs_, zpotrs_;
Trsv strsv_, dtrsv_, ctrsv_, ztrsv_;
Trsm strsm_, dtrsm_, ctrsm_, ztrsm_;
Gemm sgemm_, dgemm_, cgemm_, zgemm_;
void ssyrk_(Text, Text, Size, Size, In, In, Size, In, void*, Size, Length, Length);
// NOLINTEND(readability-identifier-naming)
[[gnu::weak]] void openblas_set_num_threads(int threads);
}

namespace shoal::bench {
namespace {

constexpr int unit = 1;
constexpr std::complex<double> zero;  // Of any type.

Text job(bool vectors) { return vectors ? "V" : "N"; }

}  // namespace

void set_blas_threads(int threads) {
  if (openblas_set_num_threads != nullptr) {
    openblas_set_num_threads(threads);
  }
}

Lapack::Lapack(ElementType type, int n)
    : type_(type),
      single_(test::is_single(type)),
      n_(n),
      size_(2 * n * n + 80 * n + 4200),
      work_(size_),
      reals_(size_),
      integers_(size_) {}

template <class Routine>
Routine* Lapack::pick(Routine* s, Routine* d, Routine* c, Routine* z) const {
  return std::array{s, d, c, z}.at(static_cast<std::size_t>(type_));
}

const void* Lapack::one() const {
  static constexpr std::complex<float> single = 1;
  static constexpr std::complex<double> twice = 1;
  return single_ ? static_cast<In>(&single) : &twice;
}

void Lapack::evd(void* a, void* w, bool vectors) {
  if (detail::is_complex(type_)) {
    (single_ ? cheevd_ : zheevd_)(job(vectors), "L", &n_, a, &n_, w, work_.data(), &size_, reals_.data(), &size_,
                                  integers_.data(), &size_, &info_, 1, 1);
  } else {
    (single_ ? ssyevd_ : dsyevd_)(job(vectors), "L", &n_, a, &n_, w, work_.data(), &size_, integers_.data(), &size_,
                                  &info_, 1, 1);
  }
}

void Lapack::ev(void* a, void* w, bool vectors) {
  if (detail::is_complex(type_)) {
    (single_ ? cheev_ : zheev_)(job(vectors), "L", &n_, a, &n_, w, work_.data(), &size_, reals_.data(), &info_, 1, 1);
  } else {
    (single_ ? ssyev_ : dsyev_)(job(vectors), "L", &n_, a, &n_, w, work_.data(), &size_, &info_, 1, 1);
  }
}

void Lapack::gvd(void* a, void* b, void* w) {
  if (detail::is_complex(type_)) {
    (single_ ? chegvd_ : zhegvd_)(&unit, "V", "L", &n_, a, &n_, b, &n_, w, work_.data(), &size_, reals_.data(), &size_,
                                  integers_.data(), &size_, &info_, 1, 1);
  } else {
    (single_ ? ssygvd_ : dsygvd_)(&unit, "V", "L", &n_, a, &n_, b, &n_, w, work_.data(), &size_, integers_.data(),
                                  &size_, &info_, 1, 1);
  }
}

void Lapack::geev(void* a, void* w, void* v) {
  const auto from_parts = [&]<class R>(RealGeev* routine, std::complex<R>* values) {
    auto* const parts = reinterpret_cast<R*>(reals_.data());
    routine("N", job(v != nullptr), &n_, a, &n_, parts, parts + n_, v, &n_, v, &n_, work_.data(), &size_, &info_, 1, 1);
    for (int j = 0; j < n_; ++j) {
      values[j] = {parts[j], parts[n_ + j]};
    }
  };
  if (detail::is_complex(type_)) {
    (single_ ? cgeev_ : zgeev_)("N", job(v != nullptr), &n_, a, &n_, w, v, &n_, v, &n_, work_.data(), &size_,
                                reals_.data(), &info_, 1, 1);
  } else if (single_) {
    from_parts(sgeev_, static_cast<std::complex<float>*>(w));
  } else {
    from_parts(dgeev_, static_cast<std::complex<double>*>(w));
  }
}

void Lapack::gesv(void* a, void* b, int columns) {
  pick(sgesv_, dgesv_, cgesv_, zgesv_)(&n_, &columns, a, &n_, integers_.data(), b, &n_, &info_);
}

void Lapack::getrf(void* a) { pick(sgetrf_, dgetrf_, cgetrf_, zgetrf_)(&n_, &n_, a, &n_, integers_.data(), &info_); }

void Lapack::getrs(void* lu, const int* pivots, void* b, int columns) {
  pick(sgetrs_, dgetrs_, cgetrs_, zgetrs_)("N", &n_, &columns, lu, &n_, pivots, b, &n_, &info_, 1);
}

void Lapack::getri(void* lu) {
  pick(sgetri_, dgetri_, cgetri_, zgetri_)(&n_, lu, &n_, integers_.data(), work_.data(), &size_, &info_);
}

void Lapack::potrf(void* a) { pick(spotrf_, dpotrf_, cpotrf_, zpotrf_)("L", &n_, a, &n_, &info_, 1); }

void Lapack::potrs(void* l, void* b, int columns) {
  pick(spotrs_, dpotrs_, cpotrs_, zpotrs_)("L", &n_, &columns, l, &n_, b, &n_, &info_, 1);
}

void Lapack::potri(void* l) { pick(spotri_, dpotri_, cpotri_, zpotri_)("L", &n_, l, &n_, &info_, 1); }

void Lapack::lauum(void* l) { pick(slauum_, dlauum_, clauum_, zlauum_)("L", &n_, l, &n_, &info_, 1); }

void Lapack::trsm(void* l, void* b, int columns) const {
  if (columns == 1) {
    pick(strsv_, dtrsv_, ctrsv_, ztrsv_)("L", "N", "N", &n_, l, &n_, b, &unit, 1, 1, 1);
  } else {
    pick(strsm_, dtrsm_, ctrsm_, ztrsm_)("L", "L", "N", "N", &n_, &columns, one(), l, &n_, b, &n_, 1, 1, 1, 1);
  }
}

void Lapack::gemm(int rows, int columns, const void* a, const void* b, void* c) const {
  pick(sgemm_, dgemm_, cgemm_, zgemm_)("N", "N", &rows, &columns, &n_, one(), a, &rows, b, &n_, &zero, c, &rows, 1, 1);
}

void Lapack::ssyrk(int rows, const void* x, void* g) const {
  ssyrk_("L", "T", &n_, &rows, one(), x, &rows, &zero, g, &n_, 1, 1);
}

}  // namespace shoal::bench
