// Views from other libraries' types and from users' own structures, and the test for overlap.
#include <gtest/gtest.h>

#include <Eigen/Core>
#include <random>
#include <set>

#include "core/element.hpp"
#include "core/overlap.hpp"
#include "shoal/shoal.hpp"

namespace shoal::test {
namespace {

TEST(View, LayoutsPlaceEntriesAsNamed) {
  std::array<double, 24> data{};
  const auto offset = [&](Layout layout) { return &matrices(data.data(), 2, 3, 4, layout)(1, 2, 1) - data.data(); };
  EXPECT_EQ(offset(Layout::row_major), 12 + 2 * 4 + 1);
  EXPECT_EQ(offset(Layout::column_major), 12 + 2 + 3);
  EXPECT_EQ(offset(Layout::interleaved), 1 + 2 * (2 * 4 + 1));
  EXPECT_EQ(&vectors(data.data(), 2, 3, Layout::interleaved)(1, 2) - data.data(), 5);
}

TEST(View, ConvertsFromEigen) {
  Eigen::Matrix3d a = Eigen::Matrix3d::Zero();
  a.bottomRightCorner<2, 2>() << 2, 0, 1, 2;
  Eigen::Vector2d w;
  Eigen::Matrix<double, 2, 2, Eigen::RowMajor> v;
  eigh(Context::cpu(), matrices(std::as_const(a).bottomRightCorner<2, 2>()), vectors(w), matrices(v), {});
  EXPECT_TRUE(w.isApprox(Eigen::Vector2d(1, 3)));
  EXPECT_TRUE(v.col(1).isApprox(Eigen::Vector2d(1, 1).normalized()));
}

/// The part of std::mdspan that a view needs.
template <std::size_t Rank>
struct Span {
  float* data;
  std::array<std::size_t, Rank> extents;
  std::array<std::size_t, Rank> strides;

  static constexpr std::size_t rank() { return Rank; }
  [[nodiscard]] float* const& data_handle() const { return data; }
  [[nodiscard]] std::size_t extent(std::size_t axis) const { return extents.at(axis); }
  [[nodiscard]] std::size_t stride(std::size_t axis) const { return strides.at(axis); }
};

TEST(View, ConvertsFromMdspan) {
  std::array<float, 100> data{};
  const Span<3> stack{data.data(), {2, 3, 4}, {50, 1, 5}};
  const Span<2> plane{data.data(), {3, 4}, {1, 5}};
  EXPECT_EQ(&matrices(stack)(1, 2, 3), &data[67]);
  EXPECT_EQ(matrices(stack).batch, 2);
  EXPECT_EQ(&matrices(plane)(0, 2, 3), &data[17]);
  EXPECT_EQ(matrices(plane).batch, 1);
  EXPECT_EQ(&vectors(plane)(2, 3), &data[17]);
  EXPECT_EQ(vectors(Span<1>{data.data(), {7}, {2}}).size, 7);
}

TEST(View, FieldsOfOneStructureDoNotOverlap) {
  struct Cell {
    double stress[4] = {2, 1, 1, 2};
    double principal[2] = {};
    Status status = Status::singular;
  };
  std::vector<Cell> cells(1000);
  constexpr Index step = sizeof(Cell) / sizeof(double);
  eigvalsh(Context::cpu(), MatrixView<double>{cells[0].stress, 1000, 2, 2, step, 2, 1},
           VectorView<double>{cells[0].principal, 1000, 2, step, 1}, StatusView{&cells[0].status, 1000, 2 * step});
  for (const Cell& cell : cells) {
    EXPECT_DOUBLE_EQ(cell.principal[1], 3);
    EXPECT_EQ(cell.status, Status::ok);
  }
}

TEST(View, AFieldAndATableOfPointersFindTheirEntries) {
  const Window window = Window::interior({2, 2, 1}, {1, 1, 0});
  std::vector<double> top(16, -1);
  std::vector<double> bottom(16, -1);
  std::array<double, 4> first{1, 2, 3, 4};
  std::array<double, 4> second{5, 6, 7, 8};
  const std::array<const double*, 4> vectors{second.data(), &first[2], first.data(), &second[2]};
  const std::array entries{top.data(), bottom.data()};
  copy(Context::cpu(), pointers(vectors.data(), window.cells(), 2, 1), field(entries.data(), 2, 1, window));
  EXPECT_EQ(top, (std::vector<double>{-1, -1, -1, -1, -1, 5, 3, -1, -1, 1, 7, -1, -1, -1, -1, -1}));
  EXPECT_EQ(bottom, (std::vector<double>{-1, -1, -1, -1, -1, 6, 4, -1, -1, 2, 8, -1, -1, -1, -1, -1}));
}

TEST(View, AFieldNeedsNoEntriesInTheUnusedTriangle) {
  std::array<double, 3> a{4, 2, 10};
  const std::array<double*, 4> entries{a.data(), nullptr, &a[1], &a[2]};
  const auto view = field(entries.data(), 2, 2, Window::interior({1, 1, 1}));
  cholesky(Context::cpu(), view, view, {});
  EXPECT_EQ(a, (std::array<double, 3>{2, 1, 3}));
}

std::multiset<Index> words_of(const detail::Array& x) {
  std::multiset<Index> words;
  const Index size = detail::size_of(x.type);
  const auto& axes = x.axes;
  for (Index k = 0; k < axes[0].extent * axes[1].extent * axes[2].extent; ++k) {
    const Index offset = k % axes[0].extent * axes[0].stride + k / axes[0].extent % axes[1].extent * axes[1].stride +
                         k / axes[0].extent / axes[1].extent * axes[2].stride;
    for (Index byte = 0; byte < size; byte += 4) {
      words.insert(x.address + offset * size + byte);
    }
  }
  return words;
}

TEST(Overlap, AgreesWithListingEveryElement) {
  std::mt19937 generator(7);  // NOLINT(bugprone-random-generator-seed)
  const auto draw = [&](Index low, Index high) { return std::uniform_int_distribution(low, high)(generator); };
  const auto random_array = [&] {
    return detail::Array{8192 + 4 * draw(-20, 20),
                         static_cast<ElementType>(draw(0, 4)),
                         3,
                         {{{draw(0, 4), draw(-30, 30)}, {draw(1, 3), draw(-9, 9)}, {draw(1, 3), draw(-3, 3)}}}};
  };
  int overlapping = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    const auto first = random_array();
    const auto second = random_array();
    const auto words = words_of(first);
    const bool shared = std::ranges::any_of(words_of(second), [&](auto word) { return words.contains(word); });
    overlapping += static_cast<int>(shared);
    ASSERT_EQ(detail::overlaps(first, second), shared) << "trial " << trial;
    ASSERT_TRUE(std::ranges::adjacent_find(words) == words.end() || detail::may_overlap_itself(first));
  }
  EXPECT_GT(overlapping, 500);
  EXPECT_LT(overlapping, 4500);
}

}  // namespace
}  // namespace shoal::test
