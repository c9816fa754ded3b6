// Operands as the kernels of the route cuda-direct take them. A short batch lasts little longer than its launch, and
// every cache line of code or arguments that a kernel touches then shows in its time.
#pragma once

#include <algorithm>

#include "core/call.hpp"
#include "cuda/member.hpp"

namespace shoal::detail::cuda {

template <class T>
SHOAL_INLINE T& aligned_element(std::intptr_t address) {
  return *static_cast<T*>(__builtin_assume_aligned(&Operand::element<T>(address), sizeof(T)));
}

/// An evenly spaced, strided operand in a seventh of an Operand's bytes.
struct ShortView {
  /// Complex numbers must be aligned, and then move in one piece.
  static bool takes(const Operand& x) {
    return !x.present() || (x.kind == Operand::Kind::strided && x.rank == 1 &&
                            reinterpret_cast<std::intptr_t>(x.data) % size_of(x.type) == 0);
  }

  /// With `backwards`, rows count from the last, and so do the columns of a `square`.
  template <class T>
  static ShortView of(const Operand& x, bool backwards = false, bool square = false) {
    if (!x.present()) {
      return {};
    }
    constexpr Index size = sizeof(T);
    const bool mirrored = backwards && square;
    return {x.member<T>(0) + x.entry<T>(backwards ? x.rows - 1 : 0, mirrored ? x.cols - 1 : 0), x.axes[0].stride * size,
            x.row_stride * (backwards ? -size : size), x.col_stride * (mirrored ? -size : size)};
  }

  [[nodiscard]] ShortView transposed() const { return {address, batch_step, col_step, row_step}; }
  [[nodiscard]] SHOAL_INLINE bool present() const { return address != 0; }

  template <class T>
  [[nodiscard]] SHOAL_INLINE T& at(unsigned b, unsigned i = 0, unsigned j = 0) const {
    return aligned_element<T>(address + b * batch_step + i * row_step + j * col_step);
  }

  /// Calls `f(i, entry, exists)` for every `step`-th entry of column j, from row `begin` to `end`, and for a few
  /// beyond. A branch after each would take more instructions than the moves.
  template <class T, class F>
  SHOAL_INLINE void down_column(unsigned b, unsigned j, int begin, int end, int step, F f) const {
    std::intptr_t own = address + b * batch_step + static_cast<unsigned>(begin) * row_step + j * col_step;
    const Index stride = static_cast<unsigned>(step) * row_step;
    SHOAL_NO_UNROLL
    for (int i = begin; i < end;) {
      SHOAL_UNROLL
      for (int k = 0; k < 4; ++k, i += step, own += stride) {
        f(i, Operand::element<T>(own), k == 0 || i < end);
      }
    }
  }

  /// Starts a copy if it is `wanted`. `wait_for_loads` ends that.
  template <class T>
  SHOAL_INLINE static void fetch(bool wanted, T& staged, const T& entry) {
    load_async_if(wanted, staged, reinterpret_cast<std::intptr_t>(&entry));
  }

  template <class T>
  SHOAL_INLINE static void store(T& entry, const T& value) {
    store_aligned(reinterpret_cast<std::intptr_t>(&entry), value);
  }

  std::intptr_t address;
  Index batch_step;  ///< In bytes.
  Index row_step;
  Index col_step;
};

/// The same for any operand.
struct LongView {
  template <class T>
  static LongView of(const Operand& x, bool backwards = false, bool square = false) {
    return {x, backwards, backwards && square};
  }

  [[nodiscard]] LongView transposed() const { return {x.transposed(), mirrored, backwards}; }
  [[nodiscard]] SHOAL_INLINE bool present() const { return x.present(); }

  template <class T>
  [[nodiscard]] SHOAL_INLINE T& at(unsigned b, unsigned i = 0, unsigned j = 0) const {
    return x.at<T>(b, backwards ? x.rows - 1 - i : i, mirrored ? x.cols - 1 - j : j);
  }

  template <class T, class F>
  SHOAL_INLINE void down_column(unsigned b, unsigned j, int begin, int end, int step, F f) const {
    SHOAL_NO_UNROLL
    for (int i = begin; i < end; i += step) {
      f(i, at<T>(b, i, j), true);
    }
  }

  template <class T>
  SHOAL_INLINE static void fetch(bool wanted, T& staged, const T& entry) {
    if (wanted) {
      load_async(staged, entry);
    }
  }

  template <class T>
  SHOAL_INLINE static void store(T& entry, const T& value) {
    entry = value;
  }

  Operand x;
  bool backwards;
  bool mirrored;
};

/// Members of 1, 2 or 4 numbers without any gap, which a thread moves whole.
struct DenseView {
  static bool takes(const Operand& x) {
    const Index bytes = size_of(x.type);
    const Index start = reinterpret_cast<std::intptr_t>(x.data) + (x.origin + x.first * x.rows * x.cols) * bytes;
    return !x.present() ||
           ((x.dense || x.dense_by_columns) && start % std::min<Index>(x.rows * x.cols * bytes, 16) == 0);
  }

  template <class T>
  static DenseView of(const Operand& x) {
    return {.place = x.present() ? x.member<T>(0) + (x.dense ? 0 : 1) : 0};
  }

  [[nodiscard]] SHOAL_INLINE bool present() const { return place != 0; }
  [[nodiscard]] SHOAL_INLINE bool by_columns() const { return (place & 1) != 0; }

  /// For members that are one T each.
  template <class T>
  [[nodiscard]] SHOAL_INLINE T& at(unsigned b) const {
    return Operand::element<T>((place & ~std::intptr_t{1}) + b * Index{sizeof(T)});
  }

  std::intptr_t place;  ///< The address, plus one if the members lie by columns.
};

/// A member by rows, in registers.
template <class T, int Rows, int Cols>
struct alignas(std::min<std::size_t>(sizeof(T) * Rows * Cols, 16)) SmallMember {
  template <class View>
  SHOAL_INLINE void load(const View& view, unsigned b) {
    SHOAL_UNROLL
    for (int e = 0; e < Rows * Cols; ++e) {
      entries[e] = view.template at<T>(b, e / Cols, e % Cols);
    }
  }
  SHOAL_INLINE void load(const DenseView& view, unsigned b) { *this = turned_for(view, view.at<SmallMember>(b)); }

  template <class View>
  SHOAL_INLINE void store(const View& view, unsigned b) const {
    SHOAL_UNROLL
    for (int e = 0; e < Rows * Cols; ++e) {
      view.template at<T>(b, e / Cols, e % Cols) = entries[e];
    }
  }
  SHOAL_INLINE void store(const DenseView& view, unsigned b) const {
    view.at<SmallMember>(b) = turned_for(view, *this);
  }

  /// Every other entry in memory, from the first or the second.
  SHOAL_INLINE void store_half(const DenseView& view, unsigned b, int half) const {
    const SmallMember turned = turned_for(view, *this);
    auto* const places = reinterpret_cast<Aligned<T>*>(&view.at<SmallMember>(b)) + half;
    SHOAL_UNROLL
    for (int e = 0; e < Rows * Cols; e += 2) {
      places[e] = {algo::select(half == 0, turned.entries[e], turned.entries[e + 1])};
    }
  }

  SHOAL_INLINE static SmallMember turned_for(const DenseView& view, SmallMember x) {
    if constexpr (Rows == 2 && Cols == 2) {
      const T above = x.entries[1];
      const T below = x.entries[2];
      x.entries[1] = algo::select(view.by_columns(), below, above);
      x.entries[2] = algo::select(view.by_columns(), above, below);
    }
    return x;
  }

  T entries[Rows * Cols];
};

template <class View, class Specific>
bool suits(Specific call) {
  return std::ranges::all_of(call.operands(), [](const Operand* x) { return View::takes(*x); });
}

}  // namespace shoal::detail::cuda
