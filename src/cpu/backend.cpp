#include "core/backend.hpp"

#include <new>

#include "core/fail.hpp"
#include "cpu/eigh.hpp"
#include "cpu/kernels.hpp"
#include "cpu/lapack.hpp"

namespace shoal::detail {
namespace {

class CpuBackend final : public Backend {
 public:
  [[nodiscard]] std::byte* allocate(const Context& /*context*/, std::size_t bytes) const override {
    auto* const memory = new (std::nothrow) std::byte[bytes];
    if (memory == nullptr) {
      fail(ErrorCode::out_of_memory, "out of host memory: ", bytes, " bytes of workspace are needed");
    }
    return memory;
  }

  void release(const Context& /*context*/, std::byte* memory) const noexcept override { delete[] memory; }

  void mark_ok(const Context& /*context*/, StatusView status) const override {
    for (Index b = 0; b < status.batch; ++b) {
      status(b) = Status::ok;
    }
  }

  void describe(SystemInfo& info) const override {
    info.instruction_set = name_of(instruction_set());
    info.threads = Context::cpu().threads();
    info.lapack = lapack::describe();
  }

  [[nodiscard]] std::unique_ptr<EighSolver> eigh(const Context& context, const EighProblem& problem,
                                                 Route route) const override {
    if (route == Route::cpu_lane_fixed || route == Route::cpu_lane) {
      return make_lane_eigh(problem, route == Route::cpu_lane_fixed, context.threads());
    }
    return make_lapack_eigh(problem, route == Route::lapack_threaded, context.threads());
  }
};

}  // namespace

const Backend& cpu_backend() {
  static const CpuBackend backend;
  return backend;
}

}  // namespace shoal::detail
