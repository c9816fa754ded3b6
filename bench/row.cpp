#include "row.hpp"

#include <cmath>
#include <fstream>

#include "core/call.hpp"

namespace shoal::bench {
namespace {

/// Calls `f(b)` for members spread over the batch: as many as take about a tenth of a second to judge.
template <class F>
void for_sampled_members(const Problem& problem, F f) {
  const Index side = problem.n + 6;
  const Index step = std::max<Index>(problem.batch * side * side * side / 20'000'000, 1) | 1;
  for (Index b = problem.batch - 1; b >= 0; b -= step) {
    f(b);
  }
}

void make_leads_positive(test::Data& vectors, Index b) {
  for (Index j = 0; j < vectors.cols(); ++j) {
    Index lead = 0;
    for (Index i = 1; i < vectors.rows(); ++i) {
      lead = std::abs(vectors(b, i, j)) > std::abs(vectors(b, lead, j)) ? i : lead;
    }
    const std::complex<double> largest = vectors(b, lead, j);
    for (Index i = 0; i < vectors.rows(); ++i) {
      vectors.set(b, i, j, i == lead ? std::abs(largest) : vectors(b, i, j) * std::conj(largest) / std::abs(largest));
    }
  }
}

test::Job random_job(const Work& work) {
  const test::Size size{work.type, work.batch, work.n};
  switch (work.task) {
    case Task::eigh:
    case Task::one:
      return test::eigh_job(size, true);
    case Task::geigh:
      return test::pencil_job(size, true);
    case Task::eigvals:
      return test::eig_job(size, test::Spectrum::values);
    case Task::eig:
      return test::eig_job(size, test::Spectrum::pairs);
    case Task::inv:
      return test::inv_job(size);
    case Task::chol:
      return test::cholesky_job(size);
    case Task::lauum:
      return test::lauum_job(size);
    case Task::matmul:
      return test::matmul_job(size, work.n, work.n);
    default:
      return test::solve_job(size, 1);
  }
}

}  // namespace

test::Job job_for(const Work& work) {
  test::Job job = random_job(work);
  if (work.matrices.empty()) {
    return job;
  }
  test::Data& a = job.inputs[0];
  std::ifstream file(work.matrices, std::ios::binary);
  const Index bytes = file.read(reinterpret_cast<char*>(a.member(0)), a.count() * a.member_bytes()).gcount();
  if (bytes == 0 || bytes % a.member_bytes() != 0) {
    throw std::invalid_argument(work.matrices + " gave " + std::to_string(bytes) + " bytes, expected matrices of " +
                                std::to_string(a.member_bytes()));
  }
  for (Index b = bytes / a.member_bytes(); b < a.count(); ++b) {
    std::copy_n(a.member(b) - bytes, a.member_bytes(), a.member(b));
  }
  return job;
}

double least_bytes(const test::Job& job) {
  const auto n = static_cast<double>(job.problem.n);
  double bytes = 0;
  for (const auto* all : {&job.inputs, &job.outputs}) {
    for (const test::Data& data : *all) {
      const bool triangle =
          data.type() != ElementType::int32 && (job.problem.operation == Operation::cholesky ||
                                                (detail::is_eigh(job.problem.operation) && all == &job.inputs));
      bytes += static_cast<double>(data.member_bytes()) * (triangle ? (n + 1) / (2 * n) : 1);
    }
  }
  return bytes;
}

Row start_row(const Work& work, const test::Job& job, const test::Run& run, double nanoseconds) {
  const test::Results results = run.results();
  double worst = 0;
  for_sampled_members(job.problem, [&](Index b) {
    const double error = job.error(job, results, b);
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
  });
  return {work, {std::string(run.plan.route()), nanoseconds, worst}, test::first_fault(job, results, 1).empty()};
}

double peer_error(const test::Job& job, test::Results results) {
  results.emplace_back(test::Batch<Status>{job.problem.batch, 1, 1, std::vector(job.problem.batch, Status::ok)});
  double worst = 0;
  for_sampled_members(job.problem, [&](Index b) {
    if (job.problem.operation == Operation::eigh || job.problem.operation == Operation::eig) {
      make_leads_positive(results[1], b);
    } else if (job.problem.operation == Operation::cholesky) {
      results[0].fill(b, [&](Index i, Index j) { return j > i ? test::not_a_number : results[0](b, i, j); });
    }
    const double error = job.error(job, results, b);
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
  });
  return worst;
}

PcaWork::PcaWork(const Work& work, const Context& context)
    : stacks(test::camera_stacks({work.type, work.batch, work.n, work.gpu ? 320 : 512, 512})),
      components(std::max<Index>(work.gpu && work.n <= 32 ? work.n / 2 : work.n / 4, 1)),
      own(PcaPlan(context, stacks.shape()), stacks, {{0, components}}) {}

Row PcaWork::start_row(const Work& work, double nanoseconds, double copy_nanoseconds_per_byte) const {
  const test::PcaResults results = own.results();
  const double error = test::pca_error(stacks, false, results, work.batch - 1);
  const Index bytes = work.n * stacks.frames.member_bytes() + components * results.output.member_bytes();
  return {work,
          {"pca", nanoseconds, error},
          true,
          {},
          static_cast<double>(bytes) * copy_nanoseconds_per_byte / nanoseconds};
}

double PcaWork::peer_error(const void* values, const void* vectors, const void* projection) const {
  const auto fetch = [&](const void* from, Index count, Index rows, Index cols) {
    test::Data data(ElementType::float32, count, rows, cols);
    test::copy_bytes(own.plan.context(), data.member(0), from, count * data.member_bytes());
    return data;
  };
  test::PcaResults results{fetch(projection, components, stacks.frames.rows(), stacks.frames.cols()),
                           fetch(values, 1, components, 1),
                           {ElementType::float32, 1, stacks.depth, components},
                           test::Batch<Status>{1, 1, 1, {Status::ok}}};
  const test::Data columns = fetch(vectors, 1, components, stacks.depth);
  results.vectors.fill(0, [&](Index i, Index j) { return columns(0, j, i); });
  return test::pca_error(stacks.part(stacks.shape().batch - 1), false, results, 0);
}

PeerMatrices::PeerMatrices(const Context& context, const test::Data& model)
    : context_(context),
      member_bytes_(model.member_bytes()),
      memory_(test::allocate(context, model.count() * member_bytes_)),
      operand_(detail::operand_of(matrices(reinterpret_cast<float*>(memory_.get()), model.count(), model.rows(),
                                           model.cols(), Layout::column_major))) {
  operand_.type = model.type();
}

test::Data PeerMatrices::download() const {
  test::Data data(operand_.type, operand_.batch, operand_.rows, operand_.cols);
  const auto by_rows = test::allocate(context_, operand_.batch * member_bytes_);
  detail::Operand target = operand_;
  target.data = by_rows.get();
  target.row_stride = target.cols;
  target.col_stride = 1;
  copy(context_, Input(operand_), Output(target));
  test::copy_bytes(context_, data.member(0), by_rows.get(), operand_.batch * member_bytes_);
  return data;
}

}  // namespace shoal::bench
