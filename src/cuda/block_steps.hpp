// Passes over one large matrix, each by the whole GPU. They enqueue their work on the current device, or throw.
#pragma once

#include <cuda_runtime_api.h>

#include "core/call.hpp"

namespace shoal::detail::cuda {

struct CopyOptions {
  bool conjugate = false;
  bool real_diagonal = false;    ///< Whether to drop the imaginary parts on the diagonal.
  bool zero_rest = false;        ///< Whether the target gets zeros outside the source's region. Else it keeps its bits.
  int* nonfinite = nullptr;      ///< On the GPU. Becomes one if an entry that is copied is not finite.
  const int* only_if = nullptr;  ///< On the GPU. Nothing is done if it is zero.
};

/// Copies the region of the first member of `from`, between any two layouts. `to` may be the very same view, or absent.
void copy_matrix(const Operand& from, const Operand& to, const CopyOptions& options, cudaStream_t stream);

/// The diagonal of the square members, as vectors.
inline Operand diagonal_of(Operand x) {
  x.row_stride += x.col_stride;
  x.cols = 1;
  x.region = {};
  return x;
}

/// Sets `*failed` to one if the first member of a vector has an entry that is zero or not finite.
void check_pivots(const Operand& pivots, int* failed, cudaStream_t stream);

/// On the GPU. Starts as zeros.
struct Verdict {
  int nonfinite;
  int failed;
};

/// `finish_member` for the first member.
void finish_matrix(const LinearCall& call, const Verdict* verdict, cudaStream_t stream);

}  // namespace shoal::detail::cuda
