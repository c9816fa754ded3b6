/* The interface of libaccel_cuda.so: eigensolvers and products of column-major matrices in host memory, on a GPU.
 *
 * The calls block. Each sets *err to 0, or else to another number and writes one line to stderr; `err` may be NULL.
 * An eigensolver that fails, and a product that is refused, leave all arrays as they were. */
#ifndef LIBACCEL_CUDA_H
#define LIBACCEL_CUDA_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */
#include <stdint.h>

#define LIBACCEL_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Each thread needs one of its own. */
typedef struct cuda_context* cuda_context_t;

/* Fails, and returns NULL, if there is no GPU. SHOAL_DEVICE in the environment may choose "cpu", "cuda" or "cuda:N". */
LIBACCEL_API cuda_context_t cuda_init(int* err);
LIBACCEL_API void cuda_finalize(cuda_context_t ctx, int* err);

/* A V = V diag(w), from the lower triangle of A. V replaces A, and w ascends. */
LIBACCEL_API void cuda_ssyevd(cuda_context_t ctx, int64_t n, float* a, int64_t lda, float* w, int* err);
LIBACCEL_API void cuda_dsyevd(cuda_context_t ctx, int64_t n, double* a, int64_t lda, double* w, int* err);

/* A V = B V diag(w) with V^T B V = I, likewise. B = L L^T must be positive definite, and L replaces its lower
 * triangle. */
LIBACCEL_API void cuda_ssygvd(cuda_context_t ctx, int64_t n, float* a, int64_t lda, float* b, int64_t ldb, float* w,
                              int* err);
LIBACCEL_API void cuda_dsygvd(cuda_context_t ctx, int64_t n, double* a, int64_t lda, double* b, int64_t ldb, double* w,
                              int* err);

/* C <- alpha op(A) op(B) + beta C, where op(A) is m x k and op(B) is k x n. A transpose is 'N', 'T' or 'C', in either
 * case. With alpha = 0, A and B are not read; with beta = 0, C is not. */
LIBACCEL_API void cuda_sgemm(cuda_context_t ctx, char trans_a, char trans_b, int64_t m, int64_t n, int64_t k,
                             float alpha, const float* a, int64_t lda, const float* b, int64_t ldb, float beta,
                             float* c, int64_t ldc, int* err);
LIBACCEL_API void cuda_dgemm(cuda_context_t ctx, char trans_a, char trans_b, int64_t m, int64_t n, int64_t k,
                             double alpha, const double* a, int64_t lda, const double* b, int64_t ldb, double beta,
                             double* c, int64_t ldc, int* err);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
