#include "cpu/lapack.hpp"

#include <omp.h>

#include <cstddef>
#include <mutex>

#include "core/platform.hpp"

using shoal::algo::Complex;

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
      set(1);
    }
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    if (--holders_ == 0 && get_ != nullptr) {
      set(saved_);
    }
  }

 private:
  void set(int threads) {
    // An OpenBLAS built on OpenMP changes the calling thread's OpenMP setting too.
    const int openmp_threads = omp_get_max_threads();
    set_(threads);
    omp_set_num_threads(openmp_threads);
  }

  int (*get_)() = find<int()>("openblas_get_num_threads");
  void (*set_)(int) = find<void(int)>("openblas_set_num_threads");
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

}  // namespace

template <algo::Number S>
int heevd(bool vectors, int n, S* a, algo::LaneOf<S>* values, const HeevdWork<S>& work) {
  using R = algo::LaneOf<S>;
  const char* const job = vectors ? "V" : "N";
  int info = 0;
  if constexpr (algo::is_complex<S>) {  // NOLINT(bugprone-branch-clone): the routines differ.
    by_precision<R>(cheevd_, zheevd_)(job, "L", &n, a, &n, values, work.numbers, &work.number_count, work.reals,
                                      &work.real_count, work.integers, &work.integer_count, &info, 1, 1);
  } else {
    by_precision<R>(ssyevd_, dsyevd_)(job, "L", &n, a, &n, values, work.numbers, &work.number_count, work.integers,
                                      &work.integer_count, &info, 1, 1);
  }
  return info;
}

template int heevd(bool, int, float*, float*, const HeevdWork<float>&);
template int heevd(bool, int, double*, double*, const HeevdWork<double>&);
template int heevd(bool, int, Complex<float>*, float*, const HeevdWork<Complex<float>>&);
template int heevd(bool, int, Complex<double>*, double*, const HeevdWork<Complex<double>>&);

SingleThreaded::SingleThreaded() { thread_setting().hold(); }

SingleThreaded::~SingleThreaded() { thread_setting().release(); }

std::string describe() {
  int major = 0;
  int minor = 0;
  int patch = 0;
  ilaver_(&major, &minor, &patch);
  std::string text = "LAPACK " + std::to_string(major) + '.' + std::to_string(minor) + '.' + std::to_string(patch);
  if (auto* const configuration = find<const char*()>("openblas_get_config")) {
    text.append(", ").append(configuration());
  }
  return text;
}

}  // namespace shoal::detail::lapack
