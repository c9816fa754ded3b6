#include "cpu/lapack.hpp"

#include <omp.h>

#include <algorithm>
#include <cfenv>
#include <climits>
#include <cstddef>
#include <mutex>
#include <vector>

#include "core/platform.hpp"

// For the OpenBLAS in a wheel, the build includes a header that defines this, and puts it before each routine's name.
#ifndef SHOAL_OPENBLAS_PREFIX
#define SHOAL_OPENBLAS_PREFIX ""
#endif

using shoal::algo::Complex;

using Size = const int*;
// The real routines take the real and the imaginary parts of the eigenvalues, and the complex ones one array.
template <class... Values>
using Geevx = void(const char* balance, const char* left, const char* right, const char* conditions, Size n, void* a,
                   Size lda, Values..., void* vl, Size ldvl, void* vr, Size ldvr, int* low, int* high, void* scales,
                   void* norm, void* value_conditions, void* vector_conditions, void* work, Size lwork,
                   void* second_work, int* info, std::size_t, std::size_t, std::size_t, std::size_t);
// The complex routines also take real work, and its size.
template <class... RealWork>
using Stedc = void(const char* job, Size n, void* d, void* e, void* z, Size ldz, void* work, Size lwork, RealWork...,
                   int* iwork, Size liwork, int* info, std::size_t);

// Fortran passes the lengths of character arguments after all the others.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void ssyevd_(const char* job, const char* triangle, const int* n, float* a, const int* lda, float* w, float* work,
             const int* lwork, int* iwork, const int* liwork, int* info, std::size_t, std::size_t);
void dsyevd_(const char* job, const char* triangle, const int* n, double* a, const int* lda, double* w, double* work,
             const int* lwork, int* iwork, const int* liwork, int* info, std::size_t, std::size_t);
void cheevd_(const char* job, const char* triangle, const int* n, Complex<float>* a, const int* lda, float* w,
             Complex<float>* work, const int* lwork, float* rwork, const int* lrwork, int* iwork, const int* liwork,
             int* info, std::size_t, std::size_t);
void zheevd_(const char* job, const char* triangle, const int* n, Complex<double>* a, const int* lda, double* w,
             Complex<double>* work, const int* lwork, double* rwork, const int* lrwork, int* iwork, const int* liwork,
             int* info, std::size_t, std::size_t);
using Getrf = void(Size m, Size n, void* a, Size lda, int* pivots, int* info);
using Potrf = void(const char* triangle, Size n, void* a, Size lda, int* info, std::size_t);
using Trtri = void(const char* triangle, const char* diagonal, Size n, void* a, Size lda, int* info, std::size_t,
                   std::size_t);
using Trsm = void(const char* side, const char* triangle, const char* transform, const char* diagonal, Size m, Size n,
                  const void* alpha, const void* a, Size lda, void* b, Size ldb, std::size_t, std::size_t, std::size_t,
                  std::size_t);
using Trsv = void(const char* triangle, const char* transform, const char* diagonal, Size n, const void* a, Size lda,
                  void* x, Size step, std::size_t, std::size_t, std::size_t);
using Gemm = void(const char* transform_a, const char* transform_b, Size m, Size n, Size k, const void* alpha,
                  const void* a, Size lda, const void* b, Size ldb, const void* beta, void* c, Size ldc, std::size_t,
                  std::size_t);
using Hegst = void(Size kind, const char* triangle, Size n, void* a, Size lda, const void* b, Size ldb, int* info,
                   std::size_t);
using Unmtr = void(const char* side, const char* triangle, const char* transform, Size m, Size n, void* a, Size lda,
                   const void* tau, void* c, Size ldc, void* work, Size lwork, int* info, std::size_t, std::size_t,
                   std::size_t);
using Hetrd = void(const char* triangle, Size n, void* a, Size lda, void* d, void* e, void* tau, void* work, Size lwork,
                   int* info, std::size_t);
void dsterf_(Size n, double* d, double* e, int* info);
void dsteqr_(const char* job, Size n, double* d, double* e, double* z, Size ldz, double* work, int* info, std::size_t);
Hetrd ssytrd_, dsytrd_, chetrd_, zhetrd_;
Stedc<> sstedc_, dstedc_;
Stedc<void*, Size> cstedc_, zstedc_;
Unmtr sormtr_, dormtr_, cunmtr_, zunmtr_;
Geevx<void*, void*> sgeevx_, dgeevx_;
Geevx<void*> cgeevx_, zgeevx_;
Hegst ssygst_, dsygst_, chegst_, zhegst_;
Getrf sgetrf_, dgetrf_, cgetrf_, zgetrf_;
Potrf spotrf_, dpotrf_, cpotrf_, zpotrf_;
Potrf slauum_, dlauum_, clauum_, zlauum_;
Trtri strtri_, dtrtri_, ctrtri_, ztrtri_;
Trsm strsm_, dtrsm_, ctrsm_, ztrsm_;
Trsv strsv_, dtrsv_, ctrsv_, ztrsv_;
Gemm sgemm_, dgemm_, cgemm_, zgemm_;
void ilaver_(int* major, int* minor, int* patch);
}
// NOLINTEND(readability-identifier-naming)

namespace shoal::detail::lapack {
namespace {

template <class Function>
Function* find(const char* name) {
  return reinterpret_cast<Function*>(find_dependency_symbol(name));
}

class ThreadSetting {
 public:
  ThreadSetting() {
    if (get_ == nullptr) {
      get_ = find<int()>("MKL_Get_Max_Threads");
      set_ = find<void(int)>("MKL_Set_Num_Threads");
    }
  }

  void hold() {
    const std::scoped_lock lock(mutex_);
    if (holders_++ == 0 && get_ != nullptr) {
      saved_ = get_();
      change(saved_, 1);
    }
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    if (--holders_ == 0 && get_ != nullptr) {
      change(1, saved_);
    }
  }

 private:
  void change(int from, int to) {
    if (from == to) {
      return;
    }
    // An OpenBLAS built on OpenMP changes the calling thread's OpenMP setting too.
    const int openmp_threads = omp_get_max_threads();
    set_(to);
    omp_set_num_threads(openmp_threads);
  }

  int (*get_)() = find<int()>(SHOAL_OPENBLAS_PREFIX "openblas_get_num_threads");
  void (*set_)(int) = find<void(int)>(SHOAL_OPENBLAS_PREFIX "openblas_set_num_threads");
  std::mutex mutex_;
  int holders_ = 0;
  int saved_ = 1;
};

ThreadSetting& thread_setting() {
  static ThreadSetting setting;
  return setting;
}

template <class R, class Single, class Double>
auto* by_precision(Single* for_float, Double* for_double) {
  if constexpr (sizeof(R) == 4) {
    return for_float;
  } else {
    return for_double;
  }
}

template <algo::Number S, class Routine>
Routine* by_type(Routine* s, Routine* d, Routine* c, Routine* z) {
  return algo::is_complex<S> ? by_precision<algo::LaneOf<S>>(c, z) : by_precision<algo::LaneOf<S>>(s, d);
}

}  // namespace

template <algo::Number S>
void getrf(int n, Matrix<S> a, int* pivots) {
  int info = 0;
  by_type<S>(sgetrf_, dgetrf_, cgetrf_, zgetrf_)(&n, &n, a.data, &a.pitch, pivots, &info);
  for (int k = 0; k < n; ++k) {
    pivots[k] = std::clamp(pivots[k] - 1, k, n - 1);  // Among NaNs, the search for a pivot may return anything.
  }
}

template <algo::Number S>
int potrf(int n, Matrix<S> a) {
  int info = 0;
  by_type<S>(spotrf_, dpotrf_, cpotrf_, zpotrf_)("L", &n, a.data, &a.pitch, &info, 1);
  return info;
}

template <algo::Number S>
int trtri(bool lower, int n, Matrix<S> a) {
  int info = 0;
  by_type<S>(strtri_, dtrtri_, ctrtri_, ztrtri_)(lower ? "L" : "U", "N", &n, a.data, &a.pitch, &info, 1, 1);
  return info;
}

template <algo::Number S>
void lauum(bool lower, int n, Matrix<S> a) {
  int info = 0;
  by_type<S>(slauum_, dlauum_, clauum_, zlauum_)(lower ? "L" : "U", &n, a.data, &a.pitch, &info, 1);
}

template <algo::Number S>
void hegst(int n, Matrix<S> a, Matrix<S> l) {
  const int kind = 1;
  int info = 0;
  by_type<S>(ssygst_, dsygst_, chegst_, zhegst_)(&kind, "L", &n, a.data, &a.pitch, l.data, &l.pitch, &info, 1);
}

template <algo::Number S>
void trsm(bool lower, bool unit, int n, int columns, Matrix<S> a, Matrix<S> x, bool adjoint) {
  const char* const transform = adjoint ? "C" : "N";
  const char* const triangle = lower ? "L" : "U";
  const char* const diagonal = unit ? "U" : "N";
  const S one = algo::one<S>();
  if (columns == 1) {
    by_type<S>(strsv_, dtrsv_, ctrsv_, ztrsv_)(triangle, transform, diagonal, &n, a.data, &a.pitch, x.data, &columns, 1,
                                               1, 1);
  } else {
    by_type<S>(strsm_, dtrsm_, ctrsm_, ztrsm_)("L", triangle, transform, diagonal, &n, &columns, &one, a.data, &a.pitch,
                                               x.data, &x.pitch, 1, 1, 1, 1);
  }
}

template <algo::Number S>
void gemm(char transform_a, char transform_b, int rows, int cols, int inner, S alpha, Matrix<S> a, Matrix<S> b, S beta,
          Matrix<S> c) {
  by_type<S>(sgemm_, dgemm_, cgemm_, zgemm_)(&transform_a, &transform_b, &rows, &cols, &inner, &alpha, a.data, &a.pitch,
                                             b.data, &b.pitch, &beta, c.data, &c.pitch, 1, 1);
}

template <algo::Number S>
int heevd(bool vectors, int n, Matrix<S> a, algo::LaneOf<S>* values, const HeevdWork<S>& work) {
  using R = algo::LaneOf<S>;
  const char* const job = vectors ? "V" : "N";
  int info = 0;
  if constexpr (algo::is_complex<S>) {  // NOLINT(bugprone-branch-clone): the routines differ.
    by_precision<R>(cheevd_, zheevd_)(job, "L", &n, a.data, &a.pitch, values, work.numbers, &work.number_count,
                                      work.reals, &work.real_count, work.integers, &work.integer_count, &info, 1, 1);
  } else {
    by_precision<R>(ssyevd_, dsyevd_)(job, "L", &n, a.data, &a.pitch, values, work.numbers, &work.number_count,
                                      work.integers, &work.integer_count, &info, 1, 1);
  }
  return info;
}

template <algo::Number S>
void hetrd(int n, Matrix<S> a, algo::LaneOf<S>* diagonal, algo::LaneOf<S>* couplings, S* weights,
           const HeevdWork<S>& work) {
  int info = 0;
  by_type<S>(ssytrd_, dsytrd_, chetrd_, zhetrd_)("L", &n, a.data, &a.pitch, diagonal, couplings, weights, work.numbers,
                                                 &work.number_count, &info, 1);
}

// ?sterf takes no roots, and so works with squares. Where one underflows it can lose every digit of a large eigenvalue,
// and report success. ?steqr is slower, but safe. Doubles make that rare for floats too.
template <std::floating_point R>
int tridiagonal_values(int n, R* values, const R* couplings, double* work) {
  const auto load = [&] {
    std::copy_n(values, n, work);
    std::copy_n(couplings, n - 1, work + n);
  };
  std::fexcept_t callers_flag{};
  std::fegetexceptflag(&callers_flag, FE_UNDERFLOW);
  std::feclearexcept(FE_UNDERFLOW);
  int info = 0;
  load();
  dsterf_(&n, work, work + n, &info);
  if (info != 0 || std::fetestexcept(FE_UNDERFLOW) != 0) {
    const int one = 1;
    double unused = 0;
    load();
    dsteqr_("N", &n, work, work + n, &unused, &one, &unused, &info, 1);
  }
  std::fesetexceptflag(&callers_flag, FE_UNDERFLOW);
  std::transform(work, work + n, values, [](double x) { return static_cast<R>(x); });
  return info;
}

template int tridiagonal_values(int, float*, const float*, double*);
template int tridiagonal_values(int, double*, const double*, double*);

template <algo::Number S>
int finish_heevd(int n, Matrix<S> a, algo::LaneOf<S>* values, algo::LaneOf<S>* couplings, const S* weights,
                 const HeevdWork<S>& work) {
  using R = algo::LaneOf<S>;
  int info = 0;
  S* const z = work.numbers;
  S* const rest = z + std::ptrdiff_t{n} * n;
  const int rest_count = work.number_count - n * n;
  const auto solve = [&](auto* routine, auto... real_work) {
    routine("I", &n, values, couplings, z, &n, rest, &rest_count, real_work..., work.integers, &work.integer_count,
            &info, 1);
  };
  if constexpr (algo::is_complex<S>) {
    solve(by_precision<R>(cstedc_, zstedc_), work.reals, &work.real_count);
  } else {
    solve(by_precision<R>(sstedc_, dstedc_));
  }
  if (info == 0) {
    by_type<S>(sormtr_, dormtr_, cunmtr_, zunmtr_)("L", "L", "N", &n, &n, a.data, &a.pitch, weights, z, &n, rest,
                                                   &rest_count, &info, 1, 1, 1);
    for (std::ptrdiff_t j = 0; j < n; ++j) {
      std::copy_n(z + j * n, n, a.data + j * a.pitch);
    }
  }
  return info;
}

int count_from(double size) { return static_cast<int>(std::min<double>(size * (1 + 0x1p-22) + 1, INT_MAX)); }

template <algo::Number S>
int geev(int n, Matrix<S> a, algo::LaneOf<S>* values, S* vectors, const GeevWork<S>& work) {
  using R = algo::LaneOf<S>;
  const int one = 1;
  int low = 0;
  int high = 0;
  int info = 0;
  R norm = 0;
  S unused{};
  const auto call = [&](auto* routine, auto*... parts) {
    routine("N", "N", vectors != nullptr ? "V" : "N", "N", &n, a.data, &a.pitch, parts..., &unused, &one,
            vectors != nullptr ? vectors : &unused, &a.pitch, &low, &high, work.reals, &norm, work.reals + n,
            work.reals + 2 * n, work.numbers, &work.number_count, work.reals + 3 * n, &info, 1, 1, 1, 1);
  };
  if constexpr (algo::is_complex<S>) {
    call(by_precision<R>(cgeevx_, zgeevx_), values);
  } else {
    call(by_precision<R>(sgeevx_, dgeevx_), values, values + n);
  }
  return info;
}

template <algo::Number S>
int geev_work_count(bool vectors, int n) {
  std::vector<algo::LaneOf<S>> reals(6 * static_cast<std::size_t>(n));
  S unused{};
  S size{};
  geev<S>(n, {&unused, n}, reals.data(), vectors ? &unused : nullptr, {&size, -1, reals.data()});
  return count_from(algo::real(size));
}

// NOLINTBEGIN(bugprone-macro-parentheses): S is a type.
#define SHOAL_INSTANTIATE(S)                                                                                    \
  template int heevd(bool, int, Matrix<S>, algo::LaneOf<S>*, const HeevdWork<S>&);                              \
  template void hetrd(int, Matrix<S>, algo::LaneOf<S>*, algo::LaneOf<S>*, S*, const HeevdWork<S>&);             \
  template int finish_heevd(int, Matrix<S>, algo::LaneOf<S>*, algo::LaneOf<S>*, const S*, const HeevdWork<S>&); \
  template void getrf(int, Matrix<S>, int*);                                                                    \
  template int potrf(int, Matrix<S>);                                                                           \
  template int trtri(bool, int, Matrix<S>);                                                                     \
  template void lauum(bool, int, Matrix<S>);                                                                    \
  template int geev(int, Matrix<S>, algo::LaneOf<S>*, S*, const GeevWork<S>&);                                  \
  template int geev_work_count<S>(bool, int);                                                                   \
  template void hegst(int, Matrix<S>, Matrix<S>);                                                               \
  template void trsm(bool, bool, int, int, Matrix<S>, Matrix<S>, bool);                                         \
  template void gemm(char, char, int, int, int, S, Matrix<S>, Matrix<S>, S, Matrix<S>)
// NOLINTEND(bugprone-macro-parentheses)
SHOAL_INSTANTIATE(float);
SHOAL_INSTANTIATE(double);
SHOAL_INSTANTIATE(Complex<float>);
SHOAL_INSTANTIATE(Complex<double>);

SingleThreaded::SingleThreaded() { thread_setting().hold(); }

SingleThreaded::~SingleThreaded() { thread_setting().release(); }

std::string describe() {
  alignas(8) int parts[6] = {};  // With room for a LAPACK of the program's that has 64-bit integers.
  ilaver_(parts, parts + 2, parts + 4);
  std::string text =
      "LAPACK " + std::to_string(parts[0]) + '.' + std::to_string(parts[2]) + '.' + std::to_string(parts[4]);
  if (auto* const configuration = find<const char*()>(SHOAL_OPENBLAS_PREFIX "openblas_get_config")) {
    text.append(", ").append(configuration());
  }
  return text;
}

}  // namespace shoal::detail::lapack
