// BLAS and LAPACK as the peer of the benchmark and the sweep.
#pragma once

#include <complex>
#include <vector>

#include "shoal/types.hpp"

namespace shoal::bench {

void set_blas_threads(int threads);

/// For one thread, with workspace made once. Matrices have n rows and lie by columns, and triangles are the lower ones.
class Lapack {
 public:
  Lapack(ElementType type, int n);

  void evd(void* a, void* w, bool vectors);
  void ev(void* a, void* w, bool vectors);
  void gvd(void* a, void* b, void* w);
  /// With vectors unless `v` is null.
  void geev(void* a, void* w, void* v);

  void gesv(void* a, void* b, int columns);
  void getrf(void* a);
  void getrs(void* lu, const int* pivots, void* b, int columns);
  /// After `getrf`.
  void getri(void* lu);

  void potrf(void* a);
  void potrs(void* l, void* b, int columns);
  void potri(void* l);
  void lauum(void* l);
  /// `trsv` for one column.
  void trsm(void* l, void* b, int columns) const;

  /// C = A B, where A has n columns.
  void gemm(int rows, int columns, const void* a, const void* b, void* c) const;
  /// G = X^T X in float32, where X has n columns.
  void ssyrk(int rows, const void* x, void* g) const;

 private:
  template <class Routine>
  Routine* pick(Routine* s, Routine* d, Routine* c, Routine* z) const;
  [[nodiscard]] const void* one() const;

  ElementType type_;
  bool single_;
  int n_;
  int size_;
  int info_ = 0;
  std::vector<std::complex<double>> work_;
  std::vector<double> reals_;
  std::vector<int> integers_;
};

}  // namespace shoal::bench
