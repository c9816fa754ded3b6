#include "support/targets.hpp"

#include <cmath>
#include <cstdlib>

#include "core/call.hpp"
#include "core/routing.hpp"
#include "support/emulated_gpu.hpp"

namespace shoal::test {

Work work_of(Operation operation) {
  if (detail::is_product(operation)) {
    return operation == Operation::matmul ? Work::matmul : Work::copy;
  }
  if (detail::is_triangle_product(operation)) {
    return operation == Operation::lauum ? Work::lauum : Work::cho_inverse;
  }
  if (detail::is_eig(operation)) {
    return Work::eig;
  }
  return detail::is_eigh(operation) ? Work::eigh : Work::linear;
}

std::vector<Target> context_targets() {
  return {{"Cpu", Context::Kind::cpu}, {"Gpu", Context::Kind::cuda}, {"GpuOffload", Context::Kind::cuda_offload}};
}

std::vector<Target> route_targets(const std::function<bool(const Target&)>& wanted) {
  using enum Context::Kind;
  using enum Operation;
  const std::vector<Index> lanes{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12};
  const std::vector<Index> tiles{1, 2, 3, 4, 8, 15, 16, 18, 32, 33, 70};
  std::vector<Target> targets{
      {"CpuLaneFixedEigh", cpu, Work::eigh, "cpu-lane-fixed", {1, 2, 3, 4}},
      {"CpuLaneEigh", cpu, Work::eigh, "cpu-lane", {1, 2, 5, 8, 15, 32, 37}},
      {"CpuLapackEigh", cpu, Work::eigh, "lapack", {1, 2, 3, 16, 33}},
      {"CpuLapackThreadedEigh", cpu, Work::eigh, "lapack-threaded", {1, 34}},
      {"GpuLaneEigh", cuda, Work::eigh, "cuda-lane", {1, 2, 3, 4, 5, 6, 7, 8}},
      {"GpuTeamEigh",
       cuda,
       Work::eigh,
       "cuda-team",
       {1, 2, 8, 9, 12, 13, 16, 17, 18, 19, 20, 21, 24, 25, 32, 33, 40, 41, 48}},
      {"GpuBlockEigh", cuda, Work::eigh, "cuda-block", {1, 2, 3, 9, 17, 31, 32, 33, 40, 41, 48, 49, 64}},
      {"GpuStagesEigh", cuda, Work::eigh, "cuda-stages", {1, 2, 3, 33, 65, 100, 129}},
      {"GpuCusolverBatchedEigh", cuda, Work::eigh, "cusolver-batched", {1, 3, 33, 40, 64, 65}},
      {"GpuCusolverEigh", cuda, Work::eigh, "cusolver", {1, 33}},
      {"GpuOffloadLaneEigh", cuda_offload, Work::eigh, "cuda-lane", {1, 3}},
      {"GpuOffloadTeamEigh", cuda_offload, Work::eigh, "cuda-team", {13}},
      {"GpuOffloadBlockEigh", cuda_offload, Work::eigh, "cuda-block", {35}},
      {"GpuOffloadStagesEigh", cuda_offload, Work::eigh, "cuda-stages", {67}},
      {"GpuOffloadCusolverBatchedEigh", cuda_offload, Work::eigh, "cusolver-batched", {33}},
      {"GpuOffloadCusolverEigh", cuda_offload, Work::eigh, "cusolver", {5}},
      {"EmulatedBlockEigh", cpu, Work::eigh, "cuda-block", {1, 2, 7, 33, 41, 49}},

      {"CpuLaneEig", cpu, Work::eig, "cpu-lane", {1, 2, 3, 4, 7, 10, 16, 21, 40}},
      {"CpuRowsEig", cpu, Work::eig, "cpu-rows", {1, 2, 3, 5, 15, 16, 17, 31, 44, 83}},
      {"CpuLapackEig", cpu, Work::eig, "lapack", {1, 2, 5, 18}},
      {"CpuLapackThreadedEig", cpu, Work::eig, "lapack-threaded", {1, 9}},
      {"GpuTeamEig", cuda, Work::eig, "cuda-team", {1, 2, 3, 4, 7, 10, 13, 16, 22, 33, 54, 80}},
      {"GpuBlockEig", cuda, Work::eig, "cuda-block", {1, 2, 5, 33, 70, 131}},
      {"GpuLapackEig", cuda, Work::eig, "lapack", {1, 12}},
      {"GpuCusolverEig", cuda, Work::eig, "cusolver", {1, 9}},
      {"GpuOffloadTeamEig", cuda_offload, Work::eig, "cuda-team", {1, 10}},
      {"GpuOffloadBlockEig", cuda_offload, Work::eig, "cuda-block", {9}},
      {"GpuOffloadLapackEig", cuda_offload, Work::eig, "lapack", {4}},
      {"GpuOffloadCusolverEig", cuda_offload, Work::eig, "cusolver", {4}},
      {"EmulatedTeamEig", cpu, Work::eig, "cuda-team", {1, 2, 3, 6, 10, 17}},
      {"EmulatedBlockEig", cpu, Work::eig, "cuda-block", {1, 9}},

      {"CpuLaneFixedLinear", cpu, Work::linear, "cpu-lane-fixed", {1, 2, 3, 4, 5, 6, 7, 8}},
      {"CpuLaneLinear", cpu, Work::linear, "cpu-lane", {1, 2, 5, 8, 9, 13, 16, 17, 26, 35, 47}},
      {"CpuRowsLinear", cpu, Work::linear, "cpu-rows", {1, 2, 3, 7, 9, 16, 17, 33, 70, 83}},
      {"CpuLapackLinear", cpu, Work::linear, "lapack", {1, 2, 35}},
      {"CpuLapackThreadedLinear", cpu, Work::linear, "lapack-threaded", {1, 17}},
      {"GpuLaneLinear", cuda, Work::linear, "cuda-lane", lanes},
      {"GpuTeamLinear", cuda, Work::linear, "cuda-team", {1,  8,  9,  12, 13, 16, 17, 24, 25, 32,  33, 36,
                                                          37, 48, 49, 64, 65, 80, 81, 96, 97, 112, 128}},
      {"GpuDirectLu", cuda, Work::linear, "cuda-direct", {1, 2, 3, 4, 5, 8, 9, 12, 13, 16, 17, 20}, lu_factor},
      {"GpuDirectDet", cuda, Work::linear, "cuda-direct", {1, 2, 3, 4, 5, 8, 9, 12, 13, 16, 17, 20}, det},
      {"GpuDirectSlogdet", cuda, Work::linear, "cuda-direct", {1, 2, 7}, slogdet},
      {"GpuDirectInv", cuda, Work::linear, "cuda-direct", {1, 2}, inv},
      {"GpuDirectCholesky", cuda, Work::linear, "cuda-direct", {1, 2, 5, 8, 9, 23, 32, 33, 48, 56, 64, 80}, cholesky},
      {"GpuDirectTriangular",
       cuda,
       Work::linear,
       "cuda-direct",
       {1, 2, 3, 8, 9, 17, 32, 33, 65, 128, 160},
       solve_triangular},
      {"GpuSlabsLinear", cuda, Work::linear, "cuda-slabs", {1, 2, 16, 17, 32, 33, 71, 129, 256}},
      {"GpuCusolverBatchedLinear", cuda, Work::linear, "cusolver-batched", {1, 3, 41}},
      {"GpuCusolverLinear", cuda, Work::linear, "cusolver", {1, 33}},
      {"GpuOffloadLaneLinear", cuda_offload, Work::linear, "cuda-lane", {3}},
      {"GpuOffloadTeamLinear", cuda_offload, Work::linear, "cuda-team", {13}},
      {"GpuOffloadDirectLu", cuda_offload, Work::linear, "cuda-direct", {3}, lu_factor},
      {"GpuOffloadDirectCholesky", cuda_offload, Work::linear, "cuda-direct", {11}, cholesky},
      {"GpuOffloadDirectTriangular", cuda_offload, Work::linear, "cuda-direct", {6}, solve_triangular},
      {"GpuOffloadSlabsLinear", cuda_offload, Work::linear, "cuda-slabs", {35}},
      {"GpuOffloadCusolverBatchedLinear", cuda_offload, Work::linear, "cusolver-batched", {9}},
      {"GpuOffloadCusolverLinear", cuda_offload, Work::linear, "cusolver", {5}},
      {"EmulatedLaneLinear", cpu, Work::linear, "cuda-lane", lanes},
      {"EmulatedTeamLinear", cpu, Work::linear, "cuda-team", {1, 8, 10, 16, 22, 32, 41, 65}},
      {"EmulatedDirectLu", cpu, Work::linear, "cuda-direct", {1, 2, 3, 8, 11, 17}, lu_factor},
      {"EmulatedDirectDet", cpu, Work::linear, "cuda-direct", {1, 2, 3, 8, 13}, det},
      {"EmulatedDirectSlogdet", cpu, Work::linear, "cuda-direct", {2, 5}, slogdet},
      {"EmulatedDirectInv", cpu, Work::linear, "cuda-direct", {1, 2}, inv},
      {"EmulatedDirectCholesky", cpu, Work::linear, "cuda-direct", {1, 5, 8, 9, 27}, cholesky},
      {"EmulatedDirectTriangular", cpu, Work::linear, "cuda-direct", {1, 2, 5, 17, 35}, solve_triangular},
      {"EmulatedSlabsLinear", cpu, Work::linear, "cuda-slabs", {1, 17, 32, 37, 67}},

      {"CpuLaneLauum", cpu, Work::lauum, "cpu-lane", {1, 2, 3, 5, 8, 19, 35, 47}},
      {"CpuRowsLauum", cpu, Work::lauum, "cpu-rows", {1, 2, 7, 9, 17, 33, 64, 67, 81}},
      {"CpuLapackLauum", cpu, Work::lauum, "lapack", {1, 2, 32, 33}},
      {"CpuLapackThreadedLauum", cpu, Work::lauum, "lapack-threaded", {1, 17}},
      {"GpuTeamLauum", cuda, Work::lauum, "cuda-team", {1, 2, 3, 4, 5, 8, 13, 31, 32, 36}},
      {"GpuBlockLauum", cuda, Work::lauum, "cuda-block", {1, 9, 16, 17, 48, 49, 130, 256}},
      {"GpuTilesLauum", cuda, Work::lauum, "cuda-tiles", {1, 9, 16, 33, 63, 64, 65, 129}},
      {"GpuOffloadTeamLauum", cuda_offload, Work::lauum, "cuda-team", {5}},
      {"GpuOffloadBlockLauum", cuda_offload, Work::lauum, "cuda-block", {35}},
      {"GpuOffloadTilesLauum", cuda_offload, Work::lauum, "cuda-tiles", {35}},
      {"EmulatedBlockLauum", cpu, Work::lauum, "cuda-block", {1, 16, 35, 50}},
      {"EmulatedTeamLauum", cpu, Work::lauum, "cuda-team", {1, 2, 5, 8, 32}},

      {"CpuLaneChoInverse", cpu, Work::cho_inverse, "cpu-lane", {1, 2, 3, 5, 8, 19, 35, 47}},
      {"CpuRowsChoInverse", cpu, Work::cho_inverse, "cpu-rows", {1, 2, 7, 9, 17, 33, 64, 67, 81}},
      {"CpuLapackChoInverse", cpu, Work::cho_inverse, "lapack", {1, 2, 32, 33}},
      {"CpuLapackThreadedChoInverse", cpu, Work::cho_inverse, "lapack-threaded", {1, 17}},
      {"GpuTeamChoInverse", cuda, Work::cho_inverse, "cuda-team", {1, 2, 3, 4, 5, 8, 13, 31, 32, 36, 48, 64}},
      {"GpuBlockChoInverse", cuda, Work::cho_inverse, "cuda-block", {1, 9, 33, 49, 130}},
      {"GpuCublasChoInverse", cuda, Work::cho_inverse, "cublas", {1, 9, 16, 33, 63, 64, 65, 129}},
      {"GpuOffloadTeamChoInverse", cuda_offload, Work::cho_inverse, "cuda-team", {5}},
      {"GpuOffloadBlockChoInverse", cuda_offload, Work::cho_inverse, "cuda-block", {35}},
      {"GpuOffloadCublasChoInverse", cuda_offload, Work::cho_inverse, "cublas", {35}},
      {"EmulatedTeamChoInverse", cpu, Work::cho_inverse, "cuda-team", {1, 2, 5, 8, 30, 32}},

      {"CpuLaneMatmul", cpu, Work::matmul, "cpu-lane", {1, 2, 3, 7, 12, 19, 31}},
      {"CpuRowsMatmul", cpu, Work::matmul, "cpu-rows", {1, 2, 3, 5, 8, 13, 17, 27, 50, 64}},
      {"CpuBlasMatmul", cpu, Work::matmul, "blas", {1, 2, 19}},
      {"CpuBlasThreadedMatmul", cpu, Work::matmul, "blas-threaded", {1, 20}},
      {"GpuTilesMatmul", cuda, Work::matmul, "cuda-tiles", tiles},
      {"GpuDirectMatmul", cuda, Work::matmul, "cuda-direct", {1, 2, 3, 8, 14, 16, 17, 29}},
      {"GpuCublasMatmul", cuda, Work::matmul, "cublas", {1, 2, 35}},
      {"GpuOffloadTilesMatmul", cuda_offload, Work::matmul, "cuda-tiles", {1, 7}},
      {"GpuOffloadDirectMatmul", cuda_offload, Work::matmul, "cuda-direct", {7}},
      {"GpuOffloadCublasMatmul", cuda_offload, Work::matmul, "cublas", {33}},
      {"EmulatedDirectMatmul", cpu, Work::matmul, "cuda-direct", {1, 3, 16, 17, 29}},
      {"EmulatedTilesMatmul", cpu, Work::matmul, "cuda-tiles", {1, 3, 8, 17, 18, 37}},

      {"CpuCopy", cpu, Work::copy, "cpu-copy", {1, 3, 20}},
      {"GpuTilesCopy", cuda, Work::copy, "cuda-tiles", tiles},
      {"GpuOffloadTilesCopy", cuda_offload, Work::copy, "cuda-tiles", {4}},
      {"EmulatedTilesCopy", cpu, Work::copy, "cuda-tiles", {1, 4, 37}},
  };
  std::erase_if(targets, std::not_fn(wanted));
  return targets;
}

void OnTarget::SetUp() {
  try {
    if (GetParam().kind == Context::Kind::cpu) {
      Plan(context_, {Operation::eigh, ElementType::float32, 1, 1});
    } else {
      context_ = GetParam().kind == Context::Kind::cuda ? Context::cuda() : Context::cuda_offload();
    }
  } catch (const Error& error) {
    ASSERT_EQ(error.code(), ErrorCode::unavailable) << error.what();
    ASSERT_TRUE(GetParam().kind == Context::Kind::cpu || std::getenv("SHOAL_REQUIRE_GPU") == nullptr) << error.what();
    GTEST_SKIP() << error.what();
  }
}

Plan OnTarget::plan(const Job& job) const {
  const Target& target = GetParam();
  if (target.only && target.only != job.problem.operation) {
    return {context_, job.problem};
  }
  return target.is_emulated() ? emulated_plan(job.problem, target.route) : Plan(context_, job.problem, target.route);
}

void OnTarget::for_each_size(const std::function<void(ElementType, Index)>& f) const {
  const Target& target = GetParam();
  const Operation operation =
      std::ranges::find_if(job_kinds(), [&](const JobKind& kind) { return target.takes(kind.operation); })->operation;
  for (const ElementType type : scalar_types) {
    for (const Index n : target.sizes) {
      const Problem problem{operation, type, 1, n, detail::has_columns(operation) ? 2 : 0};
      if (target.is_emulated()
              ? target.route != "cuda-lane" || n <= detail::cuda_linear_lane_limit(detail::size_of(type))
              : std::ranges::count(routes(context_, problem), target.route) == 1) {
        SCOPED_TRACE(std::string(detail::name_of(type)) + ", n = " + std::to_string(n));
        f(type, n);
      }
    }
  }
}

Index OnTarget::largest_size(ElementType type, Index most) const {
  Index largest = 0;
  for_each_size([&](ElementType own, Index n) { largest = own == type ? n : largest; });
  return std::min(largest, most);
}

void OnTarget::for_each_kind(const std::function<void(const JobKind&)>& f, bool plainest) {
  const JobKind* previous = nullptr;
  for (const JobKind& kind : job_kinds()) {
    if (GetParam().takes(kind.operation) &&
        !(plainest && previous != nullptr && previous->operation == kind.operation)) {
      SCOPED_TRACE(kind.name);
      f(kind);
    }
    previous = &kind;
  }
}

testing::AssertionResult failed(const Results& results, Index b, Status status) {
  if (status_of(results, b) != status) {
    return testing::AssertionFailure() << "member " << b << " has status " << results.back()(b).real();
  }
  for (const Data& data : std::span(results).first(results.size() - 1)) {
    for (Index k = 0; k < data.rows() * data.cols(); ++k) {
      const double entry = data(b, k / data.cols(), k % data.cols()).real();
      if (data.type() == ElementType::int32 ? entry != -1 : !std::isnan(entry)) {
        return testing::AssertionFailure() << "member " << b << " keeps the number " << entry;
      }
    }
  }
  return testing::AssertionSuccess();
}

void weigh(Data& data, Index b, const std::function<std::complex<double>(Index, Index)>& factor) {
  data.fill(b, [&](Index i, Index j) { return data(b, i, j) * factor(i, j); });
}

testing::AssertionResult refuses(const std::function<void()>& f, std::string_view words, ErrorCode code) {
  try {
    f();
  } catch (const Error& error) {
    if (error.code() == code && std::string_view(error.what()).find(words) != std::string_view::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "threw code " << static_cast<int>(error.code()) << ": " << error.what();
  }
  return testing::AssertionFailure() << "did not throw";
}

}  // namespace shoal::test
