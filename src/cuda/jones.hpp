// Jones chains and predictions on the GPU.
#pragma once

#include <cuda_runtime_api.h>

#include "core/jones_call.hpp"
#include "shoal/context.hpp"

namespace shoal::detail::cuda {

cudaError_t launch_chain(const ChainCall& call, cudaStream_t stream);

/// For the blocks' parts of chi squared.
std::size_t predict_scratch_bytes(const PredictCall& call);
cudaError_t launch_predict(const PredictCall& call, std::byte* scratch, cudaStream_t stream);

/// For arrays on the host.
void offload_chain(const Context& context, const ChainCall& call);
void offload_predict(const Context& context, const PredictCall& call);

}  // namespace shoal::detail::cuda
