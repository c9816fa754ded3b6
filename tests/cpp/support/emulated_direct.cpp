// The kernels of the route cuda-direct on fibres.
#include "cuda/direct_columns.hpp"
#include "cuda/direct_factors.hpp"
#include "cuda/direct_rows.hpp"
#include "cuda/product_direct.hpp"
#include "cuda/warp_cholesky.hpp"
#include "support/emulated_block.hpp"

namespace shoal::test {
namespace {

using namespace detail;
using namespace detail::cuda;

template <class S, class View, Operation Work, int Size>
void factor(const LinearCall& call, Schedule schedule) {
  const DirectFactors<S, View> factors(call);
  if constexpr (constexpr int threads = direct_team_size<S, View, Work, Size>(); threads == 1) {
    for (int member = 0; member < factors.batch; ++member) {
      factors.template eliminate_alone<Work, Size>(member);
    }
  } else {
    constexpr int teams = warp_size / threads;
    constexpr int tile = Size * (Size + 1);
    for (int first = 0; first < factors.batch; first += teams) {
      run_block<threads, warp_size>(schedule, sizeof(S) * teams * tile,
                                    [&](auto team, int thread, [[maybe_unused]] std::byte* shared) {
                                      const int member = first + thread / threads;
                                      if constexpr (Size <= cuda_direct_lane_limit) {
                                        factors.template eliminate_in_pair<Work>(team, member);
                                      } else {
                                        S* const own = reinterpret_cast<S*>(shared) + thread / threads * tile;
                                        factors.template factor<Work, Size>(team, member, own);
                                      }
                                    });
    }
  }
}

template <class S, class System>
void run_system(const System& system, Seat seats, Schedule schedule) {
  for (int block = 0; block * seats.member < system.batch; ++block) {
    run_block<flexible>(schedule, seats.along * seats.turn * seats.member, system.bytes(seats),
                        [&](auto team, int thread, std::byte* shared) {
                          const int line = thread / seats.along;
                          system.solve(team, seats, {team.rank(), line % seats.turn, line / seats.turn}, block,
                                       reinterpret_cast<S*>(shared));
                        },
                        {seats.along});
  }
}

/// The bits must depend neither on the kernel nor on its seats.
template <class S, class View>
void solve(const LinearCall& call, Schedule schedule) {
  if (call.a.rows <= direct_rows_limit && (schedule == Schedule::descending) == (call.x.cols > 1)) {
    const auto run = [&](const auto& rows) { run_system<S>(rows, rows.seats(), schedule); };
    call.a.rows <= warp_size ? run(DirectRows<S, View, 1>(call)) : run(DirectRows<S, View, 2>(call));
    return;
  }
  const DirectColumns<S, View> system(call, 99 << 10);
  const Seat seats = system.seats();
  run_system<S>(system, schedule == Schedule::shuffled ? seats : Seat{seats.along, 1, 3}, schedule);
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
              [&]<class S>(S) { (suits<ShortView>(call) ? multiply<S, ShortView> : multiply<S, LongView>)(call); });
}

void emulate_linear_direct(const LinearCall& call, Schedule schedule) {
  with_number(call.a.type, [&]<class S>(S) {
    if (call.operation == Operation::cholesky) {
      factor_definite<S>(call, schedule);
    } else if (eliminates(call.operation)) {
      with_direct_kernel(call,
                         [&]<class View, Operation Work, int Size>() { factor<S, View, Work, Size>(call, schedule); });
    } else {
      (suits<ShortView>(call) ? solve<S, ShortView> : solve<S, LongView>)(call, schedule);
    }
  });
}

}  // namespace shoal::test
