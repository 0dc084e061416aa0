// What an application's own users are told: in its Giveway tab, its executors' removals and its
// log.
#include "agent/status/spark_ui.h"

#include "agent/runtime/actuator.h"
#include "agent/runtime/wait_log.h"
#include "common/log.h"
#include "common/text.h"
#include "tests/unit/policy/world.h"

namespace giveway::policy {
namespace {

using ::testing::StartsWith;

// The application "a" holds all four executors, and "b" wants two.
class OwnUsers : public ::testing::Test {
 protected:
  OwnUsers() {
    b_.name = "etl";
    b_.user = "alice";
    world_.snapshot.self = "b";
  }

  [[nodiscard]] snapshot::DecisionInput Input() const {
    return {.settings = world_.settings,
            .snapshot = world_.snapshot,
            .agents = {{"a", snapshot::AgentState::kLive}, {"b", snapshot::AgentState::kLive}},
            .reclaims = reclaims_};
  }

  // An agent's rounds, once a second. Returns the lines that they log.
  std::vector<std::string> LoggedIn(std::chrono::seconds time) {
    std::vector<std::string> lines;
    const log::Diversion diverted([&](std::string_view line) { lines.emplace_back(line); });
    for (int round = 0; round < time.count(); ++round) {
      world_.snapshot.now += 1s;
      waits_.Note(Input(), world_.After(), world_.snapshot.now);
    }
    return lines;
  }

  driver::Display Shown(const std::string& problem = "") {
    world_.snapshot.now += 1s;
    tab_.Note(Input(), report_);
    return tab_.Show(Input(), world_.After(), problem, world_.snapshot.now + 3s);
  }

  std::string FactOnTab(std::string_view name) {
    for (const auto& fact : Shown().facts) {
      if (fact.name == name) return fact.text;
    }
    return "";
  }

  World world_{8};
  Application& a_ = World::Give(world_.Add("a", 100), 4);
  Application& b_ = world_.Add("b", 2);
  std::vector<Reclaim> reclaims_;
  driver::Report report_;
  runtime::WaitLog waits_;
  status::SparkTab tab_{false};
};

TEST_F(OwnUsers, TheLogHasOneLineForEachReasonAndOneForTheEnd) {
  a_.fixed = "it has no agent";
  EXPECT_THAT(LoggedIn(60s), ElementsAre(HasSubstr("a gives nothing back: it has no agent")));
  b_.wanted = 3;
  EXPECT_THAT(LoggedIn(60s), IsEmpty()) << "only a number has changed";

  a_.fixed.clear();
  b_.wanted = 2;
  a_.executors[0].draining = a_.executors[1].draining = Draining{.beneficiary = "b"};
  EXPECT_THAT(
      LoggedIn(10s),
      ElementsAre(StartsWith("waiting: it holds 0 executors, and wants 2; a is giving way")));

  a_.executors.resize(2);
  a_.executors[0].draining = a_.executors[1].draining = std::nullopt;
  World::Give(b_, 2);
  EXPECT_THAT(LoggedIn(60s), ElementsAre("no longer waiting, after " + FormatDuration(130s) +
                                         ": it holds 2 executors and wants 2"));
}

TEST_F(OwnUsers, ShortWaitsAreNotLogged) {
  a_.fixed = "it has no agent";
  for (int i = 0; i < 40; ++i) {
    b_.wanted = i % 2 == 0 ? 2 : 0;
    EXPECT_THAT(LoggedIn(3s), IsEmpty());
  }
}

TEST_F(OwnUsers, AGapBetweenStagesDoesNotEndAWait) {
  a_.fixed = "it has no agent";
  EXPECT_THAT(LoggedIn(10s), SizeIs(1));
  b_.wanted = 0;
  EXPECT_THAT(LoggedIn(3s), IsEmpty());
  b_.wanted = 2;
  EXPECT_THAT(LoggedIn(60s), IsEmpty());
}

TEST_F(OwnUsers, AReasonThatFlickersIsLoggedOnceHoweverLongItDoes) {
  std::size_t lines = 0;
  for (int i = 0; i < 100; ++i) {
    a_.fixed = i % 2 == 0 ? "it has no agent" : "";
    lines += LoggedIn(2s).size();
    EXPECT_EQ(lines, i < 15 ? 0 : 1) << i;
  }
}

TEST_F(OwnUsers, AnOrderToDrainSaysForWhomOrWhy) {
  world_.snapshot.self = "a";
  const auto removal = [&](Drain drain) {
    drain.application = "a";
    drain.executor = "1";
    return runtime::OrdersFor(world_.snapshot, {.drains = {drain}}).removals.at("1");
  };
  EXPECT_EQ(removal({.beneficiary = "b"}),
            "Giveway gave it back for etl (user alice, id b): another application is below its "
            "share.");
  EXPECT_EQ(removal({.reason = Reason::kOverLimit}),
            "Giveway gave it back: it is beyond a limit in the configuration.");
  EXPECT_THAT(removal({.node_leaves = true}), HasSubstr("its node is leaving"));
  b_.name = "\n\xff" + std::string(100'000, 'x');
  const std::string cut = removal({.beneficiary = "b"});
  EXPECT_THAT(cut, HasSubstr("for \\nxxx"));
  EXPECT_THAT(cut, HasSubstr("x... (user alice, id b)"));
  EXPECT_LT(cut.size(), 400);
}

TEST_F(OwnUsers, TheTabHasTheShareAndTheReasons) {
  a_.min_executors = 4;
  EXPECT_EQ(FactOnTab("Share"), "2 executors");
  EXPECT_THAT(FactOnTab("Why It Waits"), HasSubstr("minimum"));
  EXPECT_EQ(FactOnTab("Why It Keeps More"), "");
  world_.snapshot.self = "a";
  EXPECT_THAT(FactOnTab("Why It Keeps More"), HasSubstr("minExecutors is 4"));
  EXPECT_THAT(Shown().notices, IsEmpty());
  world_.snapshot.controls = {{.set_by = "root"}};
  EXPECT_THAT(Shown().controls, ElementsAre(StartsWith("Sharing is paused")));
}

TEST_F(OwnUsers, TheTabSaysWhenItsWordsCannotBeReliedOn) {
  EXPECT_THAT(Shown("the master is away").notices,
              ElementsAre(HasSubstr("the master is away"), HasSubstr(FormatDuration(3s) + " old")));
  const driver::Display first = status::SparkTab(true).Show({}, {}, "no board", 0s);
  EXPECT_THAT(first.notices, ElementsAre(HasSubstr("dry run"), HasSubstr("no board")));
  EXPECT_THAT(first.facts, IsEmpty());
  b_.dropped_events = true;
  EXPECT_THAT(FactOnTab("Note"), HasSubstr("Spark has dropped listener events"));
}

TEST_F(OwnUsers, TheTabKeepsReclaimsWhoseOtherPartyHasEnded) {
  a_.name = "batch";
  const Drain order{.application = "a", .executor = "1", .node = "n1", .beneficiary = "b"};
  reclaims_ = {{.number = 1, .order = order, .state = ReclaimState::kDone},
               {.number = 2, .order = order},
               {.number = 3, .order = {.application = "a", .beneficiary = "c"}}};
  report_.reclaims = {{.number = 1, .order = {.application = "b", .beneficiary = "a"}}};
  EXPECT_EQ(Shown().got.at(0).outcome, "waiting for its tasks");

  world_.snapshot.applications.erase(world_.snapshot.applications.begin());
  reclaims_.clear();
  const driver::Display later = Shown();
  ASSERT_THAT(later.got, SizeIs(2));
  EXPECT_THAT(later.got[0].outcome, StartsWith("unknown"));
  EXPECT_EQ(later.got[1].outcome, "nothing lost");
  EXPECT_EQ(later.got[1].other, "batch (user a, id a)");
  EXPECT_EQ(later.given.at(0).other, "batch (user a, id a)");
}

}  // namespace
}  // namespace giveway::policy
