// libaccel.so: opens libaccel_cuda.so on request, and passes each call to its namesake there.
#include <atomic>

#include "common.hpp"
#include "libaccel.h"

namespace {

using namespace shoal;
using namespace shoal::detail;
using namespace shoal::detail::accel;

std::atomic<void*> backend = nullptr;

template <class Function>
Function* in_backend(const char* name) {
  require(backend != nullptr, "libaccel_cuda.so is not loaded; call load_cuda first");
  void* const address = dlsym(backend, name);
  require(address != nullptr, "libaccel_cuda.so lacks this routine");
  return reinterpret_cast<Function*>(address);
}

template <class... Arguments>
void forward(const char* name, int* err, Arguments... arguments) {
  reporting(name, err, [&] { in_backend<void(Arguments..., int*)>(name)(arguments..., err); });
}

}  // namespace

int load_cuda() {
  int err = 0;
  reporting(__func__, &err, [] {
    constexpr const char* name = "libaccel_cuda.so";
    void* library = dlopen(name, RTLD_NOW);
    // The sanitizers wrap dlopen, which then does not search this library's folder.
    library = library != nullptr ? library : dlopen(beside_this_library(name).c_str(), RTLD_NOW);
    if (library == nullptr) {
      fail(ErrorCode::unavailable, dlerror());
    }
    backend = library;
  });
  return err;
}

cuda_context_t cuda_init(int* err) {
  cuda_context_t context = nullptr;
  reporting(__func__, err, [&] { context = in_backend<decltype(cuda_init)>("cuda_init")(err); });
  return context;
}

void cuda_finalize(cuda_context_t ctx, int* err) { forward(__func__, err, ctx); }

void cuda_ssyevd(cuda_context_t ctx, int64_t n, float* a, int64_t lda, float* w, int* err) {
  forward(__func__, err, ctx, n, a, lda, w);
}

void cuda_dsyevd(cuda_context_t ctx, int64_t n, double* a, int64_t lda, double* w, int* err) {
  forward(__func__, err, ctx, n, a, lda, w);
}

void cuda_ssygvd(cuda_context_t ctx, int64_t n, float* a, int64_t lda, float* b, int64_t ldb, float* w, int* err) {
  forward(__func__, err, ctx, n, a, lda, b, ldb, w);
}

void cuda_dsygvd(cuda_context_t ctx, int64_t n, double* a, int64_t lda, double* b, int64_t ldb, double* w, int* err) {
  forward(__func__, err, ctx, n, a, lda, b, ldb, w);
}

void cuda_sgemm(cuda_context_t ctx, char trans_a, char trans_b, int64_t m, int64_t n, int64_t k, float alpha,
                const float* a, int64_t lda, const float* b, int64_t ldb, float beta, float* c, int64_t ldc, int* err) {
  forward(__func__, err, ctx, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void cuda_dgemm(cuda_context_t ctx, char trans_a, char trans_b, int64_t m, int64_t n, int64_t k, double alpha,
                const double* a, int64_t lda, const double* b, int64_t ldb, double beta, double* c, int64_t ldc,
                int* err) {
  forward(__func__, err, ctx, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}
