// The routes that give one member at a time to BLAS and LAPACK.
#pragma once

#include <memory>
#include <optional>

#include "cpu/batch_split.hpp"
#include "cpu/lapack.hpp"
#include "cpu/lapack_integers.hpp"

namespace shoal::detail {

/// Either a member to each of Shoal's threads, or one at a time on the vendor's.
template <class Specific>
std::unique_ptr<Solver> make_vendor_solver(const Problem& problem, bool vendor_threads, int threads);

/// A `Member` is made from the problem and any `extras`, and has `scratch_bytes()` and `run(call, b, scratch)` or
/// `run(call, begin, end, scratch)`.
template <class Specific, class Member>
class OneByOne final : public Solver {
 public:
  OneByOne(const Problem& problem, bool vendor_threads, int threads, const auto&... extras)
      : vendor_threads_(vendor_threads && threads > 1),
        member_(problem, extras...),
        split_(problem, 1, member_.scratch_bytes(), vendor_threads ? 1 : threads) {}

  [[nodiscard]] std::size_t workspace_bytes() const override { return split_.workspace_bytes(); }

  void run(const Call& call, std::byte* workspace, CUstream_st* /*stream*/) const override {
    std::optional<lapack::SingleThreaded> single_threaded;
    if (!vendor_threads_ || fork_depth() > 0) {
      single_threaded.emplace();
    }
    const auto& specific = std::get<Specific>(call);
    split_.run(specific.a.batch, workspace, [&](Index begin, Index end, std::byte* scratch) {
      if constexpr (requires { member_.run(specific, begin, end, scratch); }) {
        member_.run(specific, begin, end, scratch);
      } else {
        for (Index b = begin; b < end; ++b) {
          member_.run(specific, b, scratch);
        }
      }
    });
  }

 private:
  bool vendor_threads_;
  Member member_;
  BatchSplit split_;
};

template <class Specific, template <class> class Member>
std::unique_ptr<Solver> make_one_by_one(const Problem& problem, bool vendor_threads, int threads,
                                        const auto&... extras) {
  lapack::require_32_bit_integers();
  return with_number(problem.type, [&]<class S>(S) -> std::unique_ptr<Solver> {
    return std::make_unique<OneByOne<Specific, Member<S>>>(problem, vendor_threads, threads, extras...);
  });
}

}  // namespace shoal::detail
