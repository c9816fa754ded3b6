#include "core/backend.hpp"

#include <atomic>
#include <string>

#include "core/fail.hpp"
#include "core/platform.hpp"

namespace shoal::detail {
namespace {

struct Plugin {
  const CudaBackend* backend = nullptr;
  std::string failure;
  int fork_depth = 0;
};

Plugin load_plugin() {
  Plugin plugin{.backend = nullptr, .failure = {}, .fork_depth = fork_depth()};
  if (!SHOAL_HAS_CUDA) {
    plugin.failure = "this Shoal was built without CUDA";
  } else if (void* entry = load_plugin_symbol("shoal_cuda", cuda_entry_point, plugin.failure)) {
    plugin.backend = reinterpret_cast<CudaEntryPoint*>(entry)(version());
    plugin.failure = "the CUDA back end belongs to another version of Shoal";
  } else {
    plugin.failure = "the CUDA back end did not load: " + plugin.failure +
                     "; it needs cuBLAS and cuSOLVER, from a toolkit on LD_LIBRARY_PATH or from pip's shoal[cuda]";
  }
  return plugin;
}

std::atomic<const Plugin*> loaded_plugin = nullptr;

}  // namespace

const CudaBackend& cuda_backend() {
  static const Plugin plugin = load_plugin();
  if (plugin.backend == nullptr) {
    fail(ErrorCode::unavailable, "no GPU can be used: ", plugin.failure);
  }
  if (plugin.fork_depth != fork_depth()) {
    fail(ErrorCode::unavailable, "no GPU can be used: this process was forked after its parent had started CUDA; ",
         "start it with spawn or exec instead, or fork first");
  }
  loaded_plugin = &plugin;
  return *plugin.backend;
}

const CudaBackend* cuda_backend_in_use() {
  const Plugin* plugin = loaded_plugin;
  return plugin != nullptr && plugin->fork_depth == fork_depth() ? plugin->backend : nullptr;
}

std::shared_ptr<void> pinned_memory(const Context& context, std::size_t bytes) {
  return cuda_backend().pinned(context, bytes);
}

const Backend& compute_backend(const Context& context) {
  return context.kind() == Context::Kind::cpu ? cpu_backend() : cuda_backend();
}

const Backend& memory_backend(const Context& context) {
  return context.kind() == Context::Kind::cuda ? cuda_backend() : cpu_backend();
}

}  // namespace shoal::detail
