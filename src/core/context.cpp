#include "shoal/context.hpp"

#include <utility>

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/parallel.hpp"

namespace shoal {
namespace {

int resolve_threads(int threads) {
  detail::require(threads >= 0, "threads is ", threads, ", expected a positive number, or 0 for the default");
  return detail::usable_threads(threads == 0 ? omp_get_max_threads() : threads);
}

}  // namespace

Context Context::cpu(int threads) { return {Kind::cpu, current_device, nullptr, resolve_threads(threads)}; }

Context Context::cuda(CUstream_st* stream, int device) {
  return {Kind::cuda, detail::cuda_backend().open_device(device), stream, 1};
}

Context Context::cuda_offload(int device, int threads, const OffloadOptions& options) {
  return {Kind::cuda_offload, detail::cuda_backend().open_device(device), nullptr, resolve_threads(threads), options};
}

void Context::synchronize() const {
  if (kind_ == Kind::cuda) {
    detail::cuda_backend().synchronize(*this);
  }
}

void Context::wait(CUevent_st* event) const {
  detail::require(event != nullptr, "event is a null pointer");
  detail::cuda_backend().wait(*this, event);
}

void Context::record(CUevent_st* event) const {
  detail::require(event != nullptr, "event is a null pointer");
  if (kind_ == Kind::cuda) {
    detail::cuda_backend().record(*this, event);
  }
}

Workspace::Workspace(const Context& context, std::size_t bytes) : context_(context) {
  if (bytes != 0) {
    memory_ = {detail::memory_backend(context).allocate(context, bytes), bytes};
  }
}

Workspace::Workspace(Workspace&& other) noexcept
    : context_(other.context_), memory_(std::exchange(other.memory_, {})) {}

Workspace& Workspace::operator=(Workspace&& other) noexcept {
  std::swap(context_, other.context_);
  std::swap(memory_, other.memory_);
  return *this;
}

Workspace::~Workspace() {
  // A forked child has no CUDA back end, and GPU memory that it inherits is the parent's to free.
  const detail::Backend* owner =
      context_.kind() == Context::Kind::cuda ? detail::cuda_backend_in_use() : &detail::cpu_backend();
  if (owner != nullptr && !memory_.empty()) {
    owner->release(context_, memory_.data());
  }
}

}  // namespace shoal
