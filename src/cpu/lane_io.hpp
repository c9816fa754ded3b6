// Moves one entry of a Lane's worth of members between the caller's memory and a Lane.
#pragma once

#include <cstring>

#include "core/patch.hpp"
#include "cpu/pack.hpp"
#include "shoal/algo/scalar/outcome.hpp"

namespace shoal::detail::SHOAL_ISA {

/// The lanes from `count` on repeat the last member. They get the same bits as it does, and so may store them too.
struct Members {
  Index begin;
  int count;
};

/// Where each lane's member lies: its part of the address, in the sense of Operand::member.
template <algo::Lane L, class T>
struct Addresses {
  SHOAL_INLINE Addresses(const Operand& x, Members members) {
    const std::intptr_t first = x.member<T>(members.begin);
    const std::intptr_t step = x.axes[0].stride * Index{sizeof(T)};
    const bool even = members.count == L::width &&
                      (x.evenly_spaced() ||
                       (x.rank > 1 && (x.first + members.begin) % x.axes[0].extent + L::width <= x.axes[0].extent));
    adjacent = even && x.axes[0].stride == 1;
    if (even) {
      for (int lane = 0; lane < L::width; ++lane) {
        of[lane] = first + lane * step;
      }
    } else {
      for (int lane = 0; lane < L::width; ++lane) {
        of[lane] = lane < members.count ? x.member<T>(members.begin + lane) : of[lane - 1];
      }
    }
  }

  SHOAL_INLINE void load(std::intptr_t entry, Packed<T, L>& to) const {
    if constexpr (algo::is_complex<T>) {
      load_part(entry, to.re);
      load_part(entry + size, to.im);
    } else if (adjacent) {
      std::memcpy(&to, place(0, entry), sizeof(L));
    } else {
      load_part(entry, to);
    }
  }

  SHOAL_INLINE void store(const Packed<T, L>& from, std::intptr_t entry) const {
    if constexpr (algo::is_complex<T>) {
      store_part(from.re, entry);
      store_part(from.im, entry + size);
    } else if (adjacent) {
      std::memcpy(place(0, entry), &from, sizeof(L));
    } else {
      store_part(from, entry);
    }
  }

  SHOAL_INLINE void load_part(std::intptr_t entry, L& to) const {
#pragma GCC unroll 8
    for (int lane = 0; lane < L::width; ++lane) {
      std::memcpy(reinterpret_cast<std::byte*>(&to) + lane * size, place(lane, entry), size);
    }
  }

  SHOAL_INLINE void store_part(const L& from, std::intptr_t entry) const {
#pragma GCC unroll 8
    for (int lane = 0; lane < L::width; ++lane) {
      std::memcpy(place(lane, entry), reinterpret_cast<const std::byte*>(&from) + lane * size, size);
    }
  }

  [[nodiscard]] SHOAL_INLINE algo::Real<L>* place(int lane, std::intptr_t entry) const {
    return &Operand::element<algo::Real<L>>(of[lane] + entry);
  }

  static constexpr std::intptr_t size = sizeof(algo::Real<L>);

  std::intptr_t of[L::width];
  bool adjacent;
};

/// One member's number.
template <algo::Lane L>
SHOAL_INLINE algo::Real<L> lane_of(const L& x, int lane) {
  algo::Real<L> number;
  std::memcpy(&number, reinterpret_cast<const std::byte*>(&x) + lane * sizeof(number), sizeof(number));
  return number;
}

template <algo::Lane L>
SHOAL_INLINE algo::Complex<algo::Real<L>> lane_of(const algo::Complex<L>& x, int lane) {
  return {lane_of(x.re, lane), lane_of(x.im, lane)};
}

template <algo::Lane L>
SHOAL_INLINE Status status_in(const L& codes, int lane) {
  return static_cast<Status>(static_cast<int>(lane_of(codes, lane)));
}

template <algo::Lane L>
SHOAL_INLINE void set_lane(L& x, int lane, algo::Real<L> number) {
  std::memcpy(reinterpret_cast<std::byte*>(&x) + lane * sizeof(number), &number, sizeof(number));
}

/// Calls `finish(b, status)` for each member, unless all are `ok` and there is a quicker way to say so.
template <algo::Lane L, class Finish>
SHOAL_INLINE void finish_members(const Operand& status, Members members, algo::Outcome<L> outcome, Finish finish) {
  if (!any(!(outcome.finite && outcome.succeeded))) {
    if (!status.present()) {
      return;
    }
    if (members.count == L::width && status.evenly_spaced() && status.axes[0].stride == 1) {
      static_assert(Status::ok == Status{0});
      std::memset(&status.at<Status>(members.begin), 0, L::width * sizeof(Status));
      return;
    }
  }
  const L finite = select(outcome.finite, L(1), L(0));
  const L succeeded = select(outcome.succeeded, L(1), L(0));
  for (int lane = 0; lane < members.count; ++lane) {
    finish(members.begin + lane,
           algo::status_of<algo::Real<L>>({lane_of(finite, lane) != 0, lane_of(succeeded, lane) != 0, outcome.cause}));
  }
}

[[gnu::noinline]] inline void set_status(const Operand& statuses, Index b, Status status) {
  if (statuses.present()) {
    statuses.at<Status>(b) = status;
  }
}

/// For an algorithm that leaves NaN in the results of failed members itself.
template <algo::Lane L>
SHOAL_INLINE void set_statuses(const Operand& statuses, Members members, algo::Outcome<L> outcome) {
  finish_members(statuses, members, outcome, [&](Index b, Status status) { set_status(statuses, b, status); });
}

}  // namespace shoal::detail::SHOAL_ISA
