#include "support/placed.hpp"

#include <cstdlib>
#include <stdexcept>

namespace shoal::test {
namespace {

using detail::Operand;

constexpr Index margin = 16;

/// Batch, row and column strides.
std::array<Index, 3> strides_of(Arrangement arrangement, Index count, Index rows, Index cols) {
  switch (arrangement) {
    case Arrangement::columns:
      return {rows * cols, 1, rows};
    case Arrangement::interleaved:
      return {1, cols * count, count};
    case Arrangement::padded:
      return {rows * (cols + 3) + 5, cols + 3, 1};
    case Arrangement::padded_columns:
      return {cols * (rows + 1), 1, rows + 1};
    case Arrangement::reversed:
      return {-rows * cols, -cols, -1};
    case Arrangement::spaced:
      return {3 * rows * cols, -3 * cols, 3};
    case Arrangement::pointers:
      return {-rows * cols - 2, cols, 1};
    default:
      return {rows * cols, cols, 1};
  }
}

/// The largest factor of `count` whose `power` does not exceed it.
Index balanced_factor(Index count, int power) {
  Index best = 1;
  for (Index factor = 2; factor * factor * (power == 3 ? factor : 1) <= count; ++factor) {
    best = count % factor == 0 ? factor : best;
  }
  return best;
}

}  // namespace

Placed::Placed(const Context& context, const Data& data, Arrangement arrangement)
    : context_(context),
      operand_{.kind = Operand::Kind::strided,
               .type = data.type(),
               .batch = data.count(),
               .rows = data.rows(),
               .cols = data.cols()},
      members_(data.count()),
      entries_(data.rows() * data.cols()) {
  const bool is_field = arrangement >= Arrangement::field;
  const Window window = is_field ? lay_out_field() : Window{};
  if (!is_field) {
    lay_out_strided(arrangement);
  }
  // A complex number need only be aligned like its parts.
  const Index size = detail::size_of(data.type());
  const Index skew = arrangement == Arrangement::off_alignment ? detail::size_of(detail::real_type(data.type())) : 0;
  memory_ = allocate(context, size_ * size + skew);
  start_ = memory_.get() + skew;
  operand_.data = start_ + operand_.origin * size;
  operand_.origin = 0;

  if (arrangement >= Arrangement::pointers) {
    std::vector<const void*> pointers;
    for (const Index offset : is_field ? entries_ : members_) {
      pointers.push_back(start_ + offset * size);
    }
    const Context& holder = arrangement == Arrangement::field ? Context::cpu() : context;
    table_ = allocate(holder, pointers.size() * sizeof(void*));
    copy_bytes(holder, table_.get(), static_cast<const void*>(pointers.data()), pointers.size() * sizeof(void*));
    operand_.data = table_.get();
    operand_.kind = Operand::Kind::pointers;
    operand_.axes[0].stride = 1;
  }
  if (is_field) {
    operand_ = detail::field_operand(table_.get(), data.type(), data.rows(), data.cols(), window);
  }
  upload(data);
}

void Placed::lay_out_strided(Arrangement arrangement) {
  Operand& x = operand_;
  const auto strides = strides_of(arrangement, x.batch, x.rows, x.cols);
  const std::array extents{x.batch, x.rows, x.cols};
  x.origin = margin;
  size_ = 2 * margin + 1;
  for (int axis = 0; axis < 3; ++axis) {
    const Index reach = std::max<Index>(extents.at(axis) - 1, 0) * strides.at(axis);
    x.origin -= std::min<Index>(reach, 0);
    size_ += std::abs(reach);
  }
  x.axes[0] = {x.batch, strides[0]};
  x.row_stride = strides[1];
  x.col_stride = strides[2];
  for (Index b = 0; b < x.batch; ++b) {
    members_[b] = x.origin + b * strides[0];
  }
  for (Index k = 0; k < x.rows * x.cols; ++k) {
    entries_[k] = k / x.cols * strides[1] + k % x.cols * strides[2];
  }
}

/// The boxes lie in reverse order.
Window Placed::lay_out_field() {
  const Index count = operand_.batch;
  const Index deep = balanced_factor(count, 3);
  const Index high = balanced_factor(count / deep, 2);
  const Index wide = count / deep / high;
  const Window window{
      {wide + 3, high + 1, deep + (deep > 1 ? 2 : 0)}, {2, high > 1 ? 1 : 0, deep > 1 ? 1 : 0}, {wide, high, deep}};
  const Index cells = window.box[0] * window.box[1] * window.box[2];
  for (Index b = 0; b < count; ++b) {
    members_[b] =
        window.begin[0] + b % wide +
        window.box[0] * (window.begin[1] + b / wide % high + window.box[1] * (window.begin[2] + b / wide / high));
  }
  size_ = std::ssize(entries_) * cells + 1;
  for (Index k = 0; k < std::ssize(entries_); ++k) {
    entries_[k] = size_ - (k + 1) * cells;
  }
  return window;
}

template <class F>
void Placed::for_each_run(F f) const {
  const Index size = detail::size_of(operand_.type);
  const Index length = std::ssize(entries_);
  if (operand_.kind == Operand::Kind::strided && operand_.is_packed(true) && operand_.axes[0].stride == length &&
      operand_.batch * length > 0) {
    f(members_[0] * size, 0, operand_.batch * length * size);
    return;
  }
  for (Index b = 0; b < operand_.batch; ++b) {
    for (Index k = 0; k < length; ++k) {
      f((members_[b] + entries_[k]) * size, (b * length + k) * size, size);
    }
  }
}

void Placed::upload(const Data& data) const {
  Data image(operand_.type, 1, 1, size_);
  std::byte* const to = image.member(0);
  const std::byte* const from = data.member(0);
  for_each_run([&](Index placed, Index dense, Index bytes) { std::memcpy(to + placed, from + dense, bytes); });
  copy_bytes(context_, start_, to, image.member_bytes());
}

Data Placed::download() const {
  const Data untouched(operand_.type, 1, 1, size_);
  Data image = untouched;
  Data data(operand_.type, operand_.batch, operand_.rows, operand_.cols);
  std::byte* const from = image.member(0);
  std::byte* const to = data.member(0);
  copy_bytes(context_, from, start_, image.member_bytes());
  for_each_run([&](Index placed, Index dense, Index bytes) {
    std::memcpy(to + dense, from + placed, bytes);
    std::memcpy(from + placed, untouched.member(0), bytes);
  });
  if (std::memcmp(from, untouched.member(0), image.member_bytes()) != 0) {
    throw std::runtime_error("memory outside a view was written");
  }
  return data;
}

}  // namespace shoal::test
