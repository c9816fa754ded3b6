/* The contract of libaccel, from C, on the device that SHOAL_DEVICE names. */
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libaccel.h"

enum { skipped = 77, padding = 3 };

static atomic_int failures = 0;

static void expect(bool holds, const char* what, int line) {
  if (!holds) {
    printf("line %d: expected %s\n", line, what);
    ++failures;
  }
}

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static FILE* complaints = NULL;
static int saved_stderr = -1;

static void listen_to_stderr(void) {
  complaints = tmpfile();
  saved_stderr = dup(STDERR_FILENO);
  if (complaints == NULL || saved_stderr < 0) {
    abort();
  }
  dup2(fileno(complaints), STDERR_FILENO);
}

/* Whether stderr has got exactly one line since then, with these words. */
static bool heard(const char* words) {
  char text[2048] = {0};
  dup2(saved_stderr, STDERR_FILENO);
  close(saved_stderr);
  const ssize_t length = pread(fileno(complaints), text, sizeof text - 1, 0);
  fclose(complaints);
  const bool as_expected = length > 0 && strchr(text, '\n') == text + length - 1 && strstr(text, words) != NULL;
  if (!as_expected) {
    printf("stderr got: %s\n", text);
  }
  return as_expected;
}

#define EXPECT_FAILURE(call, words)   \
  do {                                \
    int err = 0;                      \
    listen_to_stderr();               \
    call;                             \
    EXPECT(heard(words) && err != 0); \
  } while (0)

/* Its columns are `pitch` apart, and the rows beyond `rows` hold numbers too. */
typedef struct {
  bool single;
  int64_t rows, cols, pitch;
  void* data;
} Matrix;

static size_t bytes_of(Matrix x) { return x.pitch * x.cols * (x.single ? sizeof(float) : sizeof(double)); }

static double get(Matrix x, int64_t i, int64_t j) {
  return x.single ? ((float*)x.data)[i + j * x.pitch] : ((double*)x.data)[i + j * x.pitch];
}

static void set(Matrix x, int64_t i, int64_t j, double value) {
  if (x.single) {
    ((float*)x.data)[i + j * x.pitch] = (float)value;
  } else {
    ((double*)x.data)[i + j * x.pitch] = value;
  }
}

/* The same arguments give the same matrix. */
static Matrix random_matrix(bool single, int64_t rows, int64_t cols, uint64_t seed) {
  Matrix x = {single, rows, cols, rows + padding, NULL};
  x.data = malloc(bytes_of(x) + 1);
  for (int64_t i = 0; i < x.pitch * cols; ++i) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    set(x, i, 0, (double)(seed >> 11) * 0x1p-52 - 1);
  }
  return x;
}

/* The strict upper triangle is NaN. */
static Matrix lower_triangle(bool single, int64_t n, double shift, uint64_t seed) {
  const Matrix x = random_matrix(single, n, n, seed);
  for (int64_t j = 0; j < n; ++j) {
    set(x, j, j, get(x, j, j) + shift);
    for (int64_t i = 0; i < j; ++i) {
      set(x, i, j, NAN);
    }
  }
  return x;
}

static Matrix copy_of(Matrix x) {
  x.data = memcpy(malloc(bytes_of(x) + 1), x.data, bytes_of(x));
  return x;
}

static bool same_bits(Matrix x, Matrix y) { return memcmp(x.data, y.data, bytes_of(x)) == 0; }

static bool same_padding(Matrix x, Matrix y) {
  bool same = true;
  for (int64_t j = 0; j < x.cols; ++j) {
    for (int64_t i = x.rows; i < x.pitch; ++i) {
      same &= get(x, i, j) == get(y, i, j);
    }
  }
  return same;
}

static void release(const Matrix* matrices, int count) {
  for (int i = 0; i < count; ++i) {
    free(matrices[i].data);
  }
}

static double tolerance(Matrix x, int64_t terms) {
  return 10 * (double)(terms + 2) * (x.single ? FLT_EPSILON : DBL_EPSILON);
}

static void syevd(cuda_context_t context, Matrix a, Matrix w, int* err) {
  a.single ? cuda_ssyevd(context, a.rows, a.data, a.pitch, w.data, err)
           : cuda_dsyevd(context, a.rows, a.data, a.pitch, w.data, err);
}

static void sygvd(cuda_context_t context, Matrix a, Matrix b, Matrix w, int* err) {
  a.single ? cuda_ssygvd(context, a.rows, a.data, a.pitch, b.data, b.pitch, w.data, err)
           : cuda_dsygvd(context, a.rows, a.data, a.pitch, b.data, b.pitch, w.data, err);
}

/* Entry i of the symmetric matrix in the lower triangle of `a`, times column j of `v`. */
static double symmetric_times(Matrix a, Matrix v, int64_t i, int64_t j) {
  double sum = 0;
  for (int64_t k = 0; k < a.rows; ++k) {
    sum += (k <= i ? get(a, i, k) : get(a, k, i)) * get(v, k, j);
  }
  return sum;
}

/* Checks up to about 16 eigenpairs. */
static bool solves(Matrix a, const Matrix* b, Matrix v, Matrix w) {
  const int64_t n = a.rows;
  const Matrix weighted = random_matrix(false, n, 1, 0);
  bool right = true;
  for (int64_t j = 0; j < n; j += 1 + n / 16) {
    for (int64_t i = 0; i < n; ++i) {
      set(weighted, i, 0, b != NULL ? symmetric_times(*b, v, i, j) : get(v, i, j));
      right &= fabs(symmetric_times(a, v, i, j) - get(w, j, 0) * get(weighted, i, 0)) < tolerance(a, n);
    }
    for (int64_t other = 0; other < n; ++other) {
      double product = 0;
      for (int64_t i = 0; i < n; ++i) {
        product += get(v, i, other) * get(weighted, i, 0);
      }
      right &= fabs(product - (other == j)) < tolerance(a, n);
      right &= other == 0 || get(w, other - 1, 0) <= get(w, other, 0);
    }
  }
  free(weighted.data);
  return right;
}

static bool is_factor_with_upper_triangle_kept(Matrix l, Matrix b) {
  bool right = true;
  for (int64_t j = 0; j < b.rows; j += 1 + b.rows / 16) {
    for (int64_t i = 0; i < b.rows; ++i) {
      double sum = 0;
      for (int64_t k = 0; k <= j; ++k) {
        sum += get(l, i, k) * get(l, j, k);
      }
      right &= i < j ? isnan(get(l, i, j)) : fabs(sum - get(b, i, j)) < tolerance(b, b.rows) * get(b, j, j);
    }
  }
  return right;
}

static void test_eigensolvers(cuda_context_t context, bool single, int64_t n) {
  const Matrix a = lower_triangle(single, n, 0, 1);
  const Matrix b = lower_triangle(single, n, 2 + 2 * sqrt((double)n), 2);
  const Matrix unset = random_matrix(single, n, 1, 3);
  const Matrix w = copy_of(unset), v = copy_of(a), x = copy_of(a), l = copy_of(b);
  int err = -1;
  syevd(context, v, w, &err);
  EXPECT(err == 0 && solves(a, NULL, v, w) && same_padding(v, a));
  err = -1;
  sygvd(context, x, l, w, &err);
  EXPECT(err == 0 && solves(a, &b, x, w) && is_factor_with_upper_triangle_kept(l, b));
  EXPECT(same_padding(x, a) && same_padding(l, b) && same_padding(w, unset));
  release((Matrix[]){a, b, unset, w, v, x, l}, 7);
}

static void test_failed_eigensolvers_change_nothing(cuda_context_t context, bool single, int64_t n) {
  const Matrix a = lower_triangle(single, n, 0, 1);
  const Matrix definite = lower_triangle(single, n, (double)n, 2);
  const Matrix w = random_matrix(single, n, 1, 3);
  const Matrix indefinite = copy_of(definite), infinite = copy_of(definite);
  set(indefinite, n - 1, n - 1, -1);
  set(infinite, n - 1, 0, INFINITY);
  const Matrix given[] = {a, definite, indefinite, infinite, w};
  const Matrix kept[] = {copy_of(a), copy_of(definite), copy_of(indefinite), copy_of(infinite), copy_of(w)};
  EXPECT_FAILURE(sygvd(context, a, indefinite, w, &err), "sygvd: b is not positive definite");
  EXPECT_FAILURE(sygvd(context, a, infinite, w, &err), "of b holds a NaN or an infinity");
  EXPECT_FAILURE(sygvd(context, infinite, definite, w, &err), "of a holds a NaN or an infinity");
  EXPECT_FAILURE(syevd(context, infinite, w, &err), "of a holds a NaN or an infinity");
  for (int i = 0; i < 5; ++i) {
    EXPECT(same_bits(given[i], kept[i]));
  }
  release(given, 5);
  release(kept, 5);
}

/* What must not be read is NaN. */
static void test_product(cuda_context_t context, bool single, const char* trans, int64_t m, int64_t n, int64_t k,
                         double alpha, double beta) {
  const bool turn_a = strchr("Nn", trans[0]) == NULL;
  const bool turn_b = strchr("Nn", trans[1]) == NULL;
  const Matrix a = random_matrix(single, turn_a ? k : m, turn_a ? m : k, 1);
  const Matrix b = random_matrix(single, turn_b ? n : k, turn_b ? k : n, 2);
  const Matrix before = random_matrix(single, m, n, 3);
  const Matrix c = copy_of(before);
  if (alpha == 0) {
    set(a, 0, 0, NAN);
  }
  if (beta == 0) {
    set(c, 0, 0, NAN);
  }
  int err = -1;
  single ? cuda_sgemm(context, trans[0], trans[1], m, n, k, (float)alpha, a.data, a.pitch, b.data, b.pitch, (float)beta,
                      c.data, c.pitch, &err)
         : cuda_dgemm(context, trans[0], trans[1], m, n, k, alpha, a.data, a.pitch, b.data, b.pitch, beta, c.data,
                      c.pitch, &err);
  bool right = true;
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t i = 0; i < m; ++i) {
      double sum = beta * get(before, i, j);
      for (int64_t p = 0; alpha != 0 && p < k; ++p) {
        sum += alpha * (turn_a ? get(a, p, i) : get(a, i, p)) * (turn_b ? get(b, j, p) : get(b, p, j));
      }
      right &= fabs(sum - get(c, i, j)) < tolerance(c, k);
    }
  }
  EXPECT(err == 0 && right);
  EXPECT(same_padding(c, before));
  release((Matrix[]){a, b, before, c}, 4);
}

static void test_products(cuda_context_t context, bool single) {
  const char* const transposes[] = {"NN", "NT", "TN", "TT", "nc", "Ct"};
  for (int i = 0; i < 6; ++i) {
    test_product(context, single, transposes[i], 5, 3, 7, 1.5, -0.5);
    test_product(context, single, transposes[i], 70, 130, 41, -1, 2);
    test_product(context, single, transposes[i], 130, 1, 70, 1, 0);
    test_product(context, single, transposes[i], 70, 41, 130, 0, 0.5);
    test_product(context, single, transposes[i], 41, 5, 0, 1, 0);
    test_product(context, single, transposes[i], 0, 5, 3, 1, 1);
  }
}

static void test_every_routine_fails(cuda_context_t context, const char* words) {
  float s[3] = {1, 1, 1};
  double d[3] = {1, 1, 1};
  EXPECT_FAILURE(cuda_ssyevd(context, 1, s, 1, s + 1, &err), words);
  EXPECT_FAILURE(cuda_dsyevd(context, 1, d, 1, d + 1, &err), words);
  EXPECT_FAILURE(cuda_ssygvd(context, 1, s, 1, s + 1, 1, s + 2, &err), words);
  EXPECT_FAILURE(cuda_dsygvd(context, 1, d, 1, d + 1, 1, d + 2, &err), words);
  EXPECT_FAILURE(cuda_sgemm(context, 'N', 'N', 1, 1, 1, 1, s, 1, s, 1, 1, s + 2, 1, &err), words);
  EXPECT_FAILURE(cuda_dgemm(context, 'N', 'N', 1, 1, 1, 1, d, 1, d, 1, 1, d + 2, 1, &err), words);
  EXPECT_FAILURE(cuda_finalize(context, &err), words);
}

static void test_bad_arguments(cuda_context_t context) {
  double a[4] = {1, 2, 3, 4};
  double c[4] = {5, 6, 7, 8};
  const int64_t huge = INT64_C(1) << 40;
  EXPECT_FAILURE(cuda_dsyevd(context, -1, a, 2, c, &err), "n is -1");
  EXPECT_FAILURE(cuda_dsyevd(context, huge, a, huge, c, &err), "more than any memory holds");
  EXPECT_FAILURE(cuda_dsyevd(context, 2, a, 1, c, &err), "lda is 1, expected at least the 2 rows of a");
  EXPECT_FAILURE(cuda_dsyevd(context, 2, a, 2, NULL, &err), "w is a null pointer");
  EXPECT_FAILURE(cuda_dsygvd(context, 2, a, 2, NULL, 2, c, &err), "b is a null pointer");
  EXPECT_FAILURE(cuda_dgemm(context, 'N', 'X', 2, 2, 2, 1, a, 2, a, 2, 0, c, 2, &err), "trans_b is 'X'");
  EXPECT_FAILURE(cuda_dgemm(context, 'T', 'N', 1, 1, 2, 1, a, 1, a, 2, 0, c, 2, &err), "lda is 1");
  EXPECT_FAILURE(cuda_dgemm(context, 'N', 'N', 2, 2, 2, 1, a, 2, c, 2, 0, c, 2, &err), "overlaps");
  EXPECT(a[0] == 1 && a[3] == 4 && c[0] == 5 && c[3] == 8);
  cuda_dgemm(context, 'N', 'N', 1, 1, 1, 2, a, 1, a, 1, 0, c, 1, NULL);
  EXPECT(c[0] == 2);
}

static void* solve_in_own_context(void* unused) {
  int err = -1;
  cuda_context_t context = cuda_init(&err);
  EXPECT(err == 0);
  test_eigensolvers(context, false, 90);
  test_product(context, false, "TN", 70, 130, 41, 1, 1);
  cuda_finalize(context, &err);
  EXPECT(err == 0);
  return unused;
}

static void test_threads(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i) {
    EXPECT(pthread_create(&threads[i], NULL, solve_in_own_context, NULL) == 0);
  }
  for (int i = 0; i < 3; ++i) {
    pthread_join(threads[i], NULL);
  }
}

static void test_unusable_devices(void) {
  setenv("SHOAL_DEVICE", "cuda:x", 1);
  EXPECT_FAILURE(EXPECT(cuda_init(&err) == NULL), "SHOAL_DEVICE is \"cuda:x\"");
  setenv("SHOAL_DEVICE", "cuda:9999", 1);
  EXPECT_FAILURE(EXPECT(cuda_init(&err) == NULL), "cuda_init: ");
}

int main(void) {
#ifndef OTHER_LOADER
  EXPECT_FAILURE(EXPECT(cuda_init(&err) == NULL), "call load_cuda first");
  test_every_routine_fails(NULL, "call load_cuda first");
#endif
  if (load_cuda() != 0) {
    return 1;
  }
  test_every_routine_fails(NULL, "the context is null");

  int outcome = -1;
  cuda_context_t context = cuda_init(&outcome);
  EXPECT((context == NULL) == (outcome != 0));
  if (context == NULL) {
    const char* const device = getenv("SHOAL_DEVICE");
    if (failures != 0 || (device != NULL && strcmp(device, "cpu") == 0) || getenv("SHOAL_REQUIRE_GPU") != NULL) {
      return 1;
    }
    puts("skipped: there is no GPU");
    return skipped;
  }
  const int64_t sizes[] = {0, 1, 5, 56, 300};
  for (int single = 0; single < 2; ++single) {
    for (int i = 0; i < 5; ++i) {
      test_eigensolvers(context, single, sizes[i]);
    }
    test_failed_eigensolvers_change_nothing(context, single, 5);
    test_failed_eigensolvers_change_nothing(context, single, 200);
    test_products(context, single);
  }
  test_bad_arguments(context);
  test_threads();
  outcome = -1;
  cuda_finalize(context, &outcome);
  EXPECT(outcome == 0);
  test_unusable_devices();
  return failures != 0;
}
