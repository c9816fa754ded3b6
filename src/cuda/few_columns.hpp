// Substitution with a large triangle and a few right-hand sides, in one launch that reads the triangle once.
#pragma once

#include "cuda/cublas.hpp"

namespace shoal::detail::cuda {

/// Beyond this many columns, products by cuBLAS are faster.
inline constexpr Index few_columns_limit = 48;

std::size_t few_columns_workspace(ElementType type, Index n, Index columns);

/// X <- A^-1 X. The first member of `diagonal`, if that is present, takes the place of A's own, which is then not read.
/// Whatever is not finite off the diagonal reaches X.
void substitute_few_columns(const TriangularBlock& a, const Operand& diagonal, const DeviceBlock& x, int shared_limit,
                            std::byte* workspace, cudaStream_t stream);

}  // namespace shoal::detail::cuda
