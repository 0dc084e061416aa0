#include <gmock/gmock.h>

#include <stdexcept>

#include "agent/sim/command.h"
#include "agent/sim/model/simulation.h"
#include "agent/sim/reader.h"
#include "agent/sim/report.h"
#include "common/json.h"
#include "tests/unit/config/scratch_file.h"

namespace giveway::sim {
namespace {

using namespace std::chrono_literals;
using config::ScratchFile;
using testing::HasSubstr;

std::string Example(const std::string& name) {
  return GIVEWAY_SOURCE_DIR "/examples/" + name + ".toml";
}

Scenario Read(const std::string& path) {
  auto scenario = ReadScenario(path);
  if (!scenario) throw std::runtime_error(scenario.error().message);
  return *scenario;
}

std::vector<int> Final(const Outcome& outcome) {
  std::vector<int> executors;
  executors.reserve(outcome.fates.size());
  for (const Fate& fate : outcome.fates) executors.push_back(fate.executors);
  return executors;
}

std::string Printed(const Options& options) {
  testing::internal::CaptureStdout();
  EXPECT_TRUE(Run(options));
  return testing::internal::GetCapturedStdout();
}

TEST(Examples, EndAsTheirFirstLinesSay) {
  struct Case {
    const char* name;
    std::vector<int> executors;
    std::optional<int> moves;
  };
  const Case cases[] = {
      {"demo", {2, 2}, 2},
      {"weights", {1, 3}, 3},
      {"shares/demand", {13, 13, 11, 3}},
      {"shares/weights", {20, 10, 10, 5}},
      {"shares/minimums", {20, 18, 0, 2}},
      {"shares/surplus", {99, 1}, 1},
      {"shares/dominant", {3, 2}, 1},
      {"shares/idle", {0, 0, 8}},
      {"queues", {750, 750}, 750},
      {"borrow-only", {0, 1, 7}},
      {"owned", {2, 4}, 4},
      {"groups", {4, 2, 6}, 6},
      {"faults", {3, 3, 3, 3}},
      {"rollout", {2, 6}, 6},
  };
  for (const auto& [name, executors, moves] : cases) {
    const Scenario scenario = Read(Example(name));
    const Outcome outcome = Simulate(scenario, Sharing::kGiveway);
    const Summary summary = Summarise(scenario, outcome);
    EXPECT_EQ(Final(outcome), executors) << name;
    EXPECT_EQ(summary.reclaims, moves.value_or(summary.reclaims)) << name;
    EXPECT_LT(summary.last_reclaim, scenario.duration - 1min) << name;
    EXPECT_EQ(summary.lost_work, 0s) << name;
  }
}

TEST(Examples, UnlentCoresStayFreeThroughoutAndLentOnesReturnAtOnce) {
  const Outcome outcome = Simulate(Read(Example("owned")), Sharing::kGiveway);
  const auto& batch = outcome.fates[0].timeline;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    EXPECT_LE(batch[i].held + outcome.fates[1].timeline[i].held, 12);
  }
  // Research arrives at 90 s, and the batch job's tasks take up to 2.4 s.
  EXPECT_LT(outcome.fates[0].tally.reclaims.back().decided, 93s);
}

TEST(Examples, OneOwnedSlotIsNeverTakenAndGroupsAreNotDisturbed) {
  const Outcome borrowers = Simulate(Read(Example("borrow-only")), Sharing::kGiveway);
  EXPECT_THAT(borrowers.fates[1].tally.waits, testing::ElementsAre(testing::Lt(10s)));
  const Outcome groups = Simulate(Read(Example("groups")), Sharing::kGiveway);
  EXPECT_THAT(groups.fates[0].tally.reclaims, testing::IsEmpty());
}

TEST(Examples, InTheTreeThreeNotebooksGainNothing) {
  const std::vector<int> held = Final(Simulate(Read(Example("tree")), Sharing::kGiveway));
  EXPECT_NEAR(held[1] + held[2] + held[3], held[4], 1);
  EXPECT_EQ(held[5], 2);
  EXPECT_EQ(held[6], 2);
}

TEST(Examples, TurnsEndTheWaitThatStockSparkLeaves) {
  const Scenario scenario = Read(Example("turns"));
  EXPECT_LT(Summarise(scenario, Simulate(scenario, Sharing::kGiveway)).worst_wait, 140s);
  EXPECT_GT(Summarise(scenario, Simulate(scenario, Sharing::kStock)).worst_wait, 19min);
}

TEST(Examples, BurstsOfShortCellsCauseFewMovesAndSlotsFillTheGaps) {
  Scenario scenario = Read(Example("bursty-cells"));
  const Summary plain = Summarise(scenario, Simulate(scenario, Sharing::kGiveway));
  EXPECT_LT(plain.reclaims, 100);
  EXPECT_GT(plain.utilisation, 0.65);
  EXPECT_LT(plain.median_job, 8s);
  scenario.duration = 10min;
  scenario.settings.drain_settings.max_slots = 6;
  const Summary lent = Summarise(scenario, Simulate(scenario, Sharing::kGiveway));
  EXPECT_GT(lent.utilisation, 0.85);
  EXPECT_LE(lent.utilisation, 1);
}

TEST(LongTasks, ANewcomerWaitsForItsBoundAndOneStart) {
  Scenario scenario = Read(Example("demo"));
  scenario.workloads[0].task = 30min;
  scenario.settings.drain_settings.first_executor_within = 30s;
  const Summary summary = Summarise(scenario, Simulate(scenario, Sharing::kGiveway));
  EXPECT_LT(summary.worst_wait, 35s);
  EXPECT_EQ(summary.killed_tasks, 2);
}

TEST(Faults, ADeadAgentsLoanRunsOut) {
  Scenario scenario = Read(Example("bursty-cells"));
  scenario.duration = 5min;
  scenario.settings.drain_settings.max_slots = 6;
  scenario.faults = {{.kind = Fault::Kind::kAgentDies, .at = 2min}};
  const auto busy = [&](Millis at) {
    const auto timeline = Simulate(scenario, Sharing::kGiveway).fates[0].timeline;
    const Holding holding = timeline.at(timeline.size() * at / scenario.duration);
    return holding.busy - holding.held;
  };
  EXPECT_GT(busy(119s), 0);
  EXPECT_LE(busy(4min), 0);
}

TEST(Rivals, EachPaysItsOwnPriceBesideNotebooks) {
  const Scenario scenario = Read(Example("notebooks"));
  const auto under = [&](Sharing sharing) {
    return Summarise(scenario, Simulate(scenario, sharing));
  };
  const Summary giveway = under(Sharing::kGiveway);
  EXPECT_LT(giveway.worst_wait, 15s);
  EXPECT_EQ(giveway.lost_work, 0s);
  EXPECT_GT(giveway.parked_bytes, 0);
  EXPECT_GT(under(Sharing::kStock).worst_wait, 10min);
  EXPECT_LT(under(Sharing::kStaticSplit).utilisation, giveway.utilisation);
  const Summary killing = under(Sharing::kBlindKill);
  EXPECT_GT(killing.median_wait, 15s);
  EXPECT_GT(killing.lost_work, 1min);
}

TEST(Faults, ADeadAgentsCapRunsOut) {
  Scenario scenario = Read(Example("demo"));
  scenario.faults = {{.kind = Fault::Kind::kAgentDies, .at = 50s, .application = "batch"}};
  scenario.workloads[1].leaves = 55s;
  scenario.duration = 70s;
  EXPECT_THAT(Final(Simulate(scenario, Sharing::kGiveway)), testing::ElementsAre(4, 0));
}

TEST(Command, PrintsJsonThatASeedRepeats) {
  const std::string printed = Printed({.file = Example("demo"), .json = true});
  EXPECT_TRUE(json::Parse(printed, [](const json::View& root) {
    EXPECT_EQ(root["final"]["newcomer"].Int(), 2);
    EXPECT_EQ(root["reclaims"].Int(), 2);
    EXPECT_NEAR(root["last_reclaim_s"].Number(), 33, 3);
    EXPECT_EQ(root["compared"]["stock"]["final"]["newcomer"].Int(), 0);
  }));
  EXPECT_EQ(printed, Printed({.file = Example("demo"), .json = true, .seed = 1}));
  EXPECT_NE(printed, Printed({.file = Example("demo"), .json = true, .seed = 2}));
}

TEST(Command, PassingRecordsByReferenceChangesNothing) {
  Scenario scenario = Read(Example("faults"));
  scenario.duration = 5min;
  const auto played = [&](bool stored_format) {
    return JsonReport(scenario, {Simulate(scenario, Sharing::kGiveway,
                                          {.agents = {.stored_format = stored_format}})});
  };
  EXPECT_EQ(played(false), played(true));
}

TEST(Command, NamesStayText) {
  const ScratchFile scenario("[[node]]\ncores = 2\n[[app]]\nname = \"<b>&\\u001b\"");
  const ScratchFile svg("");
  EXPECT_THAT(Printed({.file = scenario.Path(), .svg = svg.Path()}), HasSubstr(R"(<b>&\x1b)"));
  EXPECT_THAT(*ReadFile(svg.Path(), 1 << 20), HasSubstr(R"(>&lt;b&gt;&amp;\x1b<)"));
}

TEST(Scenario, AConsumerThatIsOnlyNamedHasWeightOne) {
  const Scenario scenario = Read(ScratchFile(R"(
    duration = "1m"
    consumer.q1.weight = 2
    node = [{ cores = 12 }]
    app = [{ consumer = "q1" }, { consumer = "q2", count = 2 }])")
                                     .Path());
  EXPECT_THAT(Final(Simulate(scenario, Sharing::kGiveway)), testing::ElementsAre(8, 2, 2));
  EXPECT_THAT(scenario.warnings,
              testing::ElementsAre(HasSubstr(R"(needs [consumer."q2"], or did you mean 'q1'?)")));
}

TEST(Scenario, AClaimThatTheConfigurationRefusesIsToldOf) {
  const Scenario scenario = Read(ScratchFile(R"(
    consumer.prod.allow = "svc-*"
    node = [{ cores = 12 }]
    app = [{ name = "etl", consumer = "prod" }, { consumer = "prod", user = "svc-a" }])")
                                     .Path());
  EXPECT_THAT(scenario.warnings, testing::ElementsAre(HasSubstr("prod does not allow etl")));
}

TEST(Scenario, OneThatIsTooLargeIsRefusedAtOnce) {
  const std::pair<const char*, const char*> cases[] = {
      {"node = [{ count = 150, cores = 8 }]\napp = [{ count = 300 }]", ""},
      {"node = [{ count = 150, cores = 8 }]\napp = [{ count = 310 }]", "it has 310 agents"},
      {"node = [{ cores = 8 }]\napp = [{ count = 2000, every = '1s', leaves = '1m' }]", ""},
      {"node = [{ count = 20000, cores = 8 }]\napp = [{ wants = 20000 }]", ""},
      {"node = [{ count = 20000, cores = 8 }]\napp = [{ wants = 20001 }]", "20001 executors"},
  };
  for (const auto& [text, message] : cases) {
    const auto scenario = ReadScenario(ScratchFile(text).Path());
    EXPECT_EQ(scenario.has_value(), *message == '\0') << text;
    EXPECT_THAT(scenario ? "" : scenario.error().message, HasSubstr(message));
  }
}

TEST(Scenario, OneWhoseApplicationsPileUpIsCutShort) {
  // Each would be done in two seconds, if its executor fitted anywhere.
  const ScratchFile file(R"(
    node = [{ count = 1, cores = 1 }]
    [[app]]
    count = 1700
    agent = false
    every = "10ms"
    executor.cores = 2
    phases = [{ tasks = 1 }]
    [[app]]
    count = 300
    arrives = "20s"
    executor.cores = 2
    phases = [{ tasks = 1 }])");
  ASSERT_TRUE(ReadScenario(file.Path()));
  EXPECT_THAT(sim::Run({.file = file.Path()}).error().message, HasSubstr("too large: at 20 s"));
}

TEST(Scenario, AMistakeGetsItsLineAndARemedy) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "needs an [[app]]"},
      {"[[app]]\nwant = 3", ":4: unknown key 'want'; did you mean 'wants'?"},
      {"[consumer.a]\nduration = '1m'", ":4: 'duration' is for the whole file; move it above"},
      {"[[app]]\nname = 'a'\n[[app]]\nname = 'a'", ":6: two applications are named 'a'"},
      {"[[app]]\nphases = [{ tasks = 1, idle = '1s' }]", ":4: a phase is either"},
      {"[[app]]\ngroup = 'gpu'", ":4: no node is in a group 'gpu'"},
      {"[[app]]\ncount = 1000000", ":4: 'count' must be a whole number from 1 to"},
      {"[consumer.a]\nowned.cores = 5\n[consumer.b]\nowned.cores = 5",
       ":6: with 'b', the consumers own 10 cores and the nodes have 8 cores"},
  };
  for (const auto& [text, message] : cases) {
    const auto scenario =
        ReadScenario(ScratchFile(std::string("[[node]]\ncores = 8\n") + text).Path());
    ASSERT_FALSE(scenario) << message;
    EXPECT_THAT(scenario.error().message, HasSubstr(message));
  }
}

}  // namespace
}  // namespace giveway::sim
