// The SIMD kernels for Jones matrices, for the instruction set SHOAL_ISA and the element type SHOAL_TYPE.
#include "cpu/jones_io.hpp"
#include "cpu/jones_kernels.hpp"

namespace shoal::detail {
namespace SHOAL_ISA {
namespace {

using R = algo::LaneOf<NumberFor<ElementType::SHOAL_TYPE>>;
using L = Pack<R>;
using Places = JonesPlaces<R>;

/// Walks a chain's items, and keeps the address of each array: the terms, and then the product.
class ChainCursor {
 public:
  ChainCursor(const ChainCall& call, Index item) : call_(call) {
    for (int k = 0; k <= call.term_count; ++k) {
      addresses_[k] = array(k).address;
    }
    for (int axis = 0; axis < call.rank; ++axis) {
      move(axis, item % call.extents[axis]);
      item /= call.extents[axis];
    }
  }

  /// Takes the next `count` items.
  SHOAL_INLINE void take(int count, Places* places) {
    const bool even = count == L::width && place_[0] + count <= call_.extents[0];
    for (int k = 0; k <= call_.term_count; ++k) {
      places[k].first = addresses_[k];
      places[k].step = array(k).steps[0];
      places[k].even = even;
    }
    if (even) {
      advance(count);
    }
    for (int lane = 0; !even && lane < L::width; ++lane) {
      for (int k = 0; k <= call_.term_count; ++k) {
        places[k].offsets[lane] = lane < count ? addresses_[k] - places[k].first : places[k].offsets[lane - 1];
      }
      advance(lane < count ? 1 : 0);
    }
  }

 private:
  [[nodiscard]] SHOAL_INLINE const ChainCall::Array& array(int k) const {
    return k < call_.term_count ? call_.terms[k] : call_.product;
  }

  SHOAL_INLINE void move(int axis, Index by) {
    place_[axis] += by;
    for (int k = 0; k <= call_.term_count; ++k) {
      addresses_[k] += by * array(k).steps[axis];
    }
  }

  SHOAL_INLINE void advance(int by) {
    move(0, by);
    for (int axis = 0; axis + 1 < call_.rank && place_[axis] == call_.extents[axis]; ++axis) {
      move(axis, -place_[axis]);
      move(axis + 1, 1);
    }
  }

  const ChainCall& call_;
  Index place_[ChainCall::most_axes] = {};
  std::intptr_t addresses_[ChainCall::most_terms + 1] = {};
};

void multiply(const ChainCall& call, Index begin, Index end) {
  ChainCursor cursor(call, begin);
  Places places[ChainCall::most_terms + 1];
  for (; begin < end; begin += L::width) {
    cursor.take(static_cast<int>(end - begin < L::width ? end - begin : L::width), places);
    auto chain = algo::Jones<L, 4>::zeros();
    for (int k = 0; k < call.term_count; ++k) {
      const ChainCall::Term& term = call.terms[k];
      if (term.count == 4) {
        extend_chain(chain, k == 0, term, JonesIo<R, 4>::load(term, places[k]));
      } else if (term.count == 2) {
        extend_chain(chain, k == 0, term, JonesIo<R, 2>::load(term, places[k]));
      } else {
        extend_chain(chain, k == 0, term, JonesIo<R, 1>::load(term, places[k]));
      }
    }
    JonesIo<R, 4>::store(call.product, places[call.term_count], chain);
  }
}

/// A tile's samples count along its channels first, and a Lane takes the next few, whatever their baselines.
template <int Count>
class TilePrediction {
  using Io = JonesIo<R, Count>;
  using Lanes = algo::Jones<L, Count>;

  struct Sums {
    Lanes sum;
    Places dde1;
    Places coherency;
    Places dde2;
  };
  static_assert(sizeof(Sums) * (PredictTile::most_samples / L::width) <= PredictTile::scratch_bytes);

 public:
  TilePrediction(const PredictCall& call, const PredictTile& tile, std::byte* scratch)
      : call_(call),
        tile_(tile),
        samples_(static_cast<int>(tile.baselines * tile.channels)),
        packs_((samples_ + L::width - 1) / L::width),
        sums_(reinterpret_cast<Sums*>(scratch)) {}

  [[nodiscard]] double run() const {
    for (int pack = 0; pack < packs_; ++pack) {
      sums_[pack].sum = Lanes::zeros();
      if (call_.dde1.present()) {
        sums_[pack].dde1 = of_antenna(call_.dde1, pack, &Baseline::antenna1);
        sums_[pack].dde2 = of_antenna(call_.dde2, pack, &Baseline::antenna2);
      }
      if (call_.coherency.present()) {
        sums_[pack].coherency = of_row(call_.coherency, pack);
      }
    }
    for (Index source = 0; source < call_.sources; ++source) {
      add_source(source);
    }
    double chi_squared = 0;
    for (int pack = 0; pack < packs_; ++pack) {
      finish(pack, chi_squared);
    }
    return chi_squared;
  }

 private:
  /// Returns `f(baseline, channel)`.
  template <class F>
  SHOAL_INLINE auto at_sample(int sample, F f) const {
    const auto channels = static_cast<int>(tile_.channels);
    return f(call_.baselines[tile_.first_baseline + sample / channels], tile_.first_channel + sample % channels);
  }

  template <class Address>
  SHOAL_INLINE Places places_of(const PredictCall::Array& x, int pack, Address address) const {
    const int first = pack * L::width;
    Places places;
    places.first = at_sample(first, address);
    places.step = x.steps[PredictCall::channel_axis];
    places.even = first % tile_.channels + L::width <= tile_.channels;
    for (int lane = 0; !places.even && lane < L::width; ++lane) {
      places.offsets[lane] = at_sample(first + lane < samples_ ? first + lane : samples_ - 1, address) - places.first;
    }
    return places;
  }

  [[nodiscard]] Places of_antenna(const PredictCall::Array& x, int pack, std::int32_t Baseline::* antenna) const {
    return places_of(x, pack, [&](const Baseline& own, Index channel) { return call_.of_antenna(x, own.time, own.*antenna, channel); });
  }

  [[nodiscard]] Places of_row(const PredictCall::Array& x, int pack) const {
    return places_of(x, pack, [&](const Baseline& own, Index channel) { return call_.of_row(x, own.row, channel); });
  }

  void add_source(Index source) const {
    const auto load = [&](const PredictCall::Array& x, const Places& places) SHOAL_INLINE_LAMBDA {
      return Io::load(x, places, source * x.steps[PredictCall::source_axis]);
    };
    for (int pack = 0; pack < packs_; ++pack) {
      Sums& own = sums_[pack];
      if (call_.coherency.present()) {
        prefetch_coherency(pack, source);
      }
      if (!call_.dde1.present()) {
        own.sum = own.sum + load(call_.coherency, own.coherency);
        continue;
      }
      Lanes left = load(call_.dde1, own.dde1);
      if (call_.coherency.present()) {
        left = left * load(call_.coherency, own.coherency);
      }
      own.sum = algo::add_times_adjoint(own.sum, left, load(call_.dde2, own.dde2));
    }
  }

  /// The rows of a tile are runs too short for the processor to foresee.
  SHOAL_INLINE void prefetch_coherency(int pack, Index source) const {
    constexpr int bytes = sizeof(Lanes);
    const int later = pack + 4096 / bytes;
    const bool wraps = later >= packs_;
    const std::intptr_t first = sums_[wraps ? later % packs_ : later].coherency.first +
                                (source + (wraps ? 1 : 0)) * call_.coherency.steps[PredictCall::source_axis];
#pragma GCC unroll 8
    for (int offset = 0; offset < bytes; offset += 64) {
      __builtin_prefetch(&Operand::element<const std::byte>(first + offset));
    }
  }

  void finish(int pack, double& chi_squared) const {
    Lanes vis = sums_[pack].sum;
    if (call_.base.present()) {
      vis = vis + Io::load(call_.base, of_row(call_.base, pack));
    }
    if (call_.die1.present()) {
      vis = algo::add_times_adjoint(Lanes::zeros(), Io::load(call_.die1, of_antenna(call_.die1, pack, &Baseline::antenna1)) * vis,
                                    Io::load(call_.die2, of_antenna(call_.die2, pack, &Baseline::antenna2)));
    }
    if (!call_.flags.present() && !call_.observed.present()) {
      Io::store(call_.vis, of_row(call_.vis, pack), vis);
      return;
    }
    algo::Jones<R, Count> singles[L::width];
    Io::from_lanes(vis, singles);
    for (int lane = 0; lane < L::width && pack * L::width + lane < samples_; ++lane) {
      at_sample(pack * L::width + lane, [&](const Baseline& own, Index channel) {
        chi_squared += flag_and_compare(call_, own.row, channel, singles[lane]);
        if (call_.vis.present()) {
          store_entries(call_.vis, call_.of_row(call_.vis, own.row, channel), singles[lane]);
        }
      });
    }
  }

  const PredictCall& call_;
  const PredictTile& tile_;
  int samples_;
  int packs_;
  Sums* sums_;
};

double predict(const PredictCall& call, const PredictTile& tile, std::byte* scratch) {
  if (call.count == 4) {
    return TilePrediction<4>(call, tile, scratch).run();
  }
  return call.count == 2 ? TilePrediction<2>(call, tile, scratch).run() : TilePrediction<1>(call, tile, scratch).run();
}

}  // namespace
}  // namespace SHOAL_ISA

template <>
JonesKernels jones_kernels<InstructionSet::SHOAL_ISA, SHOAL_ISA::R>() {
  return {SHOAL_ISA::multiply, SHOAL_ISA::predict};
}

}  // namespace shoal::detail
