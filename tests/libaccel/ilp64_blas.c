/* Stands for a program's own BLAS and LAPACK with 64-bit integers under the usual names. Two harmless routines work,
 * and the others abort: some that Shoal calls, and some that its LAPACK calls in turn. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(readability-identifier-naming) */
void ilaver_(int64_t* major, int64_t* minor, int64_t* patch) { *major = *minor = *patch = 3; }

void dscal_(const int64_t* n, const double* alpha, double* x, const int64_t* step) {
  for (int64_t i = 0; i < *n; ++i) {
    x[i * *step] *= *alpha;
  }
}

#define TRAP(name)                                              \
  void name(void) {                                             \
    fputs("the program's " #name " captured a call\n", stderr); \
    abort();                                                    \
  }
#define TRAPS(name) TRAP(s##name##_) TRAP(d##name##_)

/* clang-format off */
TRAPS(gemm) TRAPS(trsm) TRAPS(syevd) TRAPS(sygst) TRAPS(potrf) TRAPS(getrf) TRAPS(sytrd) TRAPS(symv) TRAPS(syr2k)
    /* clang-format on */
    /* NOLINTEND(readability-identifier-naming) */
