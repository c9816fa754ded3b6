// A Batch whose type is known only at run time, so that one test serves every operation and is compiled once.
#pragma once

#include <cstddef>

#include "core/element.hpp"
#include "support/batch.hpp"

namespace shoal::test {

class Data {
 public:
  /// Full of poison.
  Data(ElementType type, Index count, Index rows, Index cols);

  template <class T>
  Data(const Batch<T>& batch) : Data(element_type<T>(), batch.count, batch.rows, batch.cols) {
    std::copy_n(reinterpret_cast<const std::byte*>(batch.entries.data()), bytes_.size(), bytes_.begin());
  }

  template <class T>
  [[nodiscard]] Batch<T> as() const {
    Batch<T> batch{count_, rows_, cols_};
    std::ranges::copy(bytes_, reinterpret_cast<std::byte*>(batch.entries.data()));
    return batch;
  }

  [[nodiscard]] ElementType type() const { return type_; }
  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index member_bytes() const { return rows_ * cols_ * detail::size_of(type_); }
  [[nodiscard]] std::byte* member(Index b) { return bytes_.data() + b * member_bytes(); }
  [[nodiscard]] const std::byte* member(Index b) const { return bytes_.data() + b * member_bytes(); }

  [[nodiscard]] std::complex<double> operator()(Index b, Index i = 0, Index j = 0) const;

  /// Drops what the type cannot hold.
  void set(Index b, Index i, Index j, std::complex<double> value);

  /// Sets every entry of member b to `entry(i, j)`.
  template <class F>
  void fill(Index b, F entry) {
    for (Index i = 0; i < rows_; ++i) {
      for (Index j = 0; j < cols_; ++j) {
        set(b, i, j, entry(i, j));
      }
    }
  }

  /// Members `begin` to `begin + count`.
  [[nodiscard]] Data part(Index begin, Index count = 1) const;

  /// Bit for bit.
  friend bool operator==(const Data& first, const Data& second) = default;

 private:
  ElementType type_;
  Index count_;
  Index rows_;
  Index cols_;
  std::vector<std::byte> bytes_;
};

inline constexpr std::array scalar_types{ElementType::float32, ElementType::float64, ElementType::complex64,
                                         ElementType::complex128};

inline constexpr std::complex<double> not_a_number{std::numeric_limits<double>::quiet_NaN(),
                                                   std::numeric_limits<double>::quiet_NaN()};

inline bool is_single(ElementType type) { return detail::real_type(type) == ElementType::float32; }
inline double epsilon_of(ElementType type) { return is_single(type) ? 0x1p-23 : 0x1p-52; }

}  // namespace shoal::test
