// What the status model makes of one reading.
#include "agent/status/model.h"

#include "agent/status/metrics.h"
#include "agent/status/reader.h"
#include "tests/unit/policy/world.h"

namespace giveway::status {
namespace {

using policy::World;
using testing::ElementsAre;

Status StatusOf(const World& world) {
  snapshot::DecisionInput input{.settings = world.settings, .snapshot = world.snapshot};
  input.snapshot.single_look = true;
  return Summarize(Replay(input));
}

std::vector<int> SharesIn(const World& world) {
  std::vector<int> shares;
  for (const ApplicationRow& row : StatusOf(world).applications) shares.push_back(row.share);
  return shares;
}

TEST(Shares, AreWhatWouldBeIfEverybodyGaveWay) {
  World world(8);
  policy::Application& first = World::Give(world.Add("a", 100), 4);
  EXPECT_THAT(SharesIn(world), ElementsAre(4));
  world.Add("b", 100);
  first.fixed = "it has no agent";
  first.executors[0].facts.reset();
  EXPECT_THAT(SharesIn(world), ElementsAre(2, 2));
  first.wanted = 0;
  EXPECT_THAT(SharesIn(world), ElementsAre(0, 4));
}

TEST(Shares, CallNobodyShortForAnExecutorThatCannotBeSplit) {
  for (const int first : {1, 2}) {
    World world(6);
    World::Give(world.Add("a", 100), first);
    World::Give(world.Add("b", 100), 3 - first);
    EXPECT_THAT(SharesIn(world), ElementsAre(first, 3 - first));
  }
}

TEST(Status, SaysWhoGivesWay) {
  World world(8);
  policy::Application& donor = World::Give(world.Add("a", 100), 4);
  world.Add("b", 2);
  EXPECT_EQ(StatusOf(world).applications[1].sentences.waiting, "it is due 2 more, from a");
  donor.executors[0].draining = policy::Draining{.beneficiary = "b"};
  const Status status = StatusOf(world);
  EXPECT_THAT(status.applications[1].sentences.waiting,
              testing::StartsWith("a is giving way to it"));
  EXPECT_EQ(status.applications[0].holds.at("cores"), 8);
  EXPECT_EQ(status.applications[0].due.at("cores"), 4);
}

TEST(Status, SaysThatANodeIsLeaving) {
  World world(4, 2);
  world.settings.elastic = true;
  world.snapshot.nodes[1] = {.id = "n2", .host = "n2", .leaving = true};
  World::Give(World::Give(world.Add("a", 3), 2), 1, policy::Busy(), "n2");
  const Status status = StatusOf(world);
  EXPECT_EQ(status.used.millicores, 6000);
  EXPECT_EQ(status.capacity.millicores, 6000);
  EXPECT_EQ(status.stories.at(0).why, "its node is leaving the cluster");
  const policy::Reclaim done{.order = status.drains.at(0), .state = policy::ReclaimState::kDone};
  EXPECT_THAT(LedgerLine(world.snapshot, done), testing::HasSubstr(R"("reason":"node_leaves")"));

  ReclaimTally tally;
  tally.Note({}, {});
  tally.Note({done}, {});
  Exposition metrics("");
  tally.Export(metrics);
  EXPECT_THAT(metrics.Reply().body, testing::HasSubstr(R"("done",reason="node_leaves"} 1)"));
  EXPECT_THAT(metrics.Reply().body, testing::HasSubstr(R"("done",reason="preemption"} 0)"));
}

TEST(Withholding, IsCountedAndNamedWhateverItsCause) {
  using enum snapshot::AgentState;
  struct Case {
    snapshot::AgentState agent;
    const char* fixed;
    int min_executors;
    Hindrance hindrance;
    int withheld;  // of its 4 executors, where its share is 2
  };
  const Case cases[] = {
      {kNone, "it has no agent", 0, Hindrance::kNoAgent, 2},
      {kSilent, "its agent has fallen silent", 0, Hindrance::kSilentAgent, 2},
      {kDryRun, "it is in a dry run", 0, Hindrance::kDryRun, 2},
      {kLive, "dynamic allocation is off", 0, Hindrance::kOther, 2},
      {kLive, "", 4, Hindrance::kMinExecutors, 2},
      {kLive, "", 3, Hindrance::kMinExecutors, 1},
      {kLive, "", 2, Hindrance::kMinExecutors, 0},
  };
  for (const auto& [agent, fixed, min_executors, hindrance, withheld] : cases) {
    for (const char* waiter_fixed : {"", "it has no agent"}) {
      SCOPED_TRACE(testing::Message() << fixed << min_executors << waiter_fixed);
      World world(8);
      policy::Application& holder = World::Give(world.Add("app-1", 100), 4);
      holder.name = "etl";
      holder.user = "bob";
      holder.fixed = fixed;
      holder.min_executors = min_executors;
      // Were it to want more, it would take back what the waiter is given.
      holder.wanted = 4;
      world.Add("app-2", 100).fixed = waiter_fixed;
      world.snapshot.single_look = true;
      const Status status = Summarize(Replay(
          {.settings = world.settings, .snapshot = world.snapshot, .agents = {{"app-1", agent}}}));
      EXPECT_EQ(status.applications[0].hindrance, hindrance);
      EXPECT_EQ(status.applications[0].withheld, withheld);
      EXPECT_EQ(status.applications[1].withheld, 0);
      if (withheld == 0) continue;
      EXPECT_THAT(status.applications[1].sentences.waiting,
                  testing::HasSubstr("etl (user bob, id app-1) "));
    }
  }
}

TEST(Withholding, TakesSomebodyWhoIsBelowTheirShare) {
  World world(8);
  World::Give(world.Add("idle", 0), 3).fixed = "it has no agent";
  policy::Application& other = World::Give(world.Add("other", 1), 1);
  EXPECT_EQ(StatusOf(world).applications[0].withheld, 0);
  other.wanted = 2;
  EXPECT_EQ(StatusOf(world).applications[0].withheld, 1);
}

TEST(Withholding, IsNamedWhereThePolicyTellsAnotherObstacle) {
  World world(8);
  policy::Application& holder = World::Give(world.Add("app-1", 4), 4);
  holder.user = "bob";
  holder.min_executors = 4;
  world.Add("app-2", 100);
  world.snapshot.single_look = true;
  Reading reading = Replay({.settings = world.settings, .snapshot = world.snapshot});
  EXPECT_EQ(Summarize(reading).applications[1].sentences.waiting,
            "app-1 (user bob) is at its own minimum of executors");
  reading.decision.standings[1].waiting = "it is passed over";
  reading.decision.standings[1].behind.clear();
  EXPECT_EQ(Summarize(reading).applications[1].sentences.waiting,
            "it is passed over; app-1 (user bob) keeps 2 executors above its share: its "
            "minExecutors is 4");
}

TEST(Status, SumsConsumersUpTheTree) {
  World world(8);
  world.Join(World::Give(world.Add("a", 1), 1), "research/notebooks");
  world.Join(World::Give(world.Add("b", 2), 2), "research").max = policy::Cores(6);
  World::Give(world.Add("research", 1), 1);
  const std::vector<BranchRow> tree = StatusOf(world).tree;
  ASSERT_EQ(tree.size(), 2);
  EXPECT_EQ(tree[0].terms, "weight 1, max 6 cores");
  EXPECT_EQ(tree[0].holds.at("cores"), 2 + 4);
  EXPECT_EQ(tree[0].children.at(0).children.at(0).name, "a");
  EXPECT_TRUE(tree[1].is_user);
}

TEST(Status, NeedsNoCores) {
  World world(0);
  policy::Application& application = World::Give(world.Add("a", 3, 0), 3);
  application.other_load = world.snapshot.nodes[0].other_load = policy::Size(0, 1);
  const ApplicationRow row = StatusOf(world).applications.at(0);
  EXPECT_THAT(row.holds, ElementsAre(testing::Pair("memory", 4.0 * (1 << 30))));
  EXPECT_EQ(row.due, row.holds);
}

TEST(Status, CountsExecutorsThatTheManagerDoesNotListOnce) {
  World world(8);
  policy::Application& application = world.Add("a", 3);
  application.unlisted_executors = 2;
  application.other_load = world.snapshot.nodes[0].other_load = policy::Size(4, 2);
  const ApplicationRow row = StatusOf(world).applications.at(0);
  EXPECT_THAT((std::vector{row.standing.held, row.share}), ElementsAre(2, 3));
  EXPECT_THAT((std::vector{row.holds.at("cores"), row.due.at("cores")}), ElementsAre(4, 6));
}

TEST(Sentences, SayWhatEachUserHolds) {
  World world(16);
  World::Give(world.Add("a", 1), 1).user = "alice";
  World::Give(world.Add("b", 1), 1).user = "alice";
  world.Add("idle", 0);
  EXPECT_EQ(StatusOf(world).users.at("alice"), "alice holds 4 of 16 cores; nobody else wants any");
  world.Add("c", 1);
  EXPECT_EQ(StatusOf(world).users.at("alice"), "alice holds 4 of 16 cores, beside 1 other user");
}

TEST(Sentences, GiveTheShareInMemoryWhereCoresAreNotCounted) {
  World world(0);
  world.Join(World::Give(world.Add("a", 3, 0), 3), "research");
  const Status status = StatusOf(world);
  EXPECT_THAT(status.users.at("a"), testing::MatchesRegex("a holds 3 GiB of .* in research; .*"));
  EXPECT_EQ(status.applications[0].sentences.holdings, "holds 3 executors of 1 GiB, and wants 3");
}

}  // namespace
}  // namespace giveway::status
