// One block of a kernel on fibres.
#pragma once

#include <random>
#include <vector>

#include "core/call.hpp"
#include "support/emulated_team.hpp"

namespace shoal::test {

/// A Cluster whose blocks' shared memories lie one after another.
struct EmulatedCluster {
  EmulatedTeam<1> thread;
  std::ptrdiff_t block_bytes;
  int blocks;
  int block;

  void sync() const { thread.sync(); }
  template <class T>
  T& in(int other, T& x) const {
    return *reinterpret_cast<T*>(reinterpret_cast<std::byte*>(&x) + (other - block) * block_bytes);
  }
};

/// Runs `body(team, thread, shared)` for one block, whose shared memory starts as NaN, or in one schedule as noise.
template <int Size, class Body>
void run_block(Schedule schedule, int threads, std::size_t bytes, Body body, TeamSize<Size> size = {}) {
  std::vector shared(bytes, std::byte{0xff});
  if (schedule == Schedule::descending) {
    std::ranges::generate(shared, [noise = std::mt19937(bytes)]() mutable { return static_cast<std::byte>(noise()); });
  }
  emulate(threads, schedule, shared, [&](Emulator& emulator, int thread, std::byte* memory) {
    body(EmulatedTeam<Size>(emulator, thread, size), thread, memory);
  });
}

template <int Size, int Threads = Size, class Body>
void run_block(Schedule schedule, std::size_t bytes, Body body, TeamSize<Size> size = {}) {
  run_block<Size>(schedule, Threads, bytes, body, size);
}

void emulate_linear_direct(const detail::LinearCall& call, Schedule schedule);
void emulate_product_direct(const detail::ProductCall& call);
void emulate_single_solve(const detail::LinearCall& call, Schedule schedule);
void emulate_triangle_block(const detail::TriangleCall& call, Schedule schedule);
void emulate_linear_slabs(const detail::LinearCall& call, Schedule schedule);

/// For a standard problem with n up to 64.
void emulate_eigh_stages(const detail::EighCall& call, Schedule schedule);

}  // namespace shoal::test
