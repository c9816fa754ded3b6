/* Shoal's C API. It mirrors the C++ one; the headers named below give the contracts.
 *
 * A function that can fail returns a shoal_error, and shoal_last_error() then says why. A matrix that cannot be solved
 * is no such failure: it gets a shoal_status. */
#ifndef SHOAL_H
#define SHOAL_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */
#include <stddef.h>
#include <stdint.h>

#include "shoal/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum shoal_error {
  SHOAL_SUCCESS = 0,
  SHOAL_ERROR_INVALID_ARGUMENT = 1,
  SHOAL_ERROR_WRONG_TYPE = 2,
  SHOAL_ERROR_UNAVAILABLE = 3,
  SHOAL_ERROR_OUT_OF_MEMORY = 4,
  SHOAL_ERROR_BACKEND_FAILURE = 5
} shoal_error;

typedef int32_t shoal_status;
enum {
  SHOAL_OK = 0,
  SHOAL_NONFINITE = 1,
  SHOAL_SINGULAR = 2,
  SHOAL_NOT_POSITIVE_DEFINITE = 3,
  SHOAL_NO_CONVERGENCE = 4,
  SHOAL_COMPLEX_EIGENVALUE = 5
};

typedef int32_t shoal_type;
enum { SHOAL_FLOAT32 = 0, SHOAL_FLOAT64 = 1, SHOAL_COMPLEX64 = 2, SHOAL_COMPLEX128 = 3 };

typedef int32_t shoal_triangle;
enum { SHOAL_LOWER = 0, SHOAL_UPPER = 1 };

/* The message of this thread's last failure. It stays valid until the thread's next one. */
SHOAL_API const char* shoal_last_error(void);
SHOAL_API const char* shoal_version(void);

/* Views (view.hpp). Strides count elements. */

typedef struct shoal_matrices {
  const void* data; /* Written through if the view is an output. */
  shoal_type type;
  int64_t batch, rows, cols;
  int64_t batch_stride, row_stride, col_stride;
} shoal_matrices;

typedef struct shoal_vectors {
  const void* data;
  shoal_type type;
  int64_t batch, size;
  int64_t batch_stride, stride;
} shoal_vectors;

typedef struct shoal_statuses {
  shoal_status* data;
  int64_t batch, stride;
} shoal_statuses;

/* Views of data with no gaps. */
SHOAL_API shoal_matrices shoal_row_major(const void* data, shoal_type type, int64_t batch, int64_t rows, int64_t cols);
SHOAL_API shoal_matrices shoal_column_major(const void* data, shoal_type type, int64_t batch, int64_t rows,
                                            int64_t cols);
SHOAL_API shoal_vectors shoal_dense_vectors(const void* data, shoal_type type, int64_t batch, int64_t size);

/* Contexts (context.hpp). 0 threads and device -1 are the defaults; `stream` is a cudaStream_t. */

typedef struct shoal_context shoal_context;

SHOAL_API shoal_error shoal_context_cpu(int threads, shoal_context** context);
SHOAL_API shoal_error shoal_context_cuda(void* stream, int device, shoal_context** context);
SHOAL_API shoal_error shoal_context_cuda_offload(int device, int threads, shoal_context** context);
SHOAL_API shoal_error shoal_context_synchronize(const shoal_context* context);
SHOAL_API void shoal_context_destroy(shoal_context* context);

/* The Hermitian eigenproblem (eigh.hpp). `vectors`, `status` and `options` may each be NULL. */

/* All zeros is the default: the lower triangle, every eigenvalue, the routing table's choice. */
typedef struct shoal_eigh_options {
  shoal_triangle triangle;
  int32_t has_subset;
  int64_t subset_begin, subset_end;
  const char* route;
} shoal_eigh_options;

SHOAL_API shoal_error shoal_eigh(const shoal_context* context, const shoal_matrices* a, const shoal_vectors* values,
                                 const shoal_matrices* vectors, const shoal_statuses* status,
                                 const shoal_eigh_options* options);
SHOAL_API shoal_error shoal_eigvalsh(const shoal_context* context, const shoal_matrices* a, const shoal_vectors* values,
                                     const shoal_statuses* status, const shoal_eigh_options* options);

typedef struct shoal_eigh_plan shoal_eigh_plan;

/* The plan keeps its own copy of the context. */
SHOAL_API shoal_error shoal_eigh_plan_create(const shoal_context* context, shoal_type type, int64_t batch, int64_t n,
                                             int with_vectors, const shoal_eigh_options* options,
                                             shoal_eigh_plan** plan);
/* For a NULL plan these three give "", 0 and 0. */
SHOAL_API const char* shoal_eigh_plan_route(const shoal_eigh_plan* plan);
SHOAL_API size_t shoal_eigh_plan_workspace_bytes(const shoal_eigh_plan* plan);
SHOAL_API int shoal_eigh_plan_capturable(const shoal_eigh_plan* plan);
SHOAL_API shoal_error shoal_eigh_plan_run(const shoal_eigh_plan* plan, const shoal_matrices* a,
                                          const shoal_vectors* values, const shoal_matrices* vectors,
                                          const shoal_statuses* status, void* workspace, size_t workspace_bytes);
SHOAL_API void shoal_eigh_plan_destroy(shoal_eigh_plan* plan);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
