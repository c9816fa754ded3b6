// The GPU's routes.
#pragma once

#include <memory>

#include "core/frame_call.hpp"
#include "core/routing.hpp"

namespace shoal::detail::cuda {

bool fits(int device, const Problem& problem, Route route);

/// For data on the GPU.
std::unique_ptr<Solver> make_solver(const Context& context, const Problem& problem, Route route);

/// For data on the host.
std::unique_ptr<Solver> make_offloaded(const Context& context, const Problem& problem, Route route);

/// For a matmul on the host whose members are too large to go whole.
std::unique_ptr<Solver> make_streamed_product(const Context& context, const Problem& problem, Route route);

/// For data that is all on the host: `lauum` and `cholesky`, and `solve_triangular` and `cho_solve`.
void stream_factor(const Context& context, const Problem& problem, const Call& call);
void stream_substitution(const Context& context, const Problem& problem, const Call& call);

std::unique_ptr<FrameSolver> make_offloaded(const Context& context, const FrameShape& shape, bool decompose);

std::unique_ptr<FrameKernels> make_frame_kernels(int device, const FrameShape& shape);

inline bool runs_on_host(const Problem& problem, Route route) {
  return is_eig(problem.operation) && route != Route::cuda_team && route != Route::cuda_block;
}

/// For data on either side.
std::unique_ptr<Solver> make_eig_on_host(const Context& context, const Problem& problem, Route route);

template <algo::Number S>
std::unique_ptr<Solver> make_eig_block(int device, const Problem& problem);

bool fits_eigh_stages(int device, const Problem& problem);
std::unique_ptr<Solver> make_eigh_stages(int device, const Problem& problem);

std::unique_ptr<Solver> make_linear_slabs(int device, const Problem& problem);

std::unique_ptr<Solver> make_stepped_pencil(const Context& context, const Problem& problem, Route route);
std::unique_ptr<Solver> make_cusolver_eigh(const Context& context, const Problem& problem, bool batched);
std::unique_ptr<Solver> make_vendor_linear(const Context& context, const Problem& problem, bool batched);
std::unique_ptr<Solver> make_tiled_triangle(const Context& context, const Problem& problem, Route route);

/// Whether the route goes on to `make_large_eigh`. cuSOLVER's wrong answers could not be repaired at these sizes.
inline bool is_large_eigh(Index n, bool batched) { return !batched && n > 256; }

/// The start of its workspace may be A, and also the eigenvectors, as dense matrices.
std::unique_ptr<Solver> make_large_eigh(const Context& context, const Problem& problem);

/// For the operations from `cholesky` to `solve_triangular`.
std::unique_ptr<Solver> make_large_linear(const Context& context, const Problem& problem);

/// `otherwise` takes the layouts that cuBLAS cannot, and small products in a graph.
std::unique_ptr<Solver> make_cublas_product(const Context& context, const Problem& problem,
                                            std::unique_ptr<Solver> otherwise);

}  // namespace shoal::detail::cuda
