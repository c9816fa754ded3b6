// One matrix of an operand, for kernels that load its entries straight into registers.
#pragma once

#include "cuda/stage.hpp"

namespace shoal::detail::cuda {

/// The element at that aligned address of global memory if it is `wanted`, and else zero. A branch would keep
/// neighbouring loads from overlapping.
template <algo::Number S>
SHOAL_INLINE S load_if(bool wanted, std::intptr_t address) {
#ifdef __CUDA_ARCH__
  S x = algo::zero<S>();
  if constexpr (std::same_as<S, float>) {
    asm volatile("{.reg .pred p; setp.ne.s32 p, %2, 0; @p ld.global.f32 %0, [%1];}"
                 : "+f"(x)
                 : "l"(address), "r"(int{wanted}));
  } else if constexpr (std::same_as<S, double>) {
    asm volatile("{.reg .pred p; setp.ne.s32 p, %2, 0; @p ld.global.f64 %0, [%1];}"
                 : "+d"(x)
                 : "l"(address), "r"(int{wanted}));
  } else if constexpr (sizeof(S) == 8) {
    asm volatile("{.reg .pred p; setp.ne.s32 p, %3, 0; @p ld.global.v2.f32 {%0, %1}, [%2];}"
                 : "+f"(x.re), "+f"(x.im)
                 : "l"(address), "r"(int{wanted}));
  } else {
    asm volatile("{.reg .pred p; setp.ne.s32 p, %3, 0; @p ld.global.v2.f64 {%0, %1}, [%2];}"
                 : "+d"(x.re), "+d"(x.im)
                 : "l"(address), "r"(int{wanted}));
  }
  return x;
#else
  return wanted ? Operand::element<S>(address) : algo::zero<S>();
#endif
}

/// Likewise for `load_async`, but what is not wanted stays as it is.
template <algo::Number S>
SHOAL_INLINE void load_async_if(bool wanted, S& staged, std::intptr_t address) {
#ifdef __CUDA_ARCH__
  asm volatile("{.reg .pred p; setp.ne.s32 p, %2, 0; @p cp.async.ca.shared.global [%0], [%1], %3;}" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(&staged))),
               "l"(address), "r"(int{wanted}), "n"(sizeof(S)));
#else
  if (wanted) {
    load_async(staged, Operand::element<S>(address));
  }
#endif
}

template <algo::Number S>
SHOAL_INLINE void store_aligned(std::intptr_t address, const S& value) {
#ifdef __CUDA_ARCH__
  Operand::element<Aligned<S>>(address) = {value};
#else
  store_element(Operand::element<S>(address), value);
#endif
}

template <algo::Number S>
class Member {
 public:
  SHOAL_INLINE Member(const Operand& x, Index b)
      : address_(x.member<S>(b)),
        table_(x.kind == Operand::Kind::field ? reinterpret_cast<std::intptr_t>(x.data) : 0),
        row_step_(x.row_stride * (table_ != 0 ? Index{sizeof(void*)} : Index{sizeof(S)})),
        col_step_(x.col_stride * (table_ != 0 ? Index{sizeof(void*)} : Index{sizeof(S)})),
        by_rows_(x.by_rows) {}

  SHOAL_INLINE Member(S* rows, int pitch)
      : address_(reinterpret_cast<std::intptr_t>(rows)),
        row_step_(pitch * int{sizeof(S)}),
        col_step_(sizeof(S)),
        by_rows_(true) {}

  [[nodiscard]] SHOAL_INLINE bool by_rows() const { return by_rows_; }

  [[nodiscard]] SHOAL_INLINE Member transposed() const {
    Member other = *this;
    other.row_step_ = col_step_;
    other.col_step_ = row_step_;
    other.by_rows_ = !by_rows_;
    return other;
  }

  /// Row i is then the stored row `rows[i]`.
  [[nodiscard]] SHOAL_INLINE Member in_order(const int* rows) const {
    Member other = *this;
    other.order_ = rows;
    other.reordered_ = true;
    return other;
  }

  [[nodiscard]] SHOAL_INLINE Member from_column(Index first) const {
    Member other = *this;
    (table_ != 0 ? other.table_ : other.address_) += first * col_step_;
    return other;
  }

  /// Entry (0, 0) is then this one.
  [[nodiscard]] SHOAL_INLINE Member from(int row, int col) const {
    Member other = from_column(col);
    if (reordered_) {
      other.order_ += row;
    } else {
      (table_ != 0 ? other.table_ : other.address_) += row * row_step_;
    }
    return other;
  }

  struct Place {
    int row;
    int col;
    bool wanted = true;
  };

  /// Sets `to[k]` to the entry at `place(k)`, or to zero if that is not wanted.
  template <int Count, class Places>
  SHOAL_INLINE void load(S (&to)[Count], Places place) const {
    if (is_plain()) {
      SHOAL_UNROLL
      for (int k = 0; k < Count; ++k) {
        to[k] = load_if<S>(place(k).wanted, address_ + offset(place(k)));
      }
      return;
    }
    // The others take little code, and few registers.
    SHOAL_UNROLL
    for (S& entry : to) {
      entry = algo::zero<S>();
    }
    SHOAL_NO_UNROLL
    for (int k = 0; k < Count; ++k) {
      const Place own = place(k);
      const S entry = own.wanted ? at(own.row, own.col) : algo::zero<S>();
      SHOAL_UNROLL
      for (int other = 0; other < Count; ++other) {
        to[other] = other == k ? entry : to[other];
      }
    }
  }

  /// Starts to copy the entry at `place(k)` to `staged(k)`, if it is wanted. `wait_for_loads` ends that.
  template <int Count, class Places, class Staged>
  SHOAL_INLINE void fetch(Places place, Staged staged) const {
    if (is_plain()) {
      SHOAL_UNROLL_BY(8)
      for (int k = 0; k < Count; ++k) {
        load_async_if<S>(place(k).wanted, staged(k), address_ + offset(place(k)));
      }
      return;
    }
    SHOAL_NO_UNROLL
    for (int k = 0; k < Count; ++k) {
      if (const Place own = place(k); own.wanted) {
        load_async(staged(k), at(own.row, own.col));
      }
    }
  }

  /// The same for the places `first` + k `step`, in fewer instructions. The first row must exist.
  template <int Count, class Wanted, class Staged>
  SHOAL_INLINE void fetch_along(Place first, Place step, Wanted wanted, Staged staged) const {
    if (!is_plain() || (reordered_ && step.row != 0)) {
      fetch<Count>(
          [&](int k) SHOAL_INLINE_LAMBDA {
            return Place{first.row + (wanted(k) ? k : 0) * step.row, first.col + k * step.col, wanted(k)};
          },
          staged);
      return;
    }
    std::intptr_t address = address_ + offset({first.row, 0}) + first.col * col_step_;
    const Index stride = step.row * row_step_ + step.col * col_step_;
    SHOAL_UNROLL
    for (int k = 0; k < Count; ++k, address += stride) {
      load_async_if<S>(wanted(k), staged(k), address);
    }
  }

  /// Sets the entry at `place(k)` to `from[k]`, if it is wanted.
  template <int Count, class Places>
  SHOAL_INLINE void store(const S (&from)[Count], Places place) const {
    if (is_plain()) {
      SHOAL_UNROLL
      for (int k = 0; k < Count; ++k) {
        if (place(k).wanted) {
          store_aligned(address_ + offset(place(k)), from[k]);
        }
      }
      return;
    }
    SHOAL_NO_UNROLL
    for (int k = 0; k < Count; ++k) {
      S entry = from[0];
      SHOAL_UNROLL
      for (int other = 1; other < Count; ++other) {
        entry = other == k ? from[other] : entry;
      }
      if (const Place own = place(k); own.wanted) {
        at(own.row, own.col) = entry;
      }
    }
  }

  [[nodiscard]] SHOAL_INLINE S& at(int i, int j) const {
    const Index own = offset({i, j});
    return Operand::element<S>(address_ + (table_ != 0 ? Operand::element<const std::intptr_t>(table_ + own) : own));
  }

 private:
  /// Strided, and with entries that move in one piece.
  [[nodiscard]] SHOAL_INLINE bool is_plain() const {
    return table_ == 0 && Aligned<S>::holds(Operand::element<S>(address_));
  }

  [[nodiscard]] SHOAL_INLINE Index offset(Place place) const {
    return static_cast<unsigned>(reordered_ ? order_[place.row] : place.row) * row_step_ +
           static_cast<unsigned>(place.col) * col_step_;
  }

  std::intptr_t address_;
  std::intptr_t table_ = 0;  ///< Of a field.
  Index row_step_;           ///< In bytes, through the table if there is one.
  Index col_step_;
  const int* order_ = nullptr;
  bool reordered_ = false;
  bool by_rows_;
};

}  // namespace shoal::detail::cuda
