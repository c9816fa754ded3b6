// Timing on the GPU, and its peers. Their handles, workspace and pointer tables are made outside the timing, and so are
// the column-major copies of the input that they overwrite.
#pragma once

#include <functional>
#include <source_location>

#include "row.hpp"
#include "support/cuda.hpp"

namespace shoal::bench {

/// The median time of `run` for each member, by events on the default stream. `prepare` comes before each run.
double gpu_nanoseconds(Index batch, const std::function<void()>& prepare, const std::function<void()>& run);

/// The median time of `run` by the host's clock, until the GPU is idle.
double wall_nanoseconds(const std::function<void()>& prepare, const std::function<void()>& run);

/// Of a copy within the GPU, for each byte that is read or written.
double copy_nanoseconds();

/// `own` has the job's inputs on the GPU.
std::vector<Timing> eigh_peers(const test::Job& job, const test::Run& own);
Timing linear_peer(const test::Job& job, const test::Run& own);

Row run_large_cholesky(const Work& work);
Row run_large_lauum(const Work& work);
Row run_out_of_core(const Work& work);

/// For cuBLAS's and cuSOLVER's statuses.
template <class Code>
void check_vendor(Code status, std::source_location where = std::source_location::current()) {
  if (status != 0) {
    throw std::runtime_error("a peer failed with status " + std::to_string(status) + " in " + where.function_name());
  }
}

template <class Handle, class Code>
std::shared_ptr<Handle> make_handle(Code (*create)(Handle**), Code (*destroy)(Handle*)) {
  Handle* handle = nullptr;
  check_vendor(create(&handle));
  return {handle, destroy};
}

}  // namespace shoal::bench
