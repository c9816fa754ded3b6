// The BLAS and LAPACK routines that Shoal calls, and control of their threads.
#pragma once

#include <string>

#include "shoal/algo/number.hpp"

namespace shoal::detail::lapack {

/// Column-major, with this many elements from one column to the next.
template <class S>
struct Matrix {
  S* data;
  int pitch;
};

/// The three work arrays of ?syevd and ?heevd. With every size -1, the routine writes the sizes it wants into them.
template <algo::Number S>
struct HeevdWork {
  S* numbers;
  int number_count;
  algo::LaneOf<S>* reals;  ///< Used only for complex matrices.
  int real_count;
  int* integers;
  int integer_count;
};

/// Divide and conquer on the lower triangle of `a`. Returns LAPACK's `info`.
template <algo::Number S>
int heevd(bool vectors, int n, Matrix<S> a, algo::LaneOf<S>* values, const HeevdWork<S>& work);

/// The reduction with which `heevd` starts.
template <algo::Number S>
void hetrd(int n, Matrix<S> a, algo::LaneOf<S>* diagonal, algo::LaneOf<S>* couplings, S* weights,
           const HeevdWork<S>& work);

/// Replaces the diagonal by the eigenvalues, and returns LAPACK's `info`. `work` has 2 n entries.
template <std::floating_point R>
int tridiagonal_values(int n, R* values, const R* couplings, double* work);

/// What `heevd` does after that for vectors, for n > 1. `values` starts as the diagonal, and the couplings are
/// destroyed.
template <algo::Number S>
int finish_heevd(int n, Matrix<S> a, algo::LaneOf<S>* values, algo::LaneOf<S>* couplings, const S* weights,
                 const HeevdWork<S>& work);

/// The size to allocate for a work array, which LAPACK reports as a floating-point number, perhaps rounded down.
int count_from(double size);

/// The work arrays of ?geevx: `geev_work_count` numbers, and 6 n reals.
template <algo::Number S>
struct GeevWork {
  S* numbers;
  int number_count;
  algo::LaneOf<S>* reals;
};

template <algo::Number S>
int geev_work_count(bool vectors, int n);

/// Without balancing, in the formats of a GeevDriver, but that `vectors` has the pitch of `a`. Returns LAPACK's `info`.
template <algo::Number S>
int geev(int n, Matrix<S> a, algo::LaneOf<S>* values, S* vectors, const GeevWork<S>& work);

/// Pivots count from zero. Elimination goes on past a zero pivot.
template <algo::Number S>
void getrf(int n, Matrix<S> a, int* pivots);

/// In the lower triangle. Returns LAPACK's `info`.
template <algo::Number S>
int potrf(int n, Matrix<S> a);

/// Inverts a triangle. Returns LAPACK's `info`.
template <algo::Number S>
int trtri(bool lower, int n, Matrix<S> a);

/// L^H L or U U^H over a triangle with a real diagonal.
template <algo::Number S>
void lauum(bool lower, int n, Matrix<S> a);

/// a <- L^-1 A L^-H, in the lower triangles.
template <algo::Number S>
void hegst(int n, Matrix<S> a, Matrix<S> l);

/// x <- A^-1 x or A^-H x, for a triangle of `a`.
template <algo::Number S>
void trsm(bool lower, bool unit, int n, int columns, Matrix<S> a, Matrix<S> x, bool adjoint = false);

/// `transform_a` and `transform_b` are 'N', 'T' or 'C'.
template <algo::Number S>
void gemm(char transform_a, char transform_b, int rows, int cols, int inner, S alpha, Matrix<S> a, Matrix<S> b, S beta,
          Matrix<S> c);

/// While any of these exists, OpenBLAS and MKL run each call on the calling thread alone. Their setting is the
/// process's, and is restored when the last one goes.
class SingleThreaded {
 public:
  SingleThreaded();
  SingleThreaded(const SingleThreaded&) = delete;
  SingleThreaded& operator=(const SingleThreaded&) = delete;
  ~SingleThreaded();
};

std::string describe();

}  // namespace shoal::detail::lapack
