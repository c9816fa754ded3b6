/* The C API, from C. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shoal/shoal.h"

static int failures = 0;

static void expect(int holds, const char* what, int line) {
  if (!holds) {
    printf("line %d: expected %s (last error: %s)\n", line, what, shoal_last_error());
    ++failures;
  }
}

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static int fails(shoal_error got, shoal_error wanted, const char* words) {
  return got == wanted && strstr(shoal_last_error(), words) != NULL;
}

static int near(double x, double y) { return fabs(x - y) < 1e-6; }

static void test_eigh(const shoal_context* context) {
  const double data[] = {2, NAN, 1, 2, /* and */ 1, 0, INFINITY, 1};
  double w[4] = {0};
  double v[8] = {0};
  shoal_status codes[2] = {-1, -1};
  const shoal_view a = shoal_row_major(data, SHOAL_FLOAT64, 2, 2, 2);
  const shoal_view values = shoal_vectors(w, SHOAL_FLOAT64, 2, 2);
  const shoal_view vectors = shoal_column_major(v, SHOAL_FLOAT64, 2, 2, 2);
  const shoal_view status = shoal_statuses(codes, 2);
  EXPECT(shoal_eigh(context, &a, &values, &vectors, &status, NULL) == SHOAL_SUCCESS);
  EXPECT(near(w[0], 1) && near(w[1], 3) && near(v[2], sqrt(0.5)) && near(v[3], sqrt(0.5)));
  EXPECT(codes[0] == SHOAL_OK && codes[1] == SHOAL_NONFINITE && isnan(w[2]) && isnan(v[7]));

  const shoal_eigh_options upper = {.triangle = SHOAL_UPPER};
  EXPECT(shoal_eigvalsh(context, &a, &values, &status, &upper) == SHOAL_SUCCESS);
  EXPECT(codes[0] == SHOAL_NONFINITE && codes[1] == SHOAL_OK && w[2] == 1);
  EXPECT(shoal_context_synchronize(context) == SHOAL_SUCCESS);
}

static void test_elimination(const shoal_context* context) {
  const double data[] = {1, 2, 4, 4};
  const double sides[] = {5, 12};
  double square[4] = {0};
  double found[2] = {0};
  int32_t exchanges[2] = {0};
  const shoal_view a = shoal_row_major(data, SHOAL_FLOAT64, 1, 2, 2);
  const shoal_view b = shoal_vectors(sides, SHOAL_FLOAT64, 1, 2);
  const shoal_view result = shoal_row_major(square, SHOAL_FLOAT64, 1, 2, 2);
  const shoal_view x = shoal_vectors(found, SHOAL_FLOAT64, 1, 2);
  const shoal_view pivots = shoal_vectors(exchanges, SHOAL_INT32, 1, 2);
  const shoal_view first = shoal_vectors(found, SHOAL_FLOAT64, 1, 1);
  const shoal_view second = shoal_vectors(found + 1, SHOAL_FLOAT64, 1, 1);
  EXPECT(!shoal_lu_factor(context, &a, &result, &pivots, NULL) && exchanges[0] == 1 && square[2] == 0.25);
  EXPECT(!shoal_lu_solve(context, &result, &pivots, &b, &x, NULL) && near(found[0], 1) && near(found[1], 2));
  EXPECT(!shoal_inv(context, &a, &result, NULL) && near(square[0], -1) && near(square[1], 0.5));
  EXPECT(!shoal_det(context, &a, &first, NULL) && near(found[0], -4));
  EXPECT(!shoal_slogdet(context, &a, &first, &second, NULL) && found[0] == -1 && near(found[1], log(4)));

  const shoal_triangular_options transposed = {.transform = SHOAL_TRANSPOSE, .unit_diagonal = 1};
  EXPECT(!shoal_solve_triangular(context, &a, SHOAL_UPPER, &b, &x, NULL, &transposed) && found[0] == 5 &&
         found[1] == 2);

  const shoal_complex two = {2, 0};
  const shoal_matmul_options doubled = {.transform_a = SHOAL_TRANSPOSE, .alpha = &two, .beta = &two};
  EXPECT(!shoal_matmul(context, &a, &b, &x, &doubled) && found[0] == 116 && found[1] == 120);
}

static void test_generalized(const shoal_context* context) {
  const double stiffness[] = {8, NAN, 0, -9};
  const double mass[] = {4, NAN, 0, 9};
  double w[2] = {0};
  double v[4] = {0};
  const shoal_view a = shoal_row_major(stiffness, SHOAL_FLOAT64, 1, 2, 2);
  const shoal_view b = shoal_row_major(mass, SHOAL_FLOAT64, 1, 2, 2);
  const shoal_view values = shoal_vectors(w, SHOAL_FLOAT64, 1, 2);
  const shoal_view largest = shoal_vectors(w, SHOAL_FLOAT64, 1, 1);
  const shoal_view vectors = shoal_row_major(v, SHOAL_FLOAT64, 1, 2, 2);
  const shoal_generalized_options options = {.has_subset = 1, .subset_begin = 1, .subset_end = 2, .factored = 1};
  EXPECT(!shoal_generalized_eigh(context, &a, &b, &values, &vectors, NULL, NULL) && near(w[0], -1) && near(w[1], 2));
  EXPECT(near(v[1], 0.5) && near(v[2], 1.0 / 3));
  EXPECT(!shoal_generalized_eigvalsh(context, &a, &b, &largest, NULL, &options) && near(w[0], 0.5));
}

static void test_eig(const shoal_context* context) {
  const double spiral[] = {-1, 2, -2, -1};
  shoal_complex w[2] = {{0, 0}};
  shoal_complex v[4] = {{0, 0}};
  double parts[4] = {0};
  shoal_status status = SHOAL_OK;
  const shoal_view a = shoal_row_major(spiral, SHOAL_FLOAT64, 1, 2, 2);
  const shoal_view values = shoal_vectors(w, SHOAL_COMPLEX128, 1, 2);
  const shoal_view vectors = shoal_row_major(v, SHOAL_COMPLEX128, 1, 2, 2);
  const shoal_view real_parts = shoal_vectors(parts, SHOAL_FLOAT64, 1, 2);
  const shoal_view imaginary_parts = shoal_vectors(parts + 2, SHOAL_FLOAT64, 1, 2);
  const shoal_view abscissa = shoal_vectors(parts, SHOAL_FLOAT64, 1, 1);
  const shoal_view statuses = shoal_statuses(&status, 1);
  const shoal_eig_options unbalanced = {.skip_balancing = 1};
  const shoal_eigvals_options forbid = {.imaginary_parts = SHOAL_IMAGINARY_ERROR};
  const shoal_eigvals_options unknown = {.imaginary_parts = 3};
  EXPECT(!shoal_eig(context, &a, &values, &vectors, NULL, NULL) && near(w[0].re, -1) && near(w[0].im, 2));
  EXPECT(near(v[0].re, sqrt(0.5)) && near(v[2].im, sqrt(0.5)));
  EXPECT(!shoal_eigvals_split(context, &a, &real_parts, &imaginary_parts, NULL, &unbalanced) && near(parts[3], -2));
  EXPECT(!shoal_eigvals(context, &a, &real_parts, &statuses, &forbid) && status == SHOAL_COMPLEX_EIGENVALUE);
  EXPECT(!shoal_spectral_abscissa(context, &a, &abscissa, NULL, NULL) && near(parts[0], -1));
  EXPECT(
      fails(shoal_eigvals(context, &a, &values, NULL, &unknown), SHOAL_ERROR_INVALID_ARGUMENT, "imaginary_parts is 3"));
}

static void test_cholesky(const shoal_context* context) {
  float matrix[] = {4, 2, -7, 10};
  float sides[] = {6, 12};
  float* const table[] = {matrix};
  const shoal_view a = shoal_pointers((const void*)table, SHOAL_FLOAT32, 1, 2, 2);
  const shoal_view b = shoal_vectors(sides, SHOAL_FLOAT32, 1, 2);
  const shoal_cholesky_options upper = {.triangle = SHOAL_UPPER};
  EXPECT(!shoal_cholesky(context, &a, &a, NULL, &upper) && matrix[1] == 1 && matrix[2] == -7 && matrix[3] == 3);
  EXPECT(!shoal_cho_solve(context, &a, &b, &b, NULL, SHOAL_UPPER) && near(sides[0], 1) && near(sides[1], 1));
}

/* (1 - dt J) x = r over r, in two cells between ghosts. */
static void test_field(const shoal_context* context) {
  const shoal_window window = {{4, 1, 1}, {1, 0, 0}, {2, 1, 1}};
  double jacobian[] = {NAN, -1, -3, NAN};
  double residual[] = {9, 3, 5, 9};
  const double minus_dt[] = {-0.5, -3};
  double dense[2] = {0};
  double* const jacobian_table[] = {jacobian};
  double* const residual_table[] = {residual};
  const shoal_view a = shoal_field((const void*)jacobian_table, SHOAL_FLOAT64, 1, 1, window);
  const shoal_view r = shoal_field((const void*)residual_table, SHOAL_FLOAT64, 1, 1, window);
  const shoal_view scales = shoal_vectors(minus_dt, SHOAL_FLOAT64, 2, 1);
  const shoal_view packed = shoal_vectors(dense, SHOAL_FLOAT64, 2, 1);
  const shoal_complex one = {1, 0};
  const shoal_solve_options options = {.scales = &scales, .shift = &one};
  EXPECT(!shoal_solve(context, &a, &r, &r, NULL, &options) && residual[0] == 9 && residual[3] == 9);
  EXPECT(!shoal_copy(context, &r, &packed) && near(dense[0], 2) && near(dense[1], 0.5));
}

static void test_plan(const shoal_context* context) {
  const float data[] = {2, 0, 0, -1, 0, 1, 2, 0}; /* [2 -i; i 2] */
  float largest = 0;
  const shoal_view a = shoal_row_major(data, SHOAL_COMPLEX64, 1, 2, 2);
  const shoal_view values = shoal_vectors(&largest, SHOAL_FLOAT32, 1, 1);
  const shoal_eigh_options options = {.has_subset = 1, .subset_begin = 1, .subset_end = 2};
  const shoal_problem problem = {.operation = SHOAL_EIGVALSH, .type = SHOAL_COMPLEX64, .batch = 1, .n = 2};
  shoal_plan* plan = NULL;
  EXPECT(shoal_plan_create(context, &problem, "lapack", &plan) == SHOAL_SUCCESS);
  EXPECT(strcmp(shoal_plan_route(plan), "lapack") == 0 && !shoal_plan_capturable(plan));
  const size_t bytes = shoal_plan_workspace_bytes(plan);
  void* workspace = malloc(bytes);
  shoal_context* bare = NULL;
  shoal_context* planned = NULL;
  EXPECT(!shoal_context_planned(plan, NULL, 0, &bare) && !shoal_context_planned(plan, workspace, bytes, &planned));
  shoal_plan_destroy(plan);
  EXPECT(fails(shoal_eigvalsh(bare, &a, &values, NULL, &options), SHOAL_ERROR_INVALID_ARGUMENT, "workspace"));
  EXPECT(shoal_eigvalsh(planned, &a, &values, NULL, &options) == SHOAL_SUCCESS && near(largest, 3));
  shoal_context_destroy(bare);
  shoal_context_destroy(planned);
  free(workspace);
}

static void test_misuse(const shoal_context* context) {
  const double data[4] = {0};
  float w[2] = {0};
  shoal_view a = shoal_row_major(data, SHOAL_FLOAT64, 1, 2, 2);
  const shoal_view values = shoal_vectors(w, SHOAL_FLOAT32, 1, 2);
  const shoal_eigh_options options = {.triangle = 'L'};
  const shoal_matmul_options product = {.transform_b = 'T'};
  const shoal_problem problem = {.operation = 99};
  shoal_plan* plan = NULL;
  EXPECT(fails(shoal_eigvalsh(context, &a, &values, NULL, NULL), SHOAL_ERROR_WRONG_TYPE,
               "values has type float32, expected float64"));
  EXPECT(fails(shoal_eigvalsh(context, &a, &values, NULL, &options), SHOAL_ERROR_INVALID_ARGUMENT, "triangle is 76"));
  EXPECT(fails(shoal_matmul(context, &a, &a, &a, &product), SHOAL_ERROR_INVALID_ARGUMENT, "transform_b is 84"));
  EXPECT(fails(shoal_eigvalsh(NULL, &a, &values, NULL, NULL), SHOAL_ERROR_INVALID_ARGUMENT, "context is NULL"));
  EXPECT(fails(shoal_eigvalsh(context, &a, NULL, NULL, NULL), SHOAL_ERROR_INVALID_ARGUMENT, "values is missing"));
  EXPECT(fails(shoal_context_wait(context, NULL), SHOAL_ERROR_INVALID_ARGUMENT, "event is a null pointer"));
  EXPECT(fails(shoal_plan_create(context, &problem, NULL, &plan), SHOAL_ERROR_INVALID_ARGUMENT, "operation is 99"));
  a.kind = 5;
  EXPECT(fails(shoal_eigvalsh(context, &a, &values, NULL, NULL), SHOAL_ERROR_INVALID_ARGUMENT, "a has kind 5"));
  a.type = 9;
  EXPECT(fails(shoal_eigvalsh(context, &a, &values, NULL, NULL), SHOAL_ERROR_WRONG_TYPE, "a has type 9"));

  shoal_context* absent = NULL;
  EXPECT(fails(shoal_context_planned(NULL, NULL, 0, &absent), SHOAL_ERROR_INVALID_ARGUMENT, "plan is NULL"));
  EXPECT(fails(shoal_context_cuda(NULL, 4096, &absent), SHOAL_ERROR_UNAVAILABLE, "GPU") && absent == NULL);
}

/* G = [2 1; 1 2] has the eigenvalue 3 for (1, 1) / sqrt(2). */
static void test_pca(const shoal_context* context) {
  const uint8_t pixels[] = {1, 1, 0, /* and */ 0, 1, 1};
  const shoal_frame_shape shape = {SHOAL_UINT8, 1, 2, 1, 3};
  const shoal_frames frames = shoal_dense_frames(pixels, shape);
  shoal_band band = {0, 0};
  shoal_frame_shape projected = shape;
  EXPECT(shoal_band_from_json("{\"begin\": 1, \"end\": 2}", &band) == SHOAL_SUCCESS);
  EXPECT(shoal_projection_shape(&shape, band, &projected) == SHOAL_SUCCESS);
  EXPECT(projected.type == SHOAL_FLOAT32 && projected.depth == 1);
  float out[6] = {0};
  double w = 0;
  double v[2] = {0};
  const shoal_view values = shoal_vectors(&w, SHOAL_FLOAT64, 1, 1);
  const shoal_view vectors = shoal_vectors(v, SHOAL_FLOAT64, 1, 2);
  const shoal_frames projection = shoal_dense_frames(out, projected);
  projected.depth = 2;
  const shoal_frames filtered = shoal_dense_frames(out, projected);

  shoal_pca_plan* plan = NULL;
  shoal_pca_plan* moved = NULL;
  shoal_context* planned = NULL;
  EXPECT(shoal_pca_plan_create(context, &shape, &plan) == SHOAL_SUCCESS && !shoal_pca_plan_capturable(plan));
  EXPECT(fails(shoal_pca_plan_on(plan, NULL, &moved), SHOAL_ERROR_INVALID_ARGUMENT, "no stream to change"));
  const size_t bytes = shoal_pca_plan_workspace_bytes(plan);
  void* const workspace = malloc(bytes + 1);
  EXPECT(shoal_context_planned_pca(plan, workspace, bytes, &planned) == SHOAL_SUCCESS);
  shoal_pca_plan_destroy(plan);
  EXPECT(shoal_pca(planned, &frames, band, &projection, &values, &vectors, NULL, NULL) == SHOAL_SUCCESS);
  EXPECT(near(w, 3) && near(v[1], sqrt(0.5)) && near(out[1], sqrt(2)));
  shoal_context_destroy(planned);
  free(workspace);

  const shoal_pca_options centred = {1};
  EXPECT(shoal_pca_filter(context, &frames, band, &filtered, &values, NULL, &centred) == SHOAL_SUCCESS);
  EXPECT(near(w, 1) && near(out[0], 0.5) && near(out[1], 0) && near(out[3], -0.5));
  EXPECT(shoal_filter_frames(context, &frames, &vectors, &filtered, NULL) == SHOAL_SUCCESS && near(out[5], 0.5));
  EXPECT(shoal_project_frames(context, &frames, &vectors, &projection, NULL) == SHOAL_SUCCESS);
  EXPECT(near(out[2], sqrt(0.5)));
  EXPECT(fails(shoal_pca(context, NULL, band, NULL, NULL, NULL, NULL, NULL), SHOAL_ERROR_INVALID_ARGUMENT,
               "frames is missing"));

  double g[4] = {0};
  int64_t count = 0;
  const shoal_view matrix = shoal_row_major(g, SHOAL_FLOAT64, 1, 2, 2);
  shoal_accumulator* sums = NULL;
  EXPECT(shoal_gram(context, &frames, &matrix, NULL) == SHOAL_SUCCESS && g[0] == 2 && g[1] == 1);
  EXPECT(shoal_accumulator_create(SHOAL_UINT8, 2, NULL, &sums) == SHOAL_SUCCESS);
  EXPECT(shoal_accumulator_add(sums, context, &frames) == SHOAL_SUCCESS);
  EXPECT(shoal_accumulator_merge(sums, sums) == SHOAL_SUCCESS);
  EXPECT(shoal_accumulator_merge_sums(sums, 3, &matrix, NULL) == SHOAL_SUCCESS);
  EXPECT(shoal_accumulator_sums(sums, &count, &matrix, NULL) == SHOAL_SUCCESS && count == 9 && g[2] == 3 && g[3] == 6);
  shoal_accumulator_destroy(sums);
}

static void test_own_memory(const shoal_context* context) {
  double data[] = {1, 2, 3, 4};
  void* memory = data;
  EXPECT(shoal_allocate(context, 0, &memory) == SHOAL_SUCCESS && memory == NULL);
  EXPECT(shoal_free(context, NULL) == SHOAL_SUCCESS);
  EXPECT(fails(shoal_allocate(context, 8, NULL), SHOAL_ERROR_INVALID_ARGUMENT, "memory is NULL"));
  EXPECT(shoal_allocate(context, sizeof(data), &memory) == SHOAL_SUCCESS);
  const shoal_view given = shoal_row_major(data, SHOAL_FLOAT64, 1, 2, 2);
  const shoal_view kept = shoal_column_major(memory, SHOAL_FLOAT64, 1, 2, 2);
  EXPECT(shoal_copy(context, &given, &kept) == SHOAL_SUCCESS);
  EXPECT(shoal_matmul(context, &kept, &kept, &given, NULL) == SHOAL_SUCCESS && data[1] == 10 && data[2] == 15);
  EXPECT(shoal_copy(context, &kept, &given) == SHOAL_SUCCESS && data[1] == 2 && data[2] == 3);
  EXPECT(shoal_free(context, memory) == SHOAL_SUCCESS);
}

static void test_offload_options(void) {
  static double data[40 * 40] = {2};
  const shoal_view small = shoal_row_major(data, SHOAL_FLOAT64, 1, 1, 1);
  const shoal_view large = shoal_row_major(data, SHOAL_FLOAT64, 1, 40, 40);
  shoal_offload_times times = {0};
  const shoal_offload_options options = {.memory_budget = 4096, .times = &times};
  shoal_context* context = NULL;
  EXPECT(shoal_context_cuda_offload(-1, 0, &options, &context) == SHOAL_SUCCESS);
  EXPECT(fails(shoal_inv(context, &large, &large, NULL), SHOAL_ERROR_OUT_OF_MEMORY, "but 4096 are available"));
  EXPECT(shoal_inv(context, &small, &small, NULL) == SHOAL_SUCCESS && data[0] == 0.5);
  EXPECT(times.upload > 0 && times.download > 0 && 0 < times.compute && times.compute < times.total);
  shoal_context_destroy(context);
}

static void test_jones(const shoal_context* context) {
  const double matrix[8] = {1, 0, 2, 0, 3, 0, 4, 0};
  const double phases[4] = {0, 1, 2, 0};
  const int64_t shape[4] = {2, 4};
  const shoal_jones_term terms[2] = {{shoal_dense_tensor(matrix, SHOAL_COMPLEX128, 1, shape + 1), "(corr)", 1, 0},
                                     {shoal_dense_tensor(phases, SHOAL_COMPLEX128, 1, shape), "(chan)", 0, 0}};
  const shoal_jones_options options = {NULL, 1};
  int32_t rank = 0;
  int64_t found[SHOAL_MAX_RANK];
  EXPECT(shoal_jones_shape(terms, 2, &options, &rank, found) == SHOAL_SUCCESS && rank == 2 && found[0] == 2);
  double product[16] = {0};
  const shoal_tensor out = shoal_dense_tensor(product, SHOAL_COMPLEX128, 2, shape);
  EXPECT(shoal_jones_multiply(context, terms, 2, &out, &options) == SHOAL_SUCCESS && product[3] == 3);
  shoal_jones_plan* chain = NULL;
  EXPECT(shoal_jones_plan_create(context, terms, 2, &out, &options, &chain) == SHOAL_SUCCESS);
  const void* const others[2] = {matrix, matrix};
  EXPECT(shoal_jones_plan_run(chain, others, product) == SHOAL_SUCCESS && product[2] == 3 && product[12] == 4);
  shoal_jones_plan_destroy(chain);

  const int32_t zero = 0;
  const shoal_baselines baselines = {1, &zero, &zero, &zero, 4};
  const int64_t vis_shape[5] = {1, 1, 1, 2, 2};
  const shoal_tensor gain = shoal_dense_tensor(matrix, SHOAL_COMPLEX128, 5, vis_shape);
  const shoal_tensor base = shoal_dense_tensor(matrix, SHOAL_COMPLEX128, 4, vis_shape + 1);
  const shoal_tensor vis = shoal_dense_tensor(product, SHOAL_COMPLEX128, 4, vis_shape + 1);
  shoal_predict_terms model = {.die1_jones = &gain, .base_vis = &base, .die2_jones = &gain};
  EXPECT(shoal_predict_vis(context, &baselines, &model, &vis, NULL) == SHOAL_SUCCESS && product[0] == 27);
  shoal_predict_plan* prediction = NULL;
  EXPECT(shoal_predict_plan_create(context, &baselines, &model, &prediction) == SHOAL_SUCCESS);
  model.observed = &vis;
  double chi_squared = -1;
  EXPECT(shoal_predict_plan_run(prediction, &model, NULL, &chi_squared) == SHOAL_SUCCESS && chi_squared == 0);
  shoal_predict_plan_destroy(prediction);
}

static void test_operations(const shoal_context* context) {
  test_own_memory(context);
  test_eigh(context);
  test_generalized(context);
  test_eig(context);
  test_elimination(context);
  test_cholesky(context);
  test_field(context);
  test_pca(context);
  test_jones(context);
}

int main(void) {
  shoal_context* context = NULL;
  EXPECT(shoal_context_cpu(0, &context) == SHOAL_SUCCESS);
  test_operations(context);
  test_plan(context);
  test_misuse(context);
  shoal_context_destroy(context);

  if (shoal_context_cuda_offload(-1, 0, NULL, &context) == SHOAL_SUCCESS) {
    test_operations(context);
    shoal_context_destroy(context);
    test_offload_options();
  } else {
    printf("skipped the GPU part: %s\n", shoal_last_error());
    EXPECT(getenv("SHOAL_REQUIRE_GPU") == NULL);
  }
  return failures != 0;
}
