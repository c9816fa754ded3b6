// One line of the benchmark: Shoal and its peers on the same data.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "support/jobs.hpp"
#include "support/judge.hpp"
#include "support/stacks.hpp"

namespace shoal::bench {

/// The first word of an id.
enum class Task {
  eigh,
  solve,
  inv,
  chol,
  matmul,
  fields,
  geigh,
  eigvals,
  eig,
  one,
  pca,
  lauum,
  host_gemm,
  host_sygvd,
  host_lauum,
  host_chol,
  potrf,
  potrf_upper
};

struct Work {
  std::string id;
  bool gpu;
  Task task;
  ElementType type;
  Index n;
  Index batch;
  double bar;  ///< The least speed-up that is acceptable; 0 if none is set.
  double goal;
  std::string route;
  std::string matrices;  ///< A file that takes the place of the random A, or empty.

  [[nodiscard]] bool is_nonsymmetric() const { return task == Task::eigvals || task == Task::eig; }
  [[nodiscard]] bool is_offloaded() const { return id.starts_with("host-"); }
};

struct Timing {
  std::string name;
  double nanoseconds;  ///< For one member.
  double error;        ///< The worst among the members that were judged.
};

struct Row {
  Work work;
  Timing shoal;
  bool faultless;  ///< Whether Shoal's statuses, and the few members that are judged in full, are right.
  std::vector<Timing> peers = {};
  double share_of_copy = 0;  ///< The time to copy the least bytes that the work moves, over Shoal's.

  [[nodiscard]] const Timing& fastest_peer() const {
    return *std::ranges::min_element(peers, {}, &Timing::nanoseconds);
  }
  [[nodiscard]] double speedup() const { return fastest_peer().nanoseconds / shoal.nanoseconds; }

  /// Balancing can raise the residuals of a user's badly scaled matrices, for LAPACK too, which then sets the limit.
  [[nodiscard]] bool correct() const {
    const double peer = fastest_peer().error;
    const bool held_to_peer = work.task == Task::eig && !work.matrices.empty() && std::isfinite(peer);
    return faultless && (shoal.error <= test::error_limit || (held_to_peer && shoal.error <= peer));
  }
};

Row run_on_cpu(const Work& work, int threads);
Row run_on_gpu(const Work& work);
Row run_pca_on_cpu(const Work& work, int threads);
Row run_pca_on_gpu(const Work& work);
Row run_offloaded(const Work& work);

/// Stacks of n frames from the camera of Doppler holography, and a band of the weakest components.
struct PcaWork {
  PcaWork(const Work& work, const Context& context);

  /// A row with Shoal's part filled in. Its least bytes are one reading of the frames, and the projection.
  [[nodiscard]] Row start_row(const Work& work, double nanoseconds, double copy_nanoseconds_per_byte) const;

  /// Judges the last stack from a peer: its eigenvalues, column-major eigenvectors and projection, all in float32.
  [[nodiscard]] double peer_error(const void* values, const void* vectors, const void* projection) const;

  test::Stacks stacks;
  Index components;
  test::PcaRun own;
};

test::Job job_for(const Work& work);

/// What must be read and written for one member.
double least_bytes(const test::Job& job);

/// A row with Shoal's part filled in, from the answers of the run that was timed.
Row start_row(const Work& work, const test::Job& job, const test::Run& run, double nanoseconds);

/// Judges a peer's outputs, without a status, and by none of Shoal's conventions of signs and unused triangles.
double peer_error(const test::Job& job, test::Results results);

inline double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

/// Gapless column-major memory, as the peers take it, in the shape of `model`.
class PeerMatrices {
 public:
  PeerMatrices(const Context& context, const test::Data& model);

  void restore(const test::Placed& from) const { copy(context_, from.view(), Output(operand_)); }
  [[nodiscard]] test::Data download() const;

  [[nodiscard]] std::byte* member(Index b) const { return memory_.get() + b * member_bytes_; }

 private:
  Context context_;
  Index member_bytes_;
  std::shared_ptr<std::byte> memory_;
  detail::Operand operand_;
};

}  // namespace shoal::bench
