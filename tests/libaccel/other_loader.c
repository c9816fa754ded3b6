/* Stands for a libaccel.so that is not Shoal's. It opens the back end by its bare name, and its stubs, which come first
 * in the program's scope, abort if the back end calls back into one. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "libaccel.h"

static void* backend = NULL;
static _Thread_local int depth = 0;

int load_cuda(void) {
  backend = dlopen("libaccel_cuda.so", RTLD_NOW);
  if (backend == NULL) {
    fprintf(stderr, "%s\n", dlerror());
  }
  return backend == NULL;
}

cuda_context_t cuda_init(int* err) { return ((__typeof__(cuda_init)*)dlsym(backend, __func__))(err); }

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists. */
#define STUB(name, parameters, arguments)                 \
  void name parameters {                                  \
    if (depth++ > 0) {                                    \
      abort();                                            \
    }                                                     \
    ((__typeof__(name)*)dlsym(backend, #name)) arguments; \
    --depth;                                              \
  }

#define STUBS(p, T)                                                                                                   \
  STUB(cuda_##p##syevd, (cuda_context_t ctx, int64_t n, T* a, int64_t lda, T* w, int* err), (ctx, n, a, lda, w, err)) \
  STUB(cuda_##p##sygvd, (cuda_context_t ctx, int64_t n, T* a, int64_t lda, T* b, int64_t ldb, T* w, int* err),        \
       (ctx, n, a, lda, b, ldb, w, err))                                                                              \
  STUB(cuda_##p##gemm,                                                                                                \
       (cuda_context_t ctx, char trans_a, char trans_b, int64_t m, int64_t n, int64_t k, T alpha, const T* a,         \
        int64_t lda, const T* b, int64_t ldb, T beta, T* c, int64_t ldc, int* err),                                   \
       (ctx, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, err))
/* NOLINTEND(bugprone-macro-parentheses) */

STUB(cuda_finalize, (cuda_context_t ctx, int* err), (ctx, err))
STUBS(s, float)
STUBS(d, double)
