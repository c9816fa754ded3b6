#include <math.h>
#include <shoal/shoal.h>

enum { n = 100 };

static double a[n * n];
static double values[n];

int main(void) {
  for (int i = 0; i < n * n; ++i) {
    a[i] = i % (n + 1) == 0 ? 2 : 1;
  }
  const shoal_view matrix = shoal_row_major(a, SHOAL_FLOAT64, 1, n, n);
  const shoal_view result = shoal_vectors(values, SHOAL_FLOAT64, 1, n);
  shoal_context* context = NULL;
  shoal_context_cpu(0, &context);
  const shoal_error error = shoal_eigvalsh(context, &matrix, &result, NULL, NULL);
  shoal_context_destroy(context);
  return !(error == SHOAL_SUCCESS && fabs(values[0] - 1) < 1e-10 && fabs(values[n - 1] - (n + 1)) < 1e-10);
}
