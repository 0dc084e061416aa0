// The real agents on clusters whose users, executors and tasks are not alike.
#include <gmock/gmock.h>

#include <algorithm>
#include <stdexcept>

#include "agent/sim/model/simulation.h"
#include "agent/sim/reader.h"
#include "tests/unit/config/scratch_file.h"

namespace giveway::sim {
namespace {

using namespace std::chrono_literals;

struct Played {
  explicit Played(const std::string& text) {
    auto read = ReadScenario(config::ScratchFile(text).Path());
    if (!read) throw std::runtime_error(read.error().message);
    scenario = std::move(*read);
    outcome = Simulate(scenario, Sharing::kGiveway);
    summary = Summarise(scenario, outcome);
  }

  // Mean cores, from that part of the run on.
  [[nodiscard]] double Held(std::size_t workload, double from = 0) const {
    const auto& timeline = outcome.fates[workload].timeline;
    const auto first = static_cast<std::size_t>(from * static_cast<double>(timeline.size()));
    double sum = 0;
    for (std::size_t at = first; at < timeline.size(); ++at) sum += timeline[at].held;
    return sum / static_cast<double>(timeline.size() - first);
  }

  Scenario scenario;
  Outcome outcome;
  Summary summary;
};

TEST(Messy, AUsersApplicationsTakeTurnsWithinTheUsersShare) {
  const Played played(R"(
    duration = "6m"
    policy.turn = "1m"
    node = [{ cores = 6 }]
    app = [{ name = "solo" }, { name = "hog", user = "hog", count = 8, arrives = "20s" }])");
  EXPECT_NEAR(played.Held(0, 0.2), 3, 0.1);
  EXPECT_LT(played.summary.worst_wait, 3min);
}

TEST(Messy, TurnsFollowTheWeightsWhateverTheNumberOfApplications) {
  const Played played(R"(
    duration = "40m"
    policy.turn = "30s"
    consumer = { heavy.weight = 3 }
    node = [{ cores = 1 }]
    app = [{ name = "heavy", consumer = "heavy" }, { name = "plain" },
           { name = "hog", user = "hog", count = 3 }])");
  EXPECT_NEAR(played.Held(0), 0.6, 0.08);
  EXPECT_NEAR(played.Held(1), 0.2, 0.05);
  EXPECT_NEAR(played.Held(2) + played.Held(3) + played.Held(4), 0.2, 0.05);
}

TEST(Messy, ALargeExecutorGetsItsRoomWithinOneTaskAndWithFewDrains) {
  for (const char* seed : {"1", "2", "3"}) {
    const Played played(std::string("seed = ") + seed + R"(
      duration = "8m"
      node = [{ cores = 16, count = 2 }]
      app = [{ name = "small", count = 4, task = "2m", spread = 0.9 },
             { name = "big", arrives = "3m", executor.cores = 8, wants = 1 }])");
    EXPECT_LT(played.outcome.fates[4].tally.waits.at(0), 228s + 30s) << seed;
    EXPECT_EQ(played.outcome.fates[4].executors, 1) << seed;
    std::ptrdiff_t drains = 0;
    for (const Fate& fate : played.outcome.fates) {
      drains += std::ranges::count_if(fate.tally.reclaims,
                                      [](const Reclaim& each) { return each.decided >= 3min; });
    }
    EXPECT_LE(drains, 12) << seed;
  }
}

TEST(Messy, JobsThatTakeTurnsEndEvenIfKillingIsAllowed) {
  for (const char* settings :
       {"policy.kill_after_grace = true",
        "consumer.c = { weight = 0, kill_after_grace = true, grace = '30s' }",
        "policy.first_executor_within = '10s'"}) {
    const Played played(std::string(settings) + R"(
      duration = "45m"
      node = [{ cores = 2 }]
      [[app]]
      name = "job"
      count = 2
      consumer = "c"
      executor.cores = 2
      phases = [{ tasks = 2, task = "10m" }])");
    for (const Fate& fate : played.outcome.fates) {
      EXPECT_EQ(fate.wanted, 0) << settings;
      EXPECT_LE(fate.tally.killed_tasks, 2) << settings;
    }
  }
}

TEST(Messy, ATaskIsKilledOnlyOnceByAnOwnerWhoKeepsComingBack) {
  const Played played(R"(
    duration = "20m"
    policy = { kill_after_grace = true, grace = "5s", park_after = "1s", idle_timeout = "1s" }
    consumer.owner = { owned.cores = 1, lend = true }
    node = [{ cores = 1 }]
    [[app]]
    name = "job"
    phases = [{ tasks = 1, task = "5m" }]
    [[app]]
    name = "owner"
    consumer = "owner"
    repeat = 100
    phases = [{ idle = "1m" }, { tasks = 1, task = "2s" }])");
  EXPECT_EQ(played.outcome.fates[0].tally.killed_tasks, 1);
  EXPECT_EQ(played.outcome.fates[0].wanted, 0);
}

}  // namespace
}  // namespace giveway::sim
