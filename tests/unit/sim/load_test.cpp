// Each test is the scenario that needs one of the agent's ways to save load or time.
#include <gmock/gmock.h>

#include "agent/sim/model/simulation.h"

namespace giveway::sim {
namespace {

using namespace std::chrono_literals;

// A full cluster, in which each application holds the one executor that it wants.
Scenario Contented(int applications) {
  Scenario scenario{.nodes = {{.id = "node", .capacity = {applications * 1000L, 1024}}},
                    .duration = 90s};
  for (int number = 0; number < applications; ++number) {
    const std::string id = std::to_string(number);
    scenario.workloads.push_back({.identity = {.id = id, .user = id, .executor_size = {1000}},
                                  .arrives = number * 100ms,
                                  .wants = 1});
  }
  return scenario;
}

// In the last minute of the run.
Load LoadOnceSettled(const Scenario& scenario) {
  Load before;
  const auto inspect = [&](Millis now, const Fleet& fleet, const Cluster& /*cluster*/) {
    if (now <= scenario.duration - 1min) before = fleet.LoadSoFar();
  };
  const Load all = Simulate(scenario, Sharing::kGiveway, {.inspect = inspect}).load;
  return {.decisions = all.decisions - before.decisions,
          .manager_reads = all.manager_reads - before.manager_reads,
          .board_writes = all.board_writes - before.board_writes,
          .lost_claims = all.lost_claims - before.lost_claims};
}

// Application 0 leads and is content, 1 holds the rest, and 2 gets its first work at `begins`.
Millis UntilRoomIsMade(Millis begins, const std::vector<Fault>& faults = {}) {
  Scenario scenario = Contented(3);
  scenario.workloads[1].wants = 100;
  scenario.workloads[2].phases = {{.idle = begins - scenario.workloads[2].arrives}, {.tasks = 100}};
  scenario.faults = faults;
  scenario.duration = begins + 20s;
  return Simulate(scenario, Sharing::kGiveway).fates[1].tally.reclaims.at(0).decided - begins;
}

TEST(Load, InACrowdThoseWhoLackNothingKeepTheirDecisionsForSeconds) {
  EXPECT_LT(LoadOnceSettled(Contented(40)).decisions, 40 * 60 / 2);
}

TEST(Load, InACrowdNewsWakesOnlyThoseItConcerns) {
  Scenario scenario = Contented(40);
  scenario.workloads[39].phases = {{.tasks = 1, .task = 200ms}, {.idle = 200ms}};
  scenario.workloads[39].repeat = 1000;
  EXPECT_LT(LoadOnceSettled(scenario).decisions, 40 * 60);
}

TEST(Load, FiguresThatDriftAreWrittenSeldomAndHurryNobody) {
  const Load load = LoadOnceSettled(Contented(40));
  EXPECT_LT(load.board_writes, 40 * 60 / 4);
  EXPECT_LE(load.manager_reads, 61);
}

TEST(Load, IdleApplicationsWriteNothingSinceReadersAgeTheirRecords) {
  Scenario scenario = Contented(4);
  for (Workload& workload : scenario.workloads) workload.wants = 0;
  const Load load = LoadOnceSettled(scenario);
  // One head for each reading.
  EXPECT_LE(load.board_writes, load.manager_reads + 4);
}

TEST(Load, ACrowdStandsInLineForAVacantLeadership) {
  Scenario scenario = Contented(40);
  for (int number = 0; number < 5; ++number) scenario.workloads[number].leaves = 40s + number * 5s;
  EXPECT_LE(LoadOnceSettled(scenario).lost_claims, 2);
}

TEST(Delay, UrgentNewsHasRoomMadeForANewcomerWellWithinARound) {
  for (Millis begins = 20s; begins < 21s; begins += 200ms) {
    EXPECT_LT(UntilRoomIsMade(begins), 400ms) << begins.count();
  }
}

TEST(Delay, ALeaderWhoseDriverPausesGoesOnServingTheOthers) {
  const Fault pause{.kind = Fault::Kind::kDriverPauses, .at = 15s, .application = "0"};
  EXPECT_LT(UntilRoomIsMade(17s, {pause}), 1s);
}

}  // namespace
}  // namespace giveway::sim
