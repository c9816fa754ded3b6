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

static void test_one_call(const shoal_context* context) {
  const double data[] = {2, NAN, 1, 2, /* and */ 1, 0, INFINITY, 1};
  double w[4] = {0};
  double v[8] = {0};
  shoal_status codes[2] = {-1, -1};
  const shoal_matrices a = shoal_row_major(data, SHOAL_FLOAT64, 2, 2, 2);
  const shoal_vectors values = shoal_dense_vectors(w, SHOAL_FLOAT64, 2, 2);
  const shoal_matrices vectors = shoal_column_major(v, SHOAL_FLOAT64, 2, 2, 2);
  const shoal_statuses status = {codes, 2, 1};
  EXPECT(shoal_eigh(context, &a, &values, &vectors, &status, NULL) == SHOAL_SUCCESS);
  EXPECT(near(w[0], 1) && near(w[1], 3) && near(v[2], sqrt(0.5)) && near(v[3], sqrt(0.5)));
  EXPECT(codes[0] == SHOAL_OK && codes[1] == SHOAL_NONFINITE && isnan(w[2]) && isnan(v[7]));

  const shoal_eigh_options upper = {.triangle = SHOAL_UPPER};
  EXPECT(shoal_eigvalsh(context, &a, &values, &status, &upper) == SHOAL_SUCCESS);
  EXPECT(codes[0] == SHOAL_NONFINITE && codes[1] == SHOAL_OK && w[2] == 1);
  EXPECT(shoal_context_synchronize(context) == SHOAL_SUCCESS);
}

static void test_plan(const shoal_context* context) {
  const float data[] = {2, 0, 0, -1, 0, 1, 2, 0}; /* [2 -i; i 2] */
  float largest = 0;
  const shoal_matrices a = shoal_row_major(data, SHOAL_COMPLEX64, 1, 2, 2);
  const shoal_vectors values = shoal_dense_vectors(&largest, SHOAL_FLOAT32, 1, 1);
  const shoal_eigh_options options = {.has_subset = 1, .subset_begin = 1, .subset_end = 2, .route = "lapack"};
  shoal_eigh_plan* plan = NULL;
  EXPECT(shoal_eigh_plan_create(context, SHOAL_COMPLEX64, 1, 2, 0, &options, &plan) == SHOAL_SUCCESS);
  EXPECT(strcmp(shoal_eigh_plan_route(plan), "lapack") == 0 && !shoal_eigh_plan_capturable(plan));
  const size_t bytes = shoal_eigh_plan_workspace_bytes(plan);
  void* workspace = malloc(bytes);
  EXPECT(fails(shoal_eigh_plan_run(plan, &a, &values, NULL, NULL, NULL, 0), SHOAL_ERROR_INVALID_ARGUMENT, "workspace"));
  EXPECT(shoal_eigh_plan_run(plan, &a, &values, NULL, NULL, workspace, bytes) == SHOAL_SUCCESS);
  EXPECT(near(largest, 3));
  free(workspace);
  shoal_eigh_plan_destroy(plan);
}

static void test_misuse(const shoal_context* context) {
  const double data[4] = {0};
  float w[2] = {0};
  shoal_matrices a = shoal_row_major(data, SHOAL_FLOAT64, 1, 2, 2);
  const shoal_vectors values = shoal_dense_vectors(w, SHOAL_FLOAT32, 1, 2);
  const shoal_eigh_options options = {.triangle = 'L'};
  EXPECT(fails(shoal_eigvalsh(context, &a, &values, NULL, NULL), SHOAL_ERROR_WRONG_TYPE,
               "values has type float32, expected float64"));
  EXPECT(fails(shoal_eigvalsh(context, &a, &values, NULL, &options), SHOAL_ERROR_INVALID_ARGUMENT, "triangle is 76"));
  EXPECT(fails(shoal_eigvalsh(NULL, &a, &values, NULL, NULL), SHOAL_ERROR_INVALID_ARGUMENT, "context is NULL"));
  EXPECT(fails(shoal_eigvalsh(context, &a, NULL, NULL, NULL), SHOAL_ERROR_INVALID_ARGUMENT, "values is NULL"));
  EXPECT(
      fails(shoal_eigh_plan_run(NULL, &a, &values, NULL, NULL, NULL, 0), SHOAL_ERROR_INVALID_ARGUMENT, "plan is NULL"));
  a.type = 9;
  EXPECT(fails(shoal_eigvalsh(context, &a, &values, NULL, NULL), SHOAL_ERROR_WRONG_TYPE, "a has type 9"));

  shoal_context* absent = NULL;
  EXPECT(fails(shoal_context_cuda(NULL, 4096, &absent), SHOAL_ERROR_UNAVAILABLE, "GPU") && absent == NULL);
}

int main(void) {
  shoal_context* context = NULL;
  EXPECT(shoal_context_cpu(0, &context) == SHOAL_SUCCESS);
  test_one_call(context);
  test_plan(context);
  test_misuse(context);
  shoal_context_destroy(context);

  if (shoal_context_cuda_offload(-1, 0, &context) == SHOAL_SUCCESS) {
    test_one_call(context);
    shoal_context_destroy(context);
  } else {
    printf("skipped the GPU part: %s\n", shoal_last_error());
    EXPECT(getenv("SHOAL_REQUIRE_GPU") == NULL);
  }
  return failures != 0;
}
