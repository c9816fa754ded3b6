// The nonsymmetric eigenproblem for matrices beyond shared memory. No vendor has a batched routine, and cuSOLVER's
// iterates on the host itself. So the members go to the host in chunks, and the call waits for the stream.
#include <algorithm>
#include <vector>

#include "core/host_eig.hpp"
#include "cuda/chunk_layout.hpp"
#include "cuda/cusolver.hpp"
#include "cuda/lease.hpp"
#include "cuda/solvers.hpp"
#include "cuda/staging.hpp"
#include "cuda/tile_mover.hpp"

namespace shoal::detail::cuda {
namespace {

/// On a stream of its own, with memory that lasts for one matrix.
GeevDriver cusolver_driver(const Context& context, const Problem& problem) {
  return [context, problem](void* matrix, void* values, void* vectors) {
    const int device = context.device();
    const DeviceScope scope(device);
    const Stream stream = make_stream();
    const Lease<Cusolver> cusolver(device);
    const GeevProblem geev{problem.type, problem.n, vectors != nullptr};
    const VendorWorkspace sizes = cusolver->geev_workspace(geev);
    const std::size_t square = problem.n * problem.n * size_of(problem.type);
    const std::size_t list = problem.n * size_of(complex_type(problem.type));
    const AlignedParts<5> parts({square, list, geev.vectors ? square : 0, sizeof(int), sizes.device_bytes});
    if (parts.bytes() > available_bytes(context)) {
      refuse_memory(context, parts.bytes(), describe(problem));
    }
    const Workspace memory(Context::cuda(stream.get(), device), parts.bytes());
    const auto part = [&](int index) { return parts.at<std::byte>(std::span<std::byte>(memory).data(), index); };

    transfer(part(0), matrix, square, stream.get());
    cusolver->geev(geev, part(0), part(1), part(2), reinterpret_cast<int*>(part(3)), part(4), sizes, stream.get());
    int info = 0;
    transfer(&info, part(3), sizeof(info), stream.get());
    transfer(values, part(1), list, stream.get());
    if (geev.vectors) {
      transfer(vectors, part(2), square, stream.get());
    }
    return info == 0;
  };
}

class EigOnHost final : public Solver {
 public:
  EigOnHost(const Context& context, Problem problem, Route route)
      : device_(context.device()), has_device_data_(context.kind() == Context::Kind::cuda) {
    const int threads = has_device_data_ ? Context::cpu().threads() : context.threads();
    if (has_device_data_) {
      require_no_capture(context.stream());
      // Enough members that few threads wait at the end of a chunk.
      const Index most = std::max<Index>(workspace_limit / 4 / member_bytes(problem), 1);
      problem.batch = chunk_size_ = even_share(problem.batch, most);
      chunk_bytes_ = chunk_size_ * member_bytes(problem) + 16 * workspace_alignment;
    }
    on_host_ = make_host_eig(problem, route != Route::lapack, threads,
                             route == Route::cusolver ? cusolver_driver(context, problem) : GeevDriver{});
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return chunk_bytes_; }

  void run(const Call& call, std::byte* workspace, cudaStream_t stream) const override {
    const Workspace memory(Context::cpu(), chunk_bytes_ + on_host_->workspace_bytes() + 2 * workspace_alignment);
    std::byte* const mirror = aligned(std::span<std::byte>(memory).data());
    std::byte* const scratch = mirror + aligned_size(chunk_bytes_);
    if (!has_device_data_) {
      on_host_->run(call, scratch, nullptr);
      return;
    }
    const DeviceScope scope(device_);
    require_no_capture(stream);
    const Index batch = std::get<EigCall>(call).a.batch;
    const ChunkLayout layout(call, batch, std::min(chunk_size_, batch));
    for (Index begin = 0; begin < batch; begin += chunk_size_) {
      const Chunk chunk{begin, std::min(chunk_size_, batch - begin), workspace};
      layout.stage(call, chunk, [&](const Operand& original, const Operand& staged) {
        if (original.read) {
          copy_on_device(original, staged, stream);
        }
      });
      transfer(mirror, workspace, layout.inputs_end(), stream);
      on_host_->run(layout.stage(call, {chunk.begin, chunk.count, mirror}), scratch, nullptr);
      transfer(workspace + layout.outputs_begin(), mirror + layout.outputs_begin(),
               layout.outputs_end() - layout.outputs_begin(), stream);
      layout.stage(call, chunk, [&](const Operand& original, const Operand& staged) {
        if (original.written) {
          copy_on_device(staged, original, stream);
        }
      });
    }
  }

 private:
  int device_;
  bool has_device_data_;
  Index chunk_size_ = 0;
  std::size_t chunk_bytes_ = 0;
  std::unique_ptr<Solver> on_host_;
};

}  // namespace

std::unique_ptr<Solver> make_eig_on_host(const Context& context, const Problem& problem, Route route) {
  return std::make_unique<EigOnHost>(context, problem, route);
}

}  // namespace shoal::detail::cuda
