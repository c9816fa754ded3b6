// Views, strides and batch counts: the same tests for every operation, on every route.
#include "support/targets.hpp"

namespace shoal::test {
namespace {

using detail::Operand;

SHOAL_SUITE(Layouts, targets_for(Work::anything));
SHOAL_SUITE(Batches, real_targets());
SHOAL_SUITE(Gapless, route_targets([](const Target& target) { return target.route == "cpu-lane-fixed"; }));

/// On this route each matrix costs several launches, or many calls within LAPACK. It is chosen only for large matrices
/// or a handful.
bool is_one_by_one(const Target& target) {
  return target.route == "cusolver" || (target.work == Work::eig && target.is_vendor());
}

/// Enough to fill the widest pack or warp and start another.
Index count_for(const Target& target, Index n) {
  if (n > 32) {
    return 3;
  }
  return n > 12 || target.is_vendor() ? 6 : 36;
}

Arrangement arrangement(int number) { return static_cast<Arrangement>(number % arrangement_count); }

TEST_P(Layouts, EveryArrangementGivesTheSameBitsAndKeepsItsGaps) {
  // Each job tries three pairs, and successive jobs go through them all. BLAS has other kernels for other layouts.
  const bool same_bits =
      !GetParam().is_vendor() ||
      (GetParam().work != Work::matmul && GetParam().work != Work::lauum && GetParam().work != Work::cho_inverse);
  int turn = 0;
  for_each_kind([&](const JobKind& kind) {
    for_each_size([&](ElementType type, Index n) {
      const Job job = kind.make({type, count_for(GetParam(), n), n});
      const Results expected = results_of(job);
      ASSERT_EQ(first_fault(job, expected, n > 32 ? 1 : 40), "");
      for (int k = 0; k < (GetParam().is_emulated() || n > 32 ? 1 : 3); ++k, ++turn) {
        const Placement placement{arrangement(turn), arrangement(turn + turn / arrangement_count)};
        const Results results = results_of(job, placement);
        EXPECT_TRUE(same_bits ? results == expected : first_fault(job, results).empty())
            << "from arrangement " << static_cast<int>(placement.inputs) << " to "
            << static_cast<int>(placement.outputs);
      }
    });
  });
}

TEST_P(Gapless, OperandsGiveTheBitsOfPaddedOnesEvenForMembersThatFail) {
  using enum Arrangement;
  for_each_kind([&](const JobKind& kind) {
    for_each_size([&](ElementType type, Index n) {
      Job job = kind.make({type, 133, n});  // Twice the most that a kernel takes at once, and a rest.
      const bool single = is_single(type);
      const auto scaled = [](double size) {
        return [=](Index i, Index j) { return size / static_cast<double>(1 + i + j); };
      };
      job.inputs[0].fill(1, scaled(0));
      job.inputs[0].fill(6, scaled(single ? 1e38 : 1e308));
      job.inputs[0].fill(19, scaled(single ? 1e-39 : 1e-309));
      job.inputs[0].fill(44, [](Index /*i*/, Index /*j*/) { return not_a_number; });
      if (kind.operation == Operation::solve) {
        job.inputs[1].fill(61, scaled(HUGE_VAL));
      }
      const Results expected = results_of(job, {padded, padded});
      for (const Placement& placement : {Placement{rows, rows}, {rows, columns}, {columns, rows}, {columns, columns}}) {
        EXPECT_TRUE(results_of(job, placement) == expected);
      }
      EXPECT_TRUE(job.replaceable < 0 ||
                  results_of(job, {rows, rows, true}) == results_of(job, {padded, padded, true}));
    });
  });
}

TEST_P(Layouts, EveryOperationTakesEveryKindOfView) {
  const Index n = largest_size(ElementType::complex64, 10);
  for_each_kind(
      [&](const JobKind& kind) {
        const Job job = kind.make({ElementType::complex64, is_one_by_one(GetParam()) ? 4 : 40, n});
        for (int k = 0; k < arrangement_count; ++k) {
          EXPECT_EQ(first_fault(job, results_of(job, {arrangement(k), arrangement(k)})), "") << "arrangement " << k;
          if (job.replaceable >= 0) {
            EXPECT_EQ(first_fault(job, results_of(job, {arrangement(k), arrangement(k + 1), true})), "")
                << "in place, arrangement " << k;
          }
        }
      },
      true);
}

TEST_P(Layouts, AMemberHasTheSameBitsAloneAndBetweenNaNs) {
  for_each_kind([&](const JobKind& kind) {
    for (const ElementType type : {ElementType::float64, ElementType::complex64}) {
      Job job = kind.make({type, 3, largest_size(type, 33)});
      const Results among_others = part_of(results_of(job), 1);
      // A vendor may choose its kernel by the size of the batch.
      EXPECT_TRUE((GetParam().is_vendor() && GetParam().kind != Context::Kind::cpu) ||
                  results_of(job.part(1)) == among_others);
      for (const Index b : {0, 2}) {
        job.inputs[0].fill(b, [](Index /*i*/, Index /*j*/) { return not_a_number; });
      }
      EXPECT_TRUE(part_of(results_of(job), 1) == among_others);
    }
  });
}

TEST_P(Layouts, TakesBroadcastInputs) {
  for_each_kind(
      [&](const JobKind& kind) {
        for (const Index n : {GetParam().sizes.front(), std::min<Index>(GetParam().sizes.back(), 20)}) {
          const Job job = kind.make({ElementType::float64, 35, n});
          const test::Run once(plan(job), job);
          once.start([](Operand& x) { x.axes[0].stride = x.written ? x.axes[0].stride : 0; });
          const Results results = once.results();
          EXPECT_EQ(fault(job, results, 0), "");
          for (Index b = 1; b < job.problem.batch; ++b) {
            EXPECT_TRUE(part_of(results, b) == part_of(results, 0)) << "member " << b;
          }
        }
      },
      true);
}

TEST_P(Batches, MayBeEmptyOrOfEmptyMatrices) {
  for_each_kind([&](const JobKind& kind) {
    for (const ElementType type : scalar_types) {
      EXPECT_EQ(results_of(kind.make({type, 0, 2})).back().count(), 0);
      const Job job = kind.make({type, 600, 0});
      if (kind.operation == Operation::spectral_abscissa) {
        EXPECT_TRUE(refuses([&] { (void)results_of(job); }, "expected matrices with at least one eigenvalue"));
        continue;
      }
      EXPECT_EQ(first_fault(job, results_of(job, {Arrangement::pointers, Arrangement::field})), "");
    }
  });
}

TEST_P(Batches, MayBeAroundTheLimitsOfAGrid) {
  for_each_kind(
      [&](const JobKind& kind) {
        using enum ElementType;
        const Index n = largest_size(float64, 3);
        const std::vector<Size> sizes{{float64, 1, n},
                                      {float64, 65535, n},
                                      {complex64, 65536, 2},
                                      {complex128, 65537, 2},
                                      {float32, (1 << 21) + 1, 2}};
        for (const Size& size : is_one_by_one(GetParam()) ? std::vector<Size>{sizes[0], {float64, 129, 3}} : sizes) {
          EXPECT_EQ(fault_of(kind.make(size)), "") << size.count << " members";
        }
      },
      true);
}

TEST_P(Batches, MayBeShorterThanPlannedAndWithoutStatuses) {
  for_each_kind(
      [&](const JobKind& kind) {
        const Job job = kind.make({ElementType::float32, 40, std::min<Index>(GetParam().sizes.back(), 33)});
        const test::Run once(plan(job), job);
        once.start([&](Operand& x) {
          x.batch = x.axes[0].extent = 7;
          x = job.has_status() && x.data == once.outputs.back().operand().data ? Operand{} : x;
        });
        Results results = once.results();
        EXPECT_TRUE(part_of(results, 7, 33) == part_of(job.outputs, 7, 33));
        if (job.has_status()) {
          EXPECT_TRUE(results.back() == job.outputs.back());
          results.back() = Batch<Status>{40, 1, 1, std::vector(40, Status::ok)};
        }
        EXPECT_EQ(first_fault(job.part(0, 7), results), "");
      },
      true);
}

TEST_P(Batches, MayHaveStridesBeyond32Bits) {
  constexpr Index far = (Index{1} << 31) + 8;
  constexpr Index slot_bytes = 1 << 16;
  const auto memory = allocate(context(), far * sizeof(float) + 8 * slot_bytes);
  for_each_kind(
      [&](const JobKind& kind) {
        const Job job = kind.make({ElementType::float32, 2, std::min<Index>(GetParam().sizes.back(), 33)});
        const test::Run once(plan(job), job);
        std::vector<std::function<void()>> returns;
        std::byte* slot = memory.get();
        once.start([&](Operand& x) {
          const Index bytes = x.rows * x.cols * detail::size_of(x.type);
          for (Index b = 0; b < 2; ++b) {
            std::byte* const near = static_cast<std::byte*>(const_cast<void*>(x.data)) + b * bytes;
            std::byte* const moved = slot + b * far * sizeof(float);
            copy_bytes(context(), moved, near, bytes);
            returns.emplace_back([=, this] { copy_bytes(context(), near, moved, bytes); });
          }
          x.data = std::exchange(slot, slot + slot_bytes);
          x.axes[0].stride = far * Index{sizeof(float)} / detail::size_of(x.type);
        });
        std::ranges::for_each(returns, [](const auto& copy_back) { copy_back(); });
        EXPECT_EQ(first_fault(job, once.results()), "");
      },
      true);
}

}  // namespace
}  // namespace shoal::test
