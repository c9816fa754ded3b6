// Hides the wait for memory behind an iteration. A Lane's worth of matrices is read and written in bursts too short for
// the processor's own prefetcher, and prefetching a whole burst at once would stall just as long.
#pragma once

#include <cstddef>

#include "core/element.hpp"
#include "cpu/pack.hpp"
#include "shoal/algo/scalar/rotation.hpp"
#include "shoal/detail/operand.hpp"

namespace shoal::detail::SHOAL_ISA {

/// The most bytes of one operand that are likely to be found in a core's own cache, and in the shared one.
enum class Cache : Index { own = 1 << 20, shared = 16 << 20 };

/// Prefetching what is in the cache only takes time.
SHOAL_INLINE bool outgrows(Cache cache, const Operand& x) {
  return x.batch * x.rows * x.cols * size_of(x.type) > static_cast<Index>(cache);
}

/// Memory that will be wanted soon.
struct Lines {
  const std::byte* first = nullptr;
  Index bytes = 0;
  Index fetched = 0;

  static constexpr Index line = 64;

  SHOAL_INLINE void fetch(int count) {
    for (int k = 0; k < count && fetched < bytes; ++k, fetched += line) {
      __builtin_prefetch(first + fetched, 0, 2);
    }
  }

  SHOAL_INLINE void fetch_all() const {
    for (Index done = 0; done < bytes; done += line) {
      __builtin_prefetch(first + done, 0, 2);
    }
    if (bytes > 0) {  // It need not start with a line.
      __builtin_prefetch(first + bytes - 1, 0, 2);
    }
  }
};

/// Passes rotations on (shoal/algo/lane/rotations.hpp) and fetches a little with each. An iteration makes about n^2 of
/// them, and two registers' worth of real n x n matrices fill at most 2 n^2 lines.
template <class Rotations, algo::Number S>
struct Prefetching {
  static constexpr bool kept = Rotations::kept;

  Rotations rotations;
  Lines input;
  Lines output;

  template <algo::Lane L>
  SHOAL_INLINE void add(int p, int q, algo::Rotation<L> g) {
    constexpr int count = (sizeof(Packed<S, L>) + 63) / 64;
    input.fetch(count);
    output.fetch(count);
    rotations.add(p, q, g);
  }

  SHOAL_INLINE void flush() { rotations.flush(); }
};

}  // namespace shoal::detail::SHOAL_ISA
