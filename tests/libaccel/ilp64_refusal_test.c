/* A program that links libshoal itself, after an ILP64 BLAS, gets an error where Shoal would have called that. */
#include <stdio.h>
#include <string.h>

#include "shoal/shoal.h"

enum { large = 100 };

static double a[large * large] = {3};
static double c[large * large];

static shoal_error square(const shoal_context* context, int64_t n) {
  const shoal_view factor = shoal_column_major(a, SHOAL_FLOAT64, 1, n, n);
  const shoal_view product = shoal_column_major(c, SHOAL_FLOAT64, 1, n, n);
  return shoal_matmul(context, &factor, &factor, &product, NULL);
}

int main(void) {
  shoal_context* context = NULL;
  shoal_context_cpu(0, &context);
  const int refused = square(context, large) == SHOAL_ERROR_UNAVAILABLE && c[0] == 0 &&
                      strstr(shoal_last_error(), "64-bit integers") != NULL;
  puts(shoal_last_error());
  const int own_kernels_work = square(context, 64) == SHOAL_SUCCESS && c[0] == 9; /* It would else go to BLAS. */
  shoal_context_destroy(context);
  return !(refused && own_kernels_work);
}
