// What holds for whole runs of random clusters, with one agent per application.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "agent/sim/model/simulation.h"
#include "tests/property/policy/generate.h"
#include "tests/property/policy/limits.h"

namespace giveway::sim {
namespace {

using namespace std::chrono_literals;

Outcome Play(const Scenario& scenario) {
  return Simulate(scenario, Sharing::kGiveway, {.samples = 1});
}

// The moves that were decided from `time` on, if any.
std::string MovesSince(Millis time, const Scenario& scenario, const Outcome& outcome) {
  std::string moves;
  for (std::size_t index = 0; index < outcome.fates.size(); ++index) {
    for (const Reclaim& reclaim : outcome.fates[index].tally.reclaims) {
      if (reclaim.decided < time || moves.size() > 600) continue;
      moves += fmt::format(" {} at {} ms ({})", scenario.workloads[index].identity.id,
                           reclaim.decided.count(),
                           EnumNames(reclaim.reason).at(static_cast<std::size_t>(reclaim.reason)));
    }
  }
  return moves;
}

bool HasUsableRoom(std::size_t index, const Scenario& scenario, const Outcome& outcome) {
  const policy::Application& waiter = scenario.workloads[index].identity;
  policy::Resources size = waiter.executor_size;
  size.millicores = std::max<std::int64_t>(size.millicores, 1000);
  std::vector<std::size_t> fitting;
  for (std::size_t at = 0; at < scenario.nodes.size(); ++at) {
    const auto& allowed = waiter.allowed_nodes;
    if (size.FitsIn(outcome.free_room[at]) &&
        (allowed.empty() ||
         std::count(allowed.begin(), allowed.end(), scenario.nodes[at].id) > 0)) {
      fitting.push_back(at);
    }
  }
  // One without a core count would get all of the emptiest node. Only its first may pass a limit.
  if (waiter.executor_size.millicores == 0 && outcome.fates[index].executors > 0) {
    for (const std::size_t at : fitting) {
      size.millicores = std::max(size.millicores, outcome.free_room[at].millicores);
    }
  }
  return std::any_of(fitting.begin(), fitting.end(), [&](std::size_t at) {
    return Limits(scenario.settings, outcome.listing, scenario.nodes[at])
        .Admit(waiter.consumer, size.millicores);
  });
}

TEST(Runs, SettleAndLeaveNoUsableRoomIdle) {
  int moves = 0;
  ForAll(Cases(1000), [&] {
    Scenario scenario = DrawScenario();
    scenario.duration = 6min;
    const Outcome outcome = Play(scenario);
    const std::string late = MovesSince(4min, scenario, outcome);
    Require(late.empty(), "still moving:" + late + Show(scenario));
    for (std::size_t index = 0; index < outcome.fates.size(); ++index) {
      const Fate& fate = outcome.fates[index];
      if (fate.executors < fate.wanted && HasUsableRoom(index, scenario, outcome)) {
        Require(false, fmt::format("app{} waits beside room: {}{}", index + 1, fate.waiting,
                                   Show(scenario)));
      }
    }
    moves += Summarise(scenario, outcome).reclaims;
  });
  EXPECT_GT(moves, Cases(1000)) << "the clusters are too tame to prove anything";
}

TEST(Runs, ARollingChangeCausesNoFight) {
  ForAll(Cases(100), [] {
    Scenario scenario = DrawScenario();
    // Some agents have the new configuration by the calm, and the others do not get it in this run.
    scenario.change = {
        .at = 0s, .over = 2 * kCalmFrom, .stalls_at = kCalmFrom, .settings = DrawPlan()};
    scenario.duration = 6min;
    const std::string late = MovesSince(4min, scenario, Play(scenario));
    Require(late.empty(), "still moving:" + late + Show(scenario));
  });
}

TEST(Runs, LoseNoWorkByDefault) {
  ForAll(Cases(100), [] {
    Scenario scenario = DrawScenario();
    DrawPhases(scenario);
    scenario.duration = 3min;
    const Summary summary = Summarise(scenario, Play(scenario));
    Require(summary.killed_tasks == 0 && summary.lost_work == 0s, "work was lost" + Show(scenario));
  });
}

// A user's further applications wait for longer. The messy clusters check those.
TEST(Runs, TurnsBoundEveryUsersWait) {
  ForAll(Cases(40), [] {
    Scenario scenario{.settings = {.turn = 30s}, .duration = 12min};
    for (const char* id : {"node1", "node2"}) {
      scenario.nodes.push_back(
          {.id = id, .labels = {"main"}, .capacity = {Draw(3, 6) * 1000, 1024}});
    }
    const int count = Draw(3, 8);
    for (int number = 0; number < count; ++number) {
      scenario.workloads.push_back({.identity = {.id = std::to_string(number),
                                                 .user = std::to_string(number),
                                                 .executor_size = {Draw(1, 3) * 1000}},
                                    .arrives = Draw(0, 50) * 1s,
                                    .wants = Draw(1, 9)});
    }
    // At worst all the others go first, two at a time, and each needs a drain and a start.
    const Millis bound = (count / 2 + 1) * (scenario.settings.turn + 10s);
    const Millis worst = Summarise(scenario, Play(scenario)).worst_wait;
    Require(worst <= bound, fmt::format("a wait of {} ms{}", worst.count(), Show(scenario)));
  });
}

}  // namespace
}  // namespace giveway::sim
