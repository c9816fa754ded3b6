// matmul of large matrices on the host, tile by tile: of any size, with the copies overlapping the products.
#include <deque>

#include "core/host_copy.hpp"
#include "cuda/product_schedule.hpp"
#include "cuda/solvers.hpp"
#include "cuda/tile_mover.hpp"

namespace shoal::detail::cuda {
namespace {

/// The tiles of one operand that the GPU holds.
class TileRing {
 public:
  struct Key {
    Index member;
    Index down;
    Index across;

    bool operator==(const Key&) const = default;
  };

  struct Slot {
    std::byte* memory;
    Key key = {-1, 0, 0};
    Operand block = {};
    Operand tile = {};
    Mark ready = {};
    Mark used = {};
    Index last_step = -1;  ///< That needs it.
  };

  /// Takes its slots from `memory`, and moves that on.
  TileRing(const Operand& whole, Cut down, Cut across, Index slots, std::size_t tile_bytes, std::byte*& memory)
      : whole_(whole), down_(down), across_(across) {
    for (; std::ssize(slots_) < slots; memory += tile_bytes) {
      slots_.push_back({memory});
    }
  }

  /// Whether the tile is here, or no step from `next_step` on needs the one that it would replace.
  [[nodiscard]] bool has_room(Key key, Index next_step) const {
    return slots_[oldest_].last_step < next_step || std::ranges::find(slots_, key, &Slot::key) != slots_.end();
  }

  Slot& fetch(Key key, Index step, TileMover& mover) {
    auto slot = std::ranges::find(slots_, key, &Slot::key);
    if (slot == slots_.end()) {
      slot = slots_.begin() + oldest_;
      oldest_ = (oldest_ + 1) % std::ssize(slots_);
      slot->key = key;
      slot->block = block_of(members_of(whole_, key.member), down_.begin(key.down), across_.begin(key.across),
                             down_.extent(key.down), across_.extent(key.across));
      slot->tile = whole_.present() ? dense_like(slot->block, slot->memory) : slot->block;
      slot->ready = whole_.present() && whole_.read ? mover.upload(slot->block, slot->tile, {slot->used}) : slot->used;
    }
    slot->last_step = step;
    return *slot;
  }

 private:
  Operand whole_;
  Cut down_;
  Cut across_;
  std::vector<Slot> slots_;
  Index oldest_ = 0;
};

class StreamedProduct final : public Solver {
 public:
  StreamedProduct(const Context& context, const Problem& problem, Route route)
      : context_(context), problem_(problem), on_device_(make_solver(context, problem, route)) {}

  void run(const Call& any, std::byte* /*workspace*/, cudaStream_t /*stream*/) const override {
    const auto& call = std::get<ProductCall>(any);
    TileMover mover(context_);
    Problem problem = problem_;
    problem.batch = call.c.batch;
    const ProductSchedule plan = schedule_product(problem, available_bytes(context_));
    std::byte* memory = mover.allocate(plan.bytes(), describe(problem));
    TileRing a(call.a, plan.rows, plan.inner, plan.a_slots, plan.tile_bytes(plan.rows, plan.inner), memory);
    TileRing b(call.b, plan.inner, plan.cols, plan.b_slots, plan.tile_bytes(plan.inner, plan.cols), memory);
    TileRing c(call.c, plan.rows, plan.cols, plan.c_slots, plan.tile_bytes(plan.rows, plan.cols), memory);

    // Uploads are queued as far ahead of the products as there are slots.
    std::deque<std::array<TileRing::Slot*, 3>> fetched;
    for (Index number = 0; number < plan.steps(); ++number) {
      for (Index ahead = number + std::ssize(fetched); ahead < plan.steps(); ++ahead) {
        const auto [member, i, j, k] = plan.step(ahead);
        if (!a.has_room({member, i, k}, number) || !b.has_room({member, k, j}, number) ||
            !c.has_room({member, i, j}, number)) {
          break;
        }
        fetched.push_back({&a.fetch({member, i, k}, ahead, mover), &b.fetch({member, k, j}, ahead, mover),
                           &c.fetch({member, i, j}, ahead, mover)});
      }
      const Index k = plan.step(number).k;
      auto& sum = *fetched.front()[2];
      add_product(call, k == 0, *fetched.front()[0], *fetched.front()[1], sum, mover);
      if (k + 1 == plan.inner.count()) {
        sum.used = mover.download(sum.tile, sum.block, {sum.used});
      }
      fetched.pop_front();
    }
    mover.finish();
  }

 private:
  void add_product(ProductCall call, bool is_first, TileRing::Slot& a, TileRing::Slot& b, TileRing::Slot& c,
                   TileMover& mover) const {
    call.a = a.tile;
    call.b = b.tile;
    call.c = c.tile;
    if (!is_first) {
      call.beta = {1, 0};
      call.c.read = true;
    }
    a.used = b.used = c.used = mover.compute({a.ready, b.ready, c.ready},
                                             [&](cudaStream_t stream) { on_device_->run(call, nullptr, stream); });
  }

  Context context_;
  Problem problem_;
  std::unique_ptr<Solver> on_device_;
};

}  // namespace

std::unique_ptr<Solver> make_streamed_product(const Context& context, const Problem& problem, Route route) {
  return std::make_unique<StreamedProduct>(context, problem, route);
}

}  // namespace shoal::detail::cuda
