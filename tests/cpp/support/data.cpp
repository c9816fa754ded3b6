#include "support/data.hpp"

namespace shoal::test {
namespace {

/// Calls `f` with a value of the type.
template <class F>
auto with_type(ElementType type, F f) {
  switch (type) {
    case ElementType::float32:
      return f(float{});
    case ElementType::float64:
      return f(double{});
    case ElementType::complex64:
      return f(std::complex<float>{});
    case ElementType::complex128:
      return f(std::complex<double>{});
    case ElementType::uint8:
      return f(std::uint8_t{});
    case ElementType::int16:
      return f(std::int16_t{});
    case ElementType::uint16:
      return f(std::uint16_t{});
    default:
      return f(Status{});
  }
}

}  // namespace

Data::Data(ElementType type, Index count, Index rows, Index cols)
    : type_(type), count_(count), rows_(rows), cols_(cols), bytes_(count * member_bytes()) {
  with_type(type,
            [&]<class T>(T) { std::fill_n(reinterpret_cast<T*>(bytes_.data()), count * rows * cols, poison<T>()); });
}

std::complex<double> Data::operator()(Index b, Index i, Index j) const {
  return with_type(type_, [&]<class T>(T) -> std::complex<double> {
    const T entry = reinterpret_cast<const T*>(bytes_.data())[(b * rows_ + i) * cols_ + j];
    if constexpr (Scalar<T>) {
      return entry;
    } else {
      return static_cast<int>(entry);
    }
  });
}

void Data::set(Index b, Index i, Index j, std::complex<double> value) {
  with_type(type_, [&]<class T>(T) {
    T& entry = reinterpret_cast<T*>(bytes_.data())[(b * rows_ + i) * cols_ + j];
    if constexpr (Scalar<T>) {
      entry = narrowed<T>(value);
    } else {
      entry = static_cast<T>(static_cast<int>(value.real()));
    }
  });
}

Data Data::part(Index begin, Index count) const {
  Data part(type_, count, rows_, cols_);
  std::copy(member(begin), member(begin + count), part.member(0));
  return part;
}

}  // namespace shoal::test
