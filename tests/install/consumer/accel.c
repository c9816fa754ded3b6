#include <libaccel.h>
#include <math.h>

enum { n = 100 };

static double a[n * n];
static double values[n];

int main(void) {
  for (int i = 0; i < n * n; ++i) {
    a[i] = i % (n + 1) == 0 ? 2 : 1;
  }
  int err = load_cuda();
  cuda_context_t context = cuda_init(&err);
  cuda_dsyevd(context, n, a, n, values, &err);
  const int solved = err == 0 && fabs(values[0] - 1) < 1e-10 && fabs(values[n - 1] - (n + 1)) < 1e-10;
  cuda_finalize(context, &err);
  return !solved;
}
