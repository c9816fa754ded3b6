// The SIMD kernels for Jones matrices, for the instruction set SHOAL_ISA and the element type SHOAL_TYPE.
#include "cpu/jones_io.hpp"
#include "cpu/jones_kernels.hpp"

namespace shoal::detail {
namespace SHOAL_ISA {
namespace {

using R = algo::LaneOf<NumberFor<ElementType::SHOAL_TYPE>>;
using L = Pack<R>;
using Places = JonesPlaces<R>;

/// Walks a chain's items in one of its arrays.
class ChainCursor {
 public:
  /// In the product.
  ChainCursor(const ChainCall& call, Index item) : call_(&call), array_(&call.product), address_(call.product.address) {
    for (int axis = 0; axis < call.rank; ++axis) {
      move(axis, item % call.extents[axis]);
      item /= call.extents[axis];
    }
  }

  /// At the same item of another array.
  [[nodiscard]] SHOAL_INLINE ChainCursor of(const ChainCall::Array& array) const {
    ChainCursor other = *this;
    other.array_ = &array;
    other.address_ = array.address;
    for (int axis = 0; axis < call_->rank; ++axis) {
      other.address_ += place_[axis] * array.steps[axis];
    }
    return other;
  }

  /// Takes a Lane's worth of the `left` items.
  SHOAL_INLINE const Places& take(int left) {
    places_.first = address_;
    places_.step = array_->steps[0];
    places_.even = left >= L::width && place_[0] + L::width <= call_->extents[0];
    if (places_.even) {
      advance(L::width);
    }
    for (int lane = 0; !places_.even && lane < L::width; ++lane) {
      places_.offsets[lane] = address_ - places_.first;
      advance(lane + 1 < left ? 1 : 0);
    }
    return places_;
  }

 private:
  SHOAL_INLINE void move(int axis, Index by) {
    place_[axis] += by;
    address_ += by * array_->steps[axis];
  }

  SHOAL_INLINE void advance(int by) {
    move(0, by);
    for (int axis = 0; axis + 1 < call_->rank && place_[axis] == call_->extents[axis]; ++axis) {
      move(axis, -place_[axis]);
      move(axis + 1, 1);
    }
  }

  const ChainCall* call_;
  const ChainCall::Array* array_;
  std::intptr_t address_;
  Index place_[ChainCall::most_axes] = {};
  Places places_ = {};
};

/// The items of a chain that are taken together, and how far ahead they are prefetched.
constexpr int run_items = 2048 / sizeof(algo::Jones<R, 4>);

/// The processor's own prefetcher starts anew with each run and page, and leaves half of the bandwidth unused.
template <int Count, bool Written>
SHOAL_INLINE void prefetch_ahead(const Places& places) {
  const std::intptr_t first = places.first + run_items * places.step;
#pragma GCC unroll 8
  for (int offset = 0; offset < int{sizeof(algo::Jones<L, Count>)}; offset += 64) {
    __builtin_prefetch(&Operand::element<const std::byte>(first + offset), Written ? 1 : 0);
  }
}

template <int Count>
void extend_chains(const ChainCall& call, int k, const ChainCursor& start, int items, algo::Jones<L, 4>* chains) {
  const ChainCall::Term& term = call.terms[k];
  ChainCursor cursor = start.of(term);
  for (int first = 0; first < items; first += L::width) {
    const Places& places = cursor.take(items - first);
    prefetch_ahead<Count, false>(places);
    extend_chain(*chains++, k == 0, term, JonesIo<R, Count>::load(term, places));
  }
}

/// The chains of a run of items stay in the first-level cache, and take one term after another. Reading all terms side
/// by side is three times slower where they lie a power of two apart. A run is as long as the prefetches reach, so all
/// terms are on their way from memory at once.
void multiply(const ChainCall& call, Index begin, Index end) {
  algo::Jones<L, 4> chains[run_items / L::width];
  for (; begin < end; begin += run_items) {
    const auto items = static_cast<int>(end - begin < run_items ? end - begin : run_items);
    const ChainCursor start(call, begin);
    for (int k = 0; k < call.term_count; ++k) {
      const int count = call.terms[k].count;
      (count == 4 ? extend_chains<4> : count == 2 ? extend_chains<2> : extend_chains<1>)(call, k, start, items, chains);
    }
    ChainCursor cursor = start.of(call.product);
    for (int first = 0; first < items; first += L::width) {
      const Places& places = cursor.take(items - first);
      prefetch_ahead<4, true>(places);
      JonesIo<R, 4>::store(call.product, places, chains[first / L::width]);
    }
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
    return places_of(x, pack, [&](const Baseline& own, Index channel) {
      return call_.of_antenna(x, own.time, own.*antenna, channel);
    });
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
      vis = algo::add_times_adjoint(Lanes::zeros(),
                                    Io::load(call_.die1, of_antenna(call_.die1, pack, &Baseline::antenna1)) * vis,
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
