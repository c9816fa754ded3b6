// The steps around cuBLAS and cuSOLVER that give a LinearCall the same contract as on Shoal's own kernels.
#pragma once

#include <cuda_runtime_api.h>

#include "core/call.hpp"

namespace shoal::detail::cuda {

/// Starts as zeros.
struct DenseNote {
  unsigned long long largest;  ///< The bits of the largest bulk of one entry, as a double. They order like integers.
  int nonfinite;
  int failed;
};

/// Column-major members with no gaps, as the vendor takes them.
template <algo::Number S>
struct DenseBatch {
  S* matrices;
  S* columns;
  S** matrix_table;
  S** column_table;
  void* pivots;  ///< The vendor's: `int` if `batched`, else `Index`.
  int* order;    ///< The row of B that each row of P B is.
  int* info;
  DenseNote* notes;
  int room;  ///< Columns for each member.
  bool batched;
};

enum class DenseStep {
  import_matrix,   ///< Completes and screens A.
  make_safe,       ///< Scales it, or puts the identity in its place if it is not finite.
  refactor,        ///< After getrfBatched, for the complex members that it may have got wrong.
  inspect,         ///< After factoring: checks the diagonal, and deals with pivots and determinants.
  import_columns,  ///< Those from `first` on.
  export_result,   ///< The same columns, or the factors.
  finish,
};

template <algo::Number S>
cudaError_t launch_dense_step(DenseStep step, const LinearCall& call, const DenseBatch<S>& batch, Index first,
                              cudaStream_t stream);

}  // namespace shoal::detail::cuda
