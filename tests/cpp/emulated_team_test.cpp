// The emulated Team finds the faults that it is there to find.
#include "support/emulated_team.hpp"

#include <gtest/gtest.h>

#include <array>

namespace shoal::test {
namespace {

/// Thread 0 writes 7, the team does `between`, and this is what thread 1 then reads.
template <class Between>
int value_seen(Schedule schedule, Between between) {
  std::array<int, 4> scratch{};
  run_team<4>(schedule, scratch, [&](auto team, std::array<int, 4>& shared) {
    if (team.rank() == 0) {
      shared[0] = 7;
    }
    between(team);
    if (team.rank() == 1) {
      shared[1] = shared[0];
    }
  });
  return scratch[1];
}

TEST(EmulatedTeam, ABarrierOrdersMemoryUnderEverySchedule) {
  for (const auto schedule : {Schedule::ascending, Schedule::descending, Schedule::shuffled, Schedule::isolated}) {
    EXPECT_EQ(value_seen(schedule, [](auto team) { team.sync(); }), 7);
  }
}

TEST(EmulatedTeam, AForgottenBarrierShows) {
  EXPECT_EQ(value_seen(Schedule::ascending, [](auto) {}), 7);
  EXPECT_EQ(value_seen(Schedule::descending, [](auto) {}), 0);
}

TEST(EmulatedTeam, AShuffleIsNoFence) {
  EXPECT_EQ(value_seen(Schedule::isolated, [](auto team) { EXPECT_EQ(team.sum(team.rank()), 6); }), 0);
}

TEST(EmulatedTeam, MeetingAtDifferentCollectivesFails) {
  const auto only_one_waits = [](auto team) {
    if (team.rank() == 2) {
      team.sync();
    }
  };
  EXPECT_THROW(value_seen(Schedule::ascending, only_one_waits), std::logic_error);
}

}  // namespace
}  // namespace shoal::test
