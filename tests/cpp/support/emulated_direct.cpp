// The kernels of the route cuda-direct on fibres.
#include "cuda/direct_factors.hpp"
#include "cuda/linear_direct.hpp"
#include "cuda/product_direct.hpp"
#include "cuda/warp_cholesky.hpp"
#include "support/emulated_block.hpp"

namespace shoal::test {
namespace {

using namespace detail;
using namespace detail::cuda;

template <class S, class View>
void factor(const LinearCall& call, Schedule schedule) {
  const DirectFactors<S, View> factors(call);
  const bool kept = writes_factors(call.operation);
  with_direct_size(call.a.rows, [&]<class Size>(Size) {
    constexpr int size = Size::value;
    if constexpr (size <= cuda_direct_lane_limit) {
      for (int member = 0; member < factors.batch; ++member) {
        kept ? factors.template eliminate_alone<true, size>(member)
             : factors.template eliminate_alone<false, size>(member);
      }
    } else {
      for (int first = 0; first < factors.batch; first += warp_size / size) {
        run_block<size, warp_size>(schedule, 0, [&](auto team, int thread, std::byte* /*shared*/) {
          const int member = first + thread / size;
          kept ? factors.template factor<true>(team, member) : factors.template factor<false>(team, member);
        });
      }
    }
  });
}

template <class S, class View>
void solve(const LinearCall& call, Schedule schedule) {
  const DirectSystem<S, View> system(call);
  const Seat seats = system.seats();
  for (int block = 0; block * seats.member < system.batch; ++block) {
    run_block<flexible>(schedule, seats.row * seats.column * seats.member, system.bytes(seats),
                        [&](auto team, int thread, std::byte* shared) {
                          const int line = thread / seats.row;
                          system.solve(team, seats, {team.rank(), line % seats.column, line / seats.column}, block,
                                       reinterpret_cast<S*>(shared));
                        },
                        {seats.row});
  }
}

template <class S>
void factor_definite(const LinearCall& call, Schedule schedule) {
  with_cholesky_tiles<S>(call.a.rows, [&]<class Tiles>(Tiles) {
    for (Index b = 0; b < call.a.batch; ++b) {
      run_block<warp_size>(schedule, 0, [&]<class Warp>(Warp warp, int /*thread*/, std::byte* /*shared*/) {
        WarpCholesky<S, Tiles::value, Warp>(warp, static_cast<int>(call.a.rows)).run(call, b);
      });
    }
  });
}

/// Its threads never meet.
template <class S, class View>
void multiply(const ProductCall& call) {
  const DirectProduct<S, View> product(call);
  for (int member = 0; member < product.batch; ++member) {
    for (int thread = 0; thread < product.tiles() * warp_size; ++thread) {
      product.multiply(member, thread / warp_size, thread % warp_size);
    }
  }
}

}  // namespace

void emulate_product_direct(const ProductCall& call) {
  with_number(call.c.type,
              [&]<class S>(S) { (has_short_views(call) ? multiply<S, ShortView> : multiply<S, LongView>)(call); });
}

void emulate_linear_direct(const LinearCall& call, Schedule schedule) {
  const bool factors = eliminates(call.operation);
  with_number(call.a.type, [&]<class S>(S) {
    if (call.operation == Operation::cholesky) {
      factor_definite<S>(call, schedule);
    } else if (has_short_views(call)) {
      (factors ? factor<S, ShortView> : solve<S, ShortView>)(call, schedule);
    } else {
      (factors ? factor<S, LongView> : solve<S, LongView>)(call, schedule);
    }
  });
}

}  // namespace shoal::test
