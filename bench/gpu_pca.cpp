// pca on the GPU beside a graph of cuBLAS and cuSOLVER: a GemmEx for each Gram matrix, XsyevBatched in float32, and a
// GemmEx for each projection. The peer gets its frames as float32, converted outside the timing.
#include <cublas_v2.h>
#include <cusolverDn.h>

#include "gpu.hpp"

namespace shoal::bench {
namespace {

using test::check;

Timing vendor_graph(const PcaWork& pca, bool half) {
  const Context context = Context::cuda();
  FrameShape shape = pca.stacks.shape();
  shape.type = ElementType::float32;
  const test::Placed frames(
      context, pca.stacks.frames.type() == shape.type ? pca.stacks.frames : test::camera_stacks(shape).frames);
  const auto n = static_cast<int>(shape.depth);
  const auto count = static_cast<int>(pca.components);
  const auto pixels = static_cast<int>(shape.height * shape.width);
  const PeerMatrices values(context, {shape.type, shape.batch, n, 1});
  const PeerMatrices vectors(context, {shape.type, shape.batch, n, n});
  const PeerMatrices projection(context, {shape.type, shape.batch, pixels, count});
  const auto info = test::allocate(context, shape.batch * sizeof(int));

  const auto stream = test::make_stream();
  const auto blas = make_handle(cublasCreate, cublasDestroy);
  const auto solver = make_handle(cusolverDnCreate, cusolverDnDestroy);
  const auto parameters = make_handle(cusolverDnCreateParams, cusolverDnDestroyParams);
  constexpr std::size_t blas_bytes = std::size_t{32} << 20;
  const auto blas_workspace = test::allocate(context, blas_bytes);
  check_vendor(cublasSetStream(blas.get(), stream.get()));
  check_vendor(cublasSetWorkspace(blas.get(), blas_workspace.get(), blas_bytes));
  check_vendor(cusolverDnSetStream(solver.get(), stream.get()));
  const auto eigh = [&](auto routine, auto... rest) {
    check_vendor(routine(solver.get(), parameters.get(), CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n,
                         CUDA_R_32F, vectors.member(0), n, CUDA_R_32F, values.member(0), CUDA_R_32F, rest...,
                         shape.batch));
  };
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  eigh(cusolverDnXsyevBatched_bufferSize, &device_bytes, &host_bytes);
  const auto workspace = test::allocate(context, device_bytes);
  std::vector<std::byte> host_workspace(host_bytes);

  const auto multiply = [&](cublasOperation_t transform, int rows, int cols, int inner, const void* x,
                            const void* right, void* product) {
    const float one = 1;
    const float zero = 0;
    check_vendor(cublasGemmEx(blas.get(), transform, CUBLAS_OP_N, rows, cols, inner, &one, x, CUDA_R_32F, pixels, right,
                              CUDA_R_32F, inner, &zero, product, CUDA_R_32F, rows,
                              half ? CUBLAS_COMPUTE_32F_FAST_16F : CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  };
  const auto stack = [&](Index b) { return frames.matrices<float>().data + b * n * pixels; };
  const auto enqueue = [&] {
    for (Index b = 0; b < shape.batch; ++b) {
      multiply(CUBLAS_OP_T, n, n, pixels, stack(b), stack(b), vectors.member(b));
    }
    eigh(cusolverDnXsyevBatched, workspace.get(), device_bytes, host_workspace.data(), host_bytes,
         reinterpret_cast<int*>(info.get()));
    for (Index b = 0; b < shape.batch; ++b) {
      multiply(CUBLAS_OP_N, pixels, count, n, stack(b), vectors.member(b), projection.member(b));
    }
  };
  enqueue();
  check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal));
  enqueue();
  cudaGraph_t graph = nullptr;
  check(cudaStreamEndCapture(stream.get(), &graph));
  check(cudaStreamSynchronize(stream.get()));
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph, 0));
  const double time = gpu_nanoseconds(shape.batch, [] {}, [&] { check(cudaGraphLaunch(executable, nullptr)); });
  check(cudaGraphExecDestroy(executable));
  check(cudaGraphDestroy(graph));
  const Index last = shape.batch - 1;
  return {half ? "graph, f16" : "graph, f32", time,
          pca.peer_error(values.member(last), vectors.member(last), projection.member(last))};
}

}  // namespace

Row run_pca_on_gpu(const Work& work) {
  const PcaWork pca(work, Context::cuda());
  Row row = pca.start_row(work, gpu_nanoseconds(work.batch, [] {}, [&] { pca.own.start(); }), copy_nanoseconds());
  row.peers = {vendor_graph(pca, work.n <= 32)};
  return row;
}

}  // namespace shoal::bench
