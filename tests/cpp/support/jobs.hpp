// Jobs on seeded random matrices, for every operation and option. What an operation must not read is NaN.
#pragma once

#include "shoal/shoal.hpp"
#include "support/job.hpp"

namespace shoal::test {

struct Size {
  ElementType type;
  Index count;
  Index n;
  unsigned seed = 1;
};

Job eigh_job(const Size& size, bool vectors);

/// The inputs are A and B.
Job pencil_job(const Size& size, bool vectors, const GeneralizedOptions& options = {});

/// What is wanted of a nonsymmetric problem. `real` discards imaginary parts, and `only_real` forbids them.
enum class Spectrum { pairs, values, split, real, only_real, abscissa };

Job eig_job(const Size& size, Spectrum wanted, bool balance = true);

enum class Coefficients { none, common, each };
enum class Diagonal { own, unit, given };

/// In all of these the first input is the matrix, and B follows it.
Job solve_job(const Size& size, Index columns, Coefficients coefficients = Coefficients::none);
Job lu_factor_job(const Size& size);
Job lu_solve_job(const Size& size, Index columns);
Job inv_job(const Size& size);
Job det_job(const Size& size, bool logarithm);
Job cholesky_job(const Size& size, const CholeskyOptions& options = {});
Job cho_solve_job(const Size& size, Index columns, Triangle triangle);
Job triangular_job(const Size& size, Index columns, Triangle triangle, Transform transform, Diagonal diagonal);
Job lauum_job(const Size& size, const LauumOptions& options = {});
Job cho_inverse_job(const Size& size, Triangle triangle);

/// The result has n rows.
Job matmul_job(const Size& size, Index columns, Index inner, const MatmulOptions& options = {});
Job copy_job(const Size& size, Index columns);

struct JobKind {
  std::string name;
  Operation operation;
  std::function<Job(const Size&)> make;
};

/// Every operation with each kind of option. The first for each operation is its plainest.
const std::vector<JobKind>& job_kinds();

/// Real and imaginary parts uniform in (-1, 1).
Data random_data(const Size& size, Index rows, Index cols, unsigned stream);

}  // namespace shoal::test
