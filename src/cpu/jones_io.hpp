// Moves a Lane's worth of Jones matrices between the caller's memory and Lanes.
#pragma once

#include <bit>
#include <cstring>
#include <utility>

#include "core/jones_call.hpp"
#include "cpu/pack.hpp"

namespace shoal::detail::SHOAL_ISA {

/// Where each lane's matrix is. Lanes with nothing to do repeat the last one.
template <class R>
struct JonesPlaces {
  static constexpr int width = Pack<R>::width;

  std::intptr_t first;
  Index step;  ///< From lane to lane, if they are `even`.
  bool even;
  Index offsets[width];  ///< From `first`, otherwise.

  [[nodiscard]] SHOAL_INLINE std::intptr_t of(int lane) const { return first + (even ? lane * step : offsets[lane]); }
};

template <class R, int Count>
class JonesIo {
  static constexpr int width = Pack<R>::width;
  static constexpr int reals = 2 * Count;
  using Single = algo::Jones<R, Count>;
  using Lanes = algo::Jones<Pack<R>, Count>;
  typedef R Vector __attribute__((vector_size(sizeof(Pack<R>))));  // NOLINT(modernize-use-using): GCC needs this form.

 public:
  /// `shift` moves all the places.
  template <int Rank>
  SHOAL_INLINE static Lanes load(const JonesArray<Rank>& x, const JonesPlaces<R>& places, Index shift = 0) {
    if (places.even && places.step == sizeof(Single) && x.packed) {
      return to_lanes(&Operand::element<const Single>(places.first + shift));
    }
    if (places.even && places.step == 0) {
      const Single shared = load_entries<R, Count>(x, places.first + shift);
      Lanes lanes;
#pragma GCC unroll 4
      for (int k = 0; k < Count; ++k) {
        lanes.entry[k] = {Pack<R>(shared.entry[k].re), Pack<R>(shared.entry[k].im)};
      }
      return lanes;
    }
    Single gathered[width];
    gather(x, places, shift, gathered);
    return to_lanes(gathered);
  }

  template <int Rank>
  SHOAL_INLINE static void store(const JonesArray<Rank>& x, const JonesPlaces<R>& places, const Lanes& lanes) {
    if (places.even && places.step == sizeof(Single) && x.packed) {
      from_lanes(lanes, &Operand::element<Single>(places.first));
      return;
    }
    Single singles[width];
    from_lanes(lanes, singles);
    for (int lane = 0; lane < width; ++lane) {
      store_entries(x, places.of(lane), singles[lane]);
    }
  }

  SHOAL_INLINE static void from_lanes(const Lanes& lanes, Single* to) {
    Vector parts[reals];
#pragma GCC unroll 4
    for (int k = 0; k < Count; ++k) {
      parts[2 * k] = std::bit_cast<Vector>(lanes.entry[k].re);
      parts[2 * k + 1] = std::bit_cast<Vector>(lanes.entry[k].im);
    }
    shuffle<false>(parts, std::make_index_sequence<width>());
#pragma GCC unroll 8
    for (int k = 0; k < reals; ++k) {
      std::memcpy(reinterpret_cast<R*>(to) + k * width, &parts[k], sizeof(Vector));
    }
  }

 private:
  template <int Rank>
  [[gnu::noinline]] static void gather(const JonesArray<Rank>& x, const JonesPlaces<R>& places, Index shift,
                                       Single* to) {
    for (int lane = 0; lane < width; ++lane) {
      const std::intptr_t address = places.of(lane) + shift;
      to[lane] = x.packed ? Operand::element<const Single>(address) : load_entries<R, Count>(x, address);
    }
  }

  SHOAL_INLINE static Lanes to_lanes(const Single* from) {
    Vector parts[reals];
#pragma GCC unroll 8
    for (int k = 0; k < reals; ++k) {
      std::memcpy(&parts[k], reinterpret_cast<const R*>(from) + k * width, sizeof(Vector));
    }
    shuffle<true>(parts, std::make_index_sequence<width>());
    Lanes lanes;
#pragma GCC unroll 4
    for (int k = 0; k < Count; ++k) {
      lanes.entry[k] = {std::bit_cast<Pack<R>>(parts[2 * k]), std::bit_cast<Pack<R>>(parts[2 * k + 1])};
    }
    return lanes;
  }

  /// Putting the even numbers before the odd ones rotates the bits of every position by one. After a round for each bit
  /// of the place within a matrix, those bits lead, and count the registers. Interleaving the halves undoes a round.
  template <bool Apart, std::size_t... Lane>
  SHOAL_INLINE static void shuffle(Vector (&parts)[reals], std::index_sequence<Lane...> /*lanes*/) {
#pragma GCC unroll 3
    for (int round = 1; round < reals; round *= 2) {
      Vector next[reals];
#pragma GCC unroll 4
      for (int k = 0; k < Count; ++k) {
        if constexpr (Apart) {
          next[k] = __builtin_shufflevector(parts[2 * k], parts[2 * k + 1], (2 * Lane)...);
          next[Count + k] = __builtin_shufflevector(parts[2 * k], parts[2 * k + 1], (2 * Lane + 1)...);
        } else {
          next[2 * k] = __builtin_shufflevector(parts[k], parts[Count + k], (Lane / 2 + Lane % 2 * width)...);
          next[2 * k + 1] =
              __builtin_shufflevector(parts[k], parts[Count + k], ((width + Lane) / 2 + Lane % 2 * width)...);
        }
      }
#pragma GCC unroll 8
      for (int k = 0; k < reals; ++k) {
        parts[k] = next[k];
      }
    }
  }
};

}  // namespace shoal::detail::SHOAL_ISA
