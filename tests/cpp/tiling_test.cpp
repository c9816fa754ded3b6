// How offload cuts operands and products into parts. None of this needs a GPU.
#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "core/blocks.hpp"
#include "core/host_copy.hpp"
#include "cuda/product_schedule.hpp"
#include "support/jobs.hpp"

namespace shoal::test {
namespace {

using namespace detail;
using cuda::ProductSchedule;
using cuda::schedule_product;

TEST(Pieces, CarryARegionIntoATileAndNothingElse) {
  const Data data = random_data({ElementType::float32, 3, 0}, 21, 19, 0);
  for (int k = 0; k < arrangement_count * 5; ++k) {
    for (const Index bytes : {4, 40, 76, 400, 1596, 4000}) {
      const Region region = std::array<Region, 5>{{{}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}}}.at(k % 5);
      const Placed source(Context::cpu(), data, static_cast<Arrangement>(k / 5));
      const Placed target(Context::cpu(), {data.type(), 3, 21, 19}, k % 2 ? Arrangement::rows : Arrangement::columns);
      Operand whole = source.operand();
      whole.region = region;
      for_each_piece(whole, target.operand(), bytes, [&](const Operand& from, Operand to) {
        ASSERT_LE(bytes_of(to), bytes);
        ASSERT_TRUE(is_one_run(to) || (to.batch == 1 && to.col_stride == 1));
        ASSERT_EQ(start_of(to), reinterpret_cast<std::byte*>(&to.at<float>(0)));
        to.region = from.region;
        copy_on_host(from, as_output(to), 1);
      });
      const Data copied = target.download();
      for (int e = 0; e < 3 * 21 * 19; ++e) {
        const int b = e / (21 * 19);
        const int i = e / 19 % 21;
        const int j = e % 19;
        ASSERT_TRUE(region.contains(i, j) ? copied(b, i, j) == data(b, i, j) : std::isnan(copied(b, i, j).real()))
            << "case " << k << ", pieces of " << bytes << " bytes, entry " << e;
      }
    }
  }
}

TEST(StreamingStores, CopyRunsOfAnyLengthAndAlignment) {
  std::vector<std::uint8_t> source(5000);
  std::ranges::generate(source, [k = 0]() mutable { return 1 + ++k % 251; });
  for (Index k = 0; k < 600; ++k) {
    const Index offset = k % 67;
    const Index length = 1900 + 5 * k;
    std::vector<std::uint8_t> target(source.size());
    std::vector expected = target;
    std::copy_n(&source[3], length, &expected[offset]);
    copy_on_host(dense_operand(&source[3], ElementType::uint8, 1, 1, length),
                 dense_operand(&target[offset], ElementType::uint8, 1, 1, length), 1, Stores::streaming);
    ASSERT_EQ(target, expected) << length << " bytes at " << offset;
  }
}

TEST(Blocks, KeepTheirPartOfATriangle) {
  Operand x = dense_operand(nullptr, ElementType::float64, 1, 9, 9);
  for (const Region region : {Region{1, 0}, Region{-1, 1}}) {
    x.region = region;
    for (int corner = 0; corner < 6 * 7; ++corner) {
      const Operand block = block_of(x, corner / 7, corner % 7, 4, 3);
      bool whole = true;
      for (int e = 0; e < 12; ++e) {
        ASSERT_EQ(block.region.contains(e / 3, e % 3), region.contains(corner / 7 + e / 3, corner % 7 + e % 3));
        whole &= block.region.contains(e / 3, e % 3);
      }
      EXPECT_EQ(block.region.side == 0, whole);
    }
  }
}

TEST(ProductSchedule, FitsItsBudgetAndTakesEveryStepOnceInOrder) {
  std::set<ProductSchedule::Order> orders;
  for (const auto [m, n, k] : {std::array<Index, 3>{5000, 3100, 2500},
                               {2100, 9000, 70},
                               {1, 1, 900000},
                               {70000, 33, 1},
                               {3000, 3000, 0},
                               {9000, 8200, 8193}}) {
    for (const std::size_t mebibytes : {4, 40, 250, 4000}) {
      const ProductSchedule plan =
          schedule_product({Operation::matmul, ElementType::float64, 2, m, n, k}, mebibytes << 20);
      ASSERT_LE(plan.bytes(), mebibytes << 20);
      orders.insert(plan.order);
      std::set<std::array<Index, 3>> tiles;
      Index products = 0;
      for (Index number = 0; number < plan.steps(); ++number) {
        const auto [member, i, j, part] = plan.step(number);
        ASSERT_TRUE(member < 2 && plan.rows.extent(i) > 0 && plan.cols.extent(j) > 0);
        ASSERT_EQ(tiles.insert({member, i, j}).second, part == 0);
        products += plan.rows.extent(i) * plan.cols.extent(j) * plan.inner.extent(part);
      }
      EXPECT_EQ(std::ssize(tiles), 2 * plan.rows.count() * plan.cols.count());
      EXPECT_EQ(products, 2 * m * n * k);
    }
  }
  EXPECT_EQ(orders.size(), 3);
}

TEST(ProductSchedule, NeedsLittleMemoryAtAnySize) {
  const Problem huge{Operation::matmul, ElementType::complex128, 1, 1 << 20, 1 << 20, 1 << 20};
  EXPECT_LE(schedule_product(huge, 1).bytes(), 48 << 10);
}

}  // namespace
}  // namespace shoal::test
