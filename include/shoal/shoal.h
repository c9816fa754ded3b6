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

/* SHOAL_INT32 is the type of statuses and pivots, and those after it are only for the pixels of frames. */
typedef int32_t shoal_type;
enum {
  SHOAL_FLOAT32 = 0,
  SHOAL_FLOAT64 = 1,
  SHOAL_COMPLEX64 = 2,
  SHOAL_COMPLEX128 = 3,
  SHOAL_INT32 = 4,
  SHOAL_UINT8 = 5,
  SHOAL_INT16 = 6,
  SHOAL_UINT16 = 7
};

typedef int32_t shoal_triangle;
enum { SHOAL_LOWER = 0, SHOAL_UPPER = 1 };

typedef int32_t shoal_transform;
enum { SHOAL_NO_TRANSFORM = 0, SHOAL_TRANSPOSE = 1, SHOAL_ADJOINT = 2, SHOAL_CONJUGATE = 3 };

typedef struct shoal_complex {
  double re, im;
} shoal_complex;

/* The message of this thread's last failure. It stays valid until the thread's next one. */
SHOAL_API const char* shoal_last_error(void);
SHOAL_API const char* shoal_version(void);

/* Views (view.hpp, field.hpp). Strides count elements. A vector is one column, and a number is a 1 x 1 matrix. */

typedef struct shoal_window {
  int64_t box[3], begin[3], size[3];
} shoal_window;

typedef int32_t shoal_view_kind;
enum { SHOAL_STRIDED = 0, SHOAL_FIELD = 1, SHOAL_POINTERS = 2 };

typedef struct shoal_view {
  const void* data; /* Or the table of pointers. An output is written through it. */
  shoal_view_kind kind;
  shoal_type type;
  int64_t batch, rows, cols;
  int64_t batch_stride, row_stride, col_stride;
  shoal_window window; /* Only a field has one, and it takes the place of the batch and the strides. */
} shoal_view;

/* Views with no gaps, whose strides you may then change. */
SHOAL_API shoal_view shoal_row_major(const void* data, shoal_type type, int64_t batch, int64_t rows, int64_t cols);
SHOAL_API shoal_view shoal_column_major(const void* data, shoal_type type, int64_t batch, int64_t rows, int64_t cols);
SHOAL_API shoal_view shoal_vectors(const void* data, shoal_type type, int64_t batch, int64_t size);
SHOAL_API shoal_view shoal_statuses(shoal_status* data, int64_t batch);

/* `table` is an array of pointers: one to each row-major matrix, or one to the box of each entry. */
SHOAL_API shoal_view shoal_pointers(const void* table, shoal_type type, int64_t batch, int64_t rows, int64_t cols);
SHOAL_API shoal_view shoal_field(const void* table, shoal_type type, int64_t rows, int64_t cols, shoal_window window);

/* Contexts (context.hpp). 0 threads and device -1 are the defaults. `stream` is a cudaStream_t, `event` a cudaEvent_t.
 */

typedef struct shoal_context shoal_context;

typedef struct shoal_offload_times {
  double upload, compute, download, total; /* Seconds. */
} shoal_offload_times;

typedef struct shoal_offload_options {
  size_t memory_budget;       /* Bytes of GPU memory for each call; 0 stands for what is free. */
  shoal_offload_times* times; /* NULL, or where each call adds its times. */
} shoal_offload_options;

SHOAL_API shoal_error shoal_context_cpu(int threads, shoal_context** context);
SHOAL_API shoal_error shoal_context_cuda(void* stream, int device, shoal_context** context);
/* `options` may be NULL. */
SHOAL_API shoal_error shoal_context_cuda_offload(int device, int threads, const shoal_offload_options* options,
                                                 shoal_context** context);
SHOAL_API shoal_error shoal_context_synchronize(const shoal_context* context);
SHOAL_API shoal_error shoal_context_wait(const shoal_context* context, void* event);
SHOAL_API shoal_error shoal_context_record(const shoal_context* context, void* event);
SHOAL_API void shoal_context_destroy(shoal_context* context);

/* Memory where the context computes: on its GPU, if it has one. shoal_copy in an offload context copies to and from it.
 * Free it with a context of the same kind and device. No bytes are NULL, which may be freed. */
SHOAL_API shoal_error shoal_allocate(const shoal_context* context, size_t bytes, void** memory);
SHOAL_API shoal_error shoal_free(const shoal_context* context, void* memory);

/* Plans (plan.hpp). */

typedef int32_t shoal_operation;
enum {
  SHOAL_EIGH = 0,
  SHOAL_EIGVALSH = 1,
  SHOAL_SOLVE = 2,
  SHOAL_LU_FACTOR = 3,
  SHOAL_LU_SOLVE = 4,
  SHOAL_INV = 5,
  SHOAL_DET = 6,
  SHOAL_SLOGDET = 7,
  SHOAL_CHOLESKY = 8,
  SHOAL_CHO_SOLVE = 9,
  SHOAL_SOLVE_TRIANGULAR = 10,
  SHOAL_MATMUL = 11,
  SHOAL_COPY = 12,
  SHOAL_GENERALIZED_EIGH = 13,
  SHOAL_GENERALIZED_EIGVALSH = 14,
  SHOAL_EIG = 15,
  SHOAL_EIGVALS = 16,
  SHOAL_SPECTRAL_ABSCISSA = 17,
  SHOAL_LAUUM = 18,
  SHOAL_CHO_INVERSE = 19
};

typedef struct shoal_problem {
  shoal_operation operation;
  shoal_type type;
  int64_t batch, n, columns, inner;
} shoal_problem;

typedef struct shoal_plan shoal_plan;

/* `route` may be NULL. The plan keeps its own copy of the context. */
SHOAL_API shoal_error shoal_plan_create(const shoal_context* context, const shoal_problem* problem, const char* route,
                                        shoal_plan** plan);
/* For a NULL plan these three give "", 0 and 0. */
SHOAL_API const char* shoal_plan_route(const shoal_plan* plan);
SHOAL_API size_t shoal_plan_workspace_bytes(const shoal_plan* plan);
SHOAL_API int shoal_plan_capturable(const shoal_plan* plan);
SHOAL_API void shoal_plan_destroy(shoal_plan* plan);

/* A context whose calls run the plan, in your workspace. It keeps its own copy of the plan. */
SHOAL_API shoal_error shoal_context_planned(const shoal_plan* plan, void* workspace, size_t workspace_bytes,
                                            shoal_context** context);

/* Operations. `status` and `options` may each be NULL, and options that are all zeros are the defaults. */

/* eigh.hpp */

typedef struct shoal_eigh_options {
  shoal_triangle triangle;
  int32_t has_subset;
  int64_t subset_begin, subset_end;
} shoal_eigh_options;

SHOAL_API shoal_error shoal_eigh(const shoal_context* context, const shoal_view* a, const shoal_view* values,
                                 const shoal_view* vectors, const shoal_view* status,
                                 const shoal_eigh_options* options);
SHOAL_API shoal_error shoal_eigvalsh(const shoal_context* context, const shoal_view* a, const shoal_view* values,
                                     const shoal_view* status, const shoal_eigh_options* options);

typedef struct shoal_generalized_options {
  shoal_triangle triangle;
  int32_t has_subset;
  int64_t subset_begin, subset_end;
  int32_t factored;
} shoal_generalized_options;

SHOAL_API shoal_error shoal_generalized_eigh(const shoal_context* context, const shoal_view* a, const shoal_view* b,
                                             const shoal_view* values, const shoal_view* vectors,
                                             const shoal_view* status, const shoal_generalized_options* options);
SHOAL_API shoal_error shoal_generalized_eigvalsh(const shoal_context* context, const shoal_view* a, const shoal_view* b,
                                                 const shoal_view* values, const shoal_view* status,
                                                 const shoal_generalized_options* options);

/* eig.hpp */

typedef int32_t shoal_imaginary;
enum { SHOAL_IMAGINARY_KEEP = 0, SHOAL_IMAGINARY_DISCARD = 1, SHOAL_IMAGINARY_ERROR = 2 };

typedef struct shoal_eig_options {
  int32_t skip_balancing;
} shoal_eig_options;

typedef struct shoal_eigvals_options {
  int32_t skip_balancing;
  shoal_imaginary imaginary_parts;
} shoal_eigvals_options;

SHOAL_API shoal_error shoal_eig(const shoal_context* context, const shoal_view* a, const shoal_view* values,
                                const shoal_view* vectors, const shoal_view* status, const shoal_eig_options* options);
SHOAL_API shoal_error shoal_eigvals(const shoal_context* context, const shoal_view* a, const shoal_view* values,
                                    const shoal_view* status, const shoal_eigvals_options* options);
SHOAL_API shoal_error shoal_eigvals_split(const shoal_context* context, const shoal_view* a,
                                          const shoal_view* real_parts, const shoal_view* imaginary_parts,
                                          const shoal_view* status, const shoal_eig_options* options);
SHOAL_API shoal_error shoal_spectral_abscissa(const shoal_context* context, const shoal_view* a,
                                              const shoal_view* abscissa, const shoal_view* status,
                                              const shoal_eig_options* options);

/* solve.hpp */

/* Each coefficient is one number, or one for each member, or with neither its default. */
typedef struct shoal_solve_options {
  const shoal_complex *scale, *shift;
  const shoal_view *scales, *shifts;
} shoal_solve_options;

typedef struct shoal_triangular_options {
  shoal_transform transform;
  int32_t unit_diagonal;
  const shoal_view* diagonal;
} shoal_triangular_options;

SHOAL_API shoal_error shoal_solve(const shoal_context* context, const shoal_view* a, const shoal_view* b,
                                  const shoal_view* x, const shoal_view* status, const shoal_solve_options* options);
SHOAL_API shoal_error shoal_lu_factor(const shoal_context* context, const shoal_view* a, const shoal_view* lu,
                                      const shoal_view* pivots, const shoal_view* status);
SHOAL_API shoal_error shoal_lu_solve(const shoal_context* context, const shoal_view* lu, const shoal_view* pivots,
                                     const shoal_view* b, const shoal_view* x, const shoal_view* status);
SHOAL_API shoal_error shoal_inv(const shoal_context* context, const shoal_view* a, const shoal_view* inverse,
                                const shoal_view* status);
SHOAL_API shoal_error shoal_det(const shoal_context* context, const shoal_view* a, const shoal_view* determinant,
                                const shoal_view* status);
SHOAL_API shoal_error shoal_slogdet(const shoal_context* context, const shoal_view* a, const shoal_view* sign,
                                    const shoal_view* logarithm, const shoal_view* status);
SHOAL_API shoal_error shoal_solve_triangular(const shoal_context* context, const shoal_view* a, shoal_triangle triangle,
                                             const shoal_view* b, const shoal_view* x, const shoal_view* status,
                                             const shoal_triangular_options* options);

/* cholesky.hpp */

typedef struct shoal_cholesky_options {
  shoal_triangle triangle;
  int32_t zero_other_triangle;
} shoal_cholesky_options;

SHOAL_API shoal_error shoal_cholesky(const shoal_context* context, const shoal_view* a, const shoal_view* factor,
                                     const shoal_view* status, const shoal_cholesky_options* options);
SHOAL_API shoal_error shoal_cho_solve(const shoal_context* context, const shoal_view* factor, const shoal_view* b,
                                      const shoal_view* x, const shoal_view* status, shoal_triangle triangle);

/* lauum.hpp */

typedef struct shoal_lauum_options {
  shoal_triangle triangle;
  int32_t write_opposite, copy_other_triangle;
} shoal_lauum_options;

SHOAL_API shoal_error shoal_lauum(const shoal_context* context, const shoal_view* a, const shoal_view* product,
                                  const shoal_view* status, const shoal_lauum_options* options);
SHOAL_API shoal_error shoal_cho_inverse(const shoal_context* context, const shoal_view* factor,
                                        const shoal_view* inverse, const shoal_view* status, shoal_triangle triangle);

/* matmul.hpp */

typedef struct shoal_matmul_options {
  shoal_transform transform_a, transform_b;
  const shoal_complex *alpha, *beta; /* NULL for 1 and for 0. */
} shoal_matmul_options;

SHOAL_API shoal_error shoal_matmul(const shoal_context* context, const shoal_view* a, const shoal_view* b,
                                   const shoal_view* c, const shoal_matmul_options* options);
SHOAL_API shoal_error shoal_copy(const shoal_context* context, const shoal_view* from, const shoal_view* to);

/* frames.hpp */

typedef struct shoal_frame_shape {
  shoal_type type;
  int64_t batch, depth, height, width;
} shoal_frame_shape;

typedef struct shoal_frames {
  const void* data; /* An output is written through it. */
  shoal_frame_shape shape;
  int64_t batch_stride, frame_stride, row_stride, col_stride;
} shoal_frames;

/* Row-major frames with no gaps, whose strides you may then change. */
SHOAL_API shoal_frames shoal_dense_frames(const void* data, shoal_frame_shape shape);

/* pca.hpp. What may be left out there may be NULL here. */

typedef struct shoal_band {
  int64_t begin, end;
} shoal_band;

typedef struct shoal_pca_options {
  int32_t center;
} shoal_pca_options;

SHOAL_API shoal_error shoal_band_from_json(const char* text, shoal_band* band);
SHOAL_API shoal_error shoal_projection_shape(const shoal_frame_shape* frames, shoal_band band,
                                             shoal_frame_shape* projection);

typedef struct shoal_pca_plan shoal_pca_plan;

SHOAL_API shoal_error shoal_pca_plan_create(const shoal_context* context, const shoal_frame_shape* frames,
                                            shoal_pca_plan** plan);
SHOAL_API shoal_error shoal_pca_plan_on(const shoal_pca_plan* plan, void* stream, shoal_pca_plan** other);
/* For a NULL plan these two give 0. */
SHOAL_API size_t shoal_pca_plan_workspace_bytes(const shoal_pca_plan* plan);
SHOAL_API int shoal_pca_plan_capturable(const shoal_pca_plan* plan);
SHOAL_API void shoal_pca_plan_destroy(shoal_pca_plan* plan);

/* A context whose calls on frames run the plan, in your workspace. It keeps its own copy of the plan. */
SHOAL_API shoal_error shoal_context_planned_pca(const shoal_pca_plan* plan, void* workspace, size_t workspace_bytes,
                                                shoal_context** context);

SHOAL_API shoal_error shoal_pca(const shoal_context* context, const shoal_frames* frames, shoal_band band,
                                const shoal_frames* projection, const shoal_view* values, const shoal_view* vectors,
                                const shoal_view* status, const shoal_pca_options* options);
SHOAL_API shoal_error shoal_pca_filter(const shoal_context* context, const shoal_frames* frames, shoal_band band,
                                       const shoal_frames* filtered, const shoal_view* values, const shoal_view* status,
                                       const shoal_pca_options* options);
SHOAL_API shoal_error shoal_gram(const shoal_context* context, const shoal_frames* frames, const shoal_view* matrices,
                                 const shoal_view* means);
SHOAL_API shoal_error shoal_project_frames(const shoal_context* context, const shoal_frames* frames,
                                           const shoal_view* vectors, const shoal_frames* projection,
                                           const shoal_view* means);
SHOAL_API shoal_error shoal_filter_frames(const shoal_context* context, const shoal_frames* frames,
                                          const shoal_view* vectors, const shoal_frames* filtered,
                                          const shoal_view* means);

/* gram_accumulator.hpp */

typedef struct shoal_accumulator shoal_accumulator;

SHOAL_API shoal_error shoal_accumulator_create(shoal_type type, int64_t depth, const shoal_pca_options* options,
                                               shoal_accumulator** accumulator);
SHOAL_API shoal_error shoal_accumulator_add(shoal_accumulator* accumulator, const shoal_context* context,
                                            const shoal_frames* tiles);
SHOAL_API shoal_error shoal_accumulator_merge(shoal_accumulator* accumulator, const shoal_accumulator* other);
SHOAL_API shoal_error shoal_accumulator_merge_sums(shoal_accumulator* accumulator, int64_t pixels,
                                                   const shoal_view* matrix, const shoal_view* means);
/* Copies out those of the three that are not NULL. */
SHOAL_API shoal_error shoal_accumulator_sums(const shoal_accumulator* accumulator, int64_t* pixels,
                                             const shoal_view* matrix, const shoal_view* means);
SHOAL_API void shoal_accumulator_destroy(shoal_accumulator* accumulator);

/* tensor.hpp, jones.hpp */

enum { SHOAL_MAX_RANK = 10 };

typedef struct shoal_tensor {
  const void* data; /* An output is written through it. */
  shoal_type type;
  int32_t rank;
  int64_t shape[SHOAL_MAX_RANK], strides[SHOAL_MAX_RANK];
} shoal_tensor;

/* Row-major, with no gaps. */
SHOAL_API shoal_tensor shoal_dense_tensor(const void* data, shoal_type type, int32_t rank, const int64_t* shape);

typedef struct shoal_jones_term {
  shoal_tensor values;
  const char* schema;
  int32_t adjoint, inverse;
} shoal_jones_term;

typedef struct shoal_jones_options {
  const char* output_schema; /* NULL for "(source,time,ant,chan,corr)". */
  int32_t squeeze;
} shoal_jones_options;

typedef struct shoal_jones_plan shoal_jones_plan;

/* `shape` has room for SHOAL_MAX_RANK sizes. */
SHOAL_API shoal_error shoal_jones_shape(const shoal_jones_term* terms, int64_t count,
                                        const shoal_jones_options* options, int32_t* rank, int64_t* shape);
SHOAL_API shoal_error shoal_jones_multiply(const shoal_context* context, const shoal_jones_term* terms, int64_t count,
                                           const shoal_tensor* product, const shoal_jones_options* options);
SHOAL_API shoal_error shoal_jones_plan_create(const shoal_context* context, const shoal_jones_term* terms,
                                              int64_t count, const shoal_tensor* product,
                                              const shoal_jones_options* options, shoal_jones_plan** plan);
SHOAL_API shoal_error shoal_jones_plan_run(const shoal_jones_plan* plan, const void* const* terms, void* product);
SHOAL_API void shoal_jones_plan_destroy(shoal_jones_plan* plan);

/* predict.hpp */

typedef struct shoal_baselines {
  int64_t rows;
  const void *time_index, *antenna1, *antenna2;
  int32_t index_bytes; /* 4 or 8. */
} shoal_baselines;

/* NULL leaves a term out. */
typedef struct shoal_predict_terms {
  const shoal_tensor *dde1_jones, *source_coh, *dde2_jones, *die1_jones, *base_vis, *die2_jones;
  const shoal_tensor *flags, *observed, *weights;
} shoal_predict_terms;

typedef struct shoal_predict_plan shoal_predict_plan;

SHOAL_API shoal_error shoal_predict_vis(const shoal_context* context, const shoal_baselines* baselines,
                                        const shoal_predict_terms* terms, const shoal_tensor* vis, double* chi_squared);
SHOAL_API shoal_error shoal_predict_plan_create(const shoal_context* context, const shoal_baselines* baselines,
                                                const shoal_predict_terms* terms, shoal_predict_plan** plan);
SHOAL_API shoal_error shoal_predict_plan_run(const shoal_predict_plan* plan, const shoal_predict_terms* terms,
                                             const shoal_tensor* vis, double* chi_squared);
SHOAL_API void shoal_predict_plan_destroy(shoal_predict_plan* plan);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
