// Householder reduction of one large Hermitian matrix to a real tridiagonal T = Q^H A Q, and the way back.
#pragma once

#include "cuda/device_block.hpp"
#include "cuda/runtime.hpp"

namespace shoal::detail::cuda {

/// Q = H_0 ... H_(n-2), where H_j = I - weights[j] u u^H. In row j + 1, u has heads[j], and below that column j of
/// `tails`. All of it is on the GPU.
struct Reflectors {
  DeviceBlock tails;  ///< By columns, with no gaps.
  void* heads;
  void* weights;
};

std::size_t tridiagonalize_workspace(ElementType type, Index n);

/// A is the lower triangle of `q.tails`, scaled to size one (scaling.hpp). `device` is current.
void tridiagonalize(int device, const Reflectors& q, void* diagonal, void* couplings, std::byte* workspace,
                    cudaStream_t stream);

std::size_t apply_reflectors_workspace(ElementType type, Index n);

/// X <- Q X, for a square X by columns.
void apply_reflectors(int device, const Reflectors& q, const DeviceBlock& x, std::byte* workspace, cudaStream_t stream);

}  // namespace shoal::detail::cuda
