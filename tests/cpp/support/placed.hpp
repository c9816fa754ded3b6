// A batch laid out in a context's memory in one of the ways that users have it, with poison in every gap.
#pragma once

#include <array>

#include "shoal/argument.hpp"
#include "support/data.hpp"
#include "support/memory.hpp"

namespace shoal::test {

enum class Arrangement {
  rows,
  columns,
  interleaved,
  padded,
  padded_columns,
  reversed,
  spaced,
  off_alignment,
  pointers,
  field,             ///< With ghost cells, and its table in host memory.
  field_with_table,  ///< The same, with its table in the context's memory.
};

inline constexpr int arrangement_count = 11;

class Placed {
 public:
  Placed(const Context& context, const Data& data, Arrangement arrangement = Arrangement::rows);

  void upload(const Data& data) const;

  /// Throws if a gap has been written.
  [[nodiscard]] Data download() const;

  [[nodiscard]] const detail::Operand& operand() const { return operand_; }
  [[nodiscard]] Output view() const { return Output(operand_); }

  // These three are for the strided arrangements.
  template <class T>
  [[nodiscard]] MatrixView<T> matrices() const {
    const detail::Operand& x = operand_;
    return {static_cast<T*>(const_cast<void*>(x.data)),
            x.batch,
            x.rows,
            x.cols,
            x.axes[0].stride,
            x.row_stride,
            x.col_stride};
  }
  template <class T>
  [[nodiscard]] VectorView<T> vectors() const {
    return {matrices<T>().data, operand_.batch, operand_.rows, operand_.axes[0].stride, operand_.row_stride};
  }
  [[nodiscard]] StatusView statuses() const {
    return {matrices<Status>().data, operand_.batch, operand_.axes[0].stride};
  }

 private:
  void lay_out_strided(Arrangement arrangement);
  Window lay_out_field();

  /// Calls `f(place in the image, place in the data, bytes)` for runs that cover the view.
  template <class F>
  void for_each_run(F f) const;

  Context context_;
  detail::Operand operand_;
  /// In elements from the start of the image. Entry k of member b is at `members_[b] + entries_[k]`.
  std::vector<Index> members_;
  std::vector<Index> entries_;
  Index size_ = 0;
  std::shared_ptr<std::byte> memory_;
  std::shared_ptr<std::byte> table_;
  std::byte* start_ = nullptr;
};

}  // namespace shoal::test
