// What the plan's consumers, rules and groups mean.
#include "agent/policy/placement.h"
#include "tests/unit/policy/world.h"

namespace giveway::policy {
namespace {

// One-core executors. The first application holds them all, and both want more.
struct TwoConsumers : World {
  explicit TwoConsumers(int cores)
      : World(cores),
        holder(Give(Add("holder", 1000, 1), cores)),
        newcomer(Add("newcomer", 1000, 1)),
        first(Join(holder, "first")),
        second(Join(newcomer, "second")) {}

  std::vector<int> Split() {
    DryRun();
    return Targets();
  }

  Application& holder;
  Application& newcomer;
  Share& first;
  Share& second;
};

TEST(Weights, DivideWhatIsWanted) {
  struct Case {
    std::int64_t first;
    std::int64_t second;
    std::vector<int> split;
  };
  const Case cases[] = {
      {1000, 3000, {3, 9}},         {0, 0, {6, 6}},  {10'000'000'000, 10'000'000'000, {6, 6}},
      {kLargestWeight, 1, {11, 1}}, {0, 1, {0, 12}}, {1, 0, {12, 0}}};
  for (const auto& [first, second, split] : cases) {
    TwoConsumers world(12);
    world.first.weight = first;
    world.second.weight = second;
    EXPECT_EQ(world.Split(), split) << first << ":" << second;
  }
}

TEST(Owned, IsSetAsideAndTheWeightsDivideTheRest) {
  TwoConsumers world(12);
  world.second.owned = Cores(4);
  EXPECT_THAT(world.Split(), ElementsAre(4, 8));
}

TEST(Owned, ReturnsWithoutWaitingForDemandToLast) {
  TwoConsumers world(12);
  world.holder.executors.pop_back();
  World::Give(world.newcomer, 1);
  world.second.owned = Cores(4);
  ASSERT_THAT(world.After().drains, SizeIs(3));
  EXPECT_EQ(world.decision.drains[0].reason, Reason::kOwned);
}

TEST(Owned, StaysFreeUnlessLent) {
  TwoConsumers world(12);
  world.newcomer.wanted = 0;
  world.second.owned = Cores(4);
  EXPECT_THAT(world.Split(), ElementsAre(12, 0));
  EXPECT_EQ(world.Of("holder").cap, std::nullopt);

  world.second.unlent = Cores(3);
  EXPECT_THAT(world.Split(), ElementsAre(9, 0));
  EXPECT_EQ(world.decision.drains[0].reason, Reason::kOverLimit);
  EXPECT_EQ(world.Of("holder").cap, 9);
  EXPECT_THAT(world.Of("holder").waiting, HasSubstr("not lent"));
}

TEST(Owned, BeyondTheClusterIsLentSoThatNoJobHangs) {
  TwoConsumers world(12);
  world.newcomer.wanted = 0;
  world.second.owned = world.second.unlent = Cores(12);
  EXPECT_THAT(world.Split(), ElementsAre(0, 0));
  EXPECT_THAT(world.Of("holder").note, IsEmpty());

  world.second.owned = world.second.unlent = Cores(13);
  EXPECT_THAT(world.Split(), ElementsAre(12, 0));
  EXPECT_EQ(world.Of("holder").cap, std::nullopt);
  EXPECT_THAT(world.Of("holder").note, HasSubstr("more cores free than the nodes have"));
  world.newcomer.wanted = 9;
  EXPECT_THAT(world.Split(), ElementsAre(3, 9));
}

TEST(Owned, GpusCoverNoExecutorThatUsesNone) {
  TwoConsumers world(12);
  world.Add("trainer", 0).executor_size.named["gpu"] = 1;
  world.second.owned = {{"gpu", 2}};
  EXPECT_THAT(world.Split(), ElementsAre(6, 6, 0));
}

TEST(Guarantees, AreNotBrokenForAFirstExecutor) {
  for (Quota Share::* guarantee : {&Share::owned, &Share::min}) {
    TwoConsumers world(12);
    world.first.*guarantee = Cores(12);
    EXPECT_THAT(world.Split(), ElementsAre(12, 0));
    EXPECT_THAT(world.Of("newcomer").waiting, HasSubstr("guaranteed"));
  }
}

TEST(Guarantees, OfAChildHoldAgainstItsParentsSiblings) {
  for (Quota Share::* guarantee : {&Share::owned, &Share::min}) {
    World world(6);
    world.Join(World::Give(world.Add("donor", 100), 3), "a/x").*guarantee = Cores(5);
    world.settings.consumers.try_emplace("a");
    world.Join(world.Add("new", 1), "b");
    EXPECT_THAT(world.DryRun().drains, IsEmpty());
  }
}

TEST(Minimum, IsAFloorAndNoHeadStart) {
  TwoConsumers world(12);
  world.second.min = Cores(4);
  EXPECT_THAT(world.Split(), ElementsAre(6, 6));
  world.second.min = Cores(9);
  EXPECT_THAT(world.Split(), ElementsAre(3, 9));
  world.first.min = Cores(9);
  EXPECT_THAT(world.Split(), ElementsAre(6, 6));
}

TEST(Maximum, CapsAnApplicationThatIsAlone) {
  World world(12);
  world.Join(world.Add("alone", 100, 1), "small").max = Cores(5);
  world.After();
  EXPECT_EQ(world.Of("alone").cap, 5);
  EXPECT_EQ(world.Of("alone").waiting, "the consumer small is at its limit");
}

TEST(Maximum, CostsNoCacheUnlessThatMayBeLost) {
  World world(8);
  ExecutorFacts cached = Idle();
  cached.memory_only_bytes = kMiB;
  world.Join(World::Give(world.Add("a", 2), 2, cached), "small").max = Cores(2);
  EXPECT_THAT(world.After().drains, IsEmpty());
  world.settings.consumers["small"].drain_settings.lose_cache = true;
  EXPECT_THAT(world.After().drains, SizeIs(1));
}

TEST(Maximum, LetsOneExecutorWithoutACoreCountStart) {
  World world(8, 2);
  Application& alone = world.Add("alone", 100, 0);
  world.Join(alone, "small").max = Cores(4);
  world.After();
  EXPECT_EQ(world.Of("alone").cap, 1);
  World::Give(alone, 1).executors[0].size = Size(8);
  EXPECT_THAT(world.After().drains, IsEmpty());
}

TEST(Maximum, IsSharedFairlyAndNotPassedWhileADrainRuns) {
  World world(12);
  Application& a = World::Give(world.Add("a", 100, 1), 4);
  world.Join(a, "small").max = Cores(4);
  world.Join(world.Add("b", 100, 1), "small");
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(2, 2));

  a.executors[0].draining = {.beneficiary = "b"};
  world.After();
  EXPECT_EQ(world.Of("b").cap, 0);
  a.executors.erase(a.executors.begin());
  world.After();
  EXPECT_EQ(world.Of("b").cap, 1);
}

TEST(Tree, EachLevelDividesItsOwnShare) {
  World world(24);
  world.Join(World::Give(world.Add("etl", 100, 1), 24), "production");
  world.Join(world.Add("notebook", 100, 1), "research/notebooks").weight = 3000;
  world.Join(world.Add("batch", 100, 1), "research/batch");
  world.Join(world.Add("asleep", 0, 1), "finance").weight = 100'000;
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(12, 9, 3, 0));
}

TEST(Tree, UsersShareBeforeTheirApplications) {
  World world(20);
  World::Give(world.Add("bob", 100, 1), 20);
  for (const char* id : {"1", "2", "3", "4", "5"}) world.Add(id, 100, 1).user = "alice";
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(10, 2, 2, 2, 2, 2));
}

TEST(Order, ByPriorityOrArrivalLeavesTheOthersOneExecutor) {
  World world(10);
  world.Join(world.Add("early", 100, 1), "line");
  world.Join(World::Give(world.Add("middle", 100, 1), 10), "line");
  Application& urgent = world.Add("urgent", 100, 1);
  urgent.priority = 5;
  Share& line = world.Join(urgent, "line");
  line.order = Order::kPriority;
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(1, 1, 8));
  line.order = Order::kArrival;
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(8, 1, 1));
}

TEST(Dominance, TheScarcestResourceCounts) {
  World world(16);
  world.snapshot.nodes[0].capacity.named["gpu"] = 4;
  Application& one = world.Add("one", 100, 1);
  one.executor_size.named["gpu"] = 1;
  World::Give(one, 4);
  world.Add("two", 100, 1).executor_size.named["gpu"] = 1;
  World::Give(world.Add("plain", 100, 1), 12);
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(2, 2, 12));
}

TEST(Groups, EachHasItsOwnSharesAndItsOwnContention) {
  World world(8, 2);
  Application& service = World::Give(world.Add("service", 100, 1), 8, Busy(), "n2");
  Application& a = World::Give(world.Add("a", 100, 1), 8);
  Application& b = world.Add("b", 100, 1);
  service.allowed_nodes = {"n2"};
  a.allowed_nodes = b.allowed_nodes = {"n1"};
  world.Join(b, "favoured").weight = 1;
  world.settings.groups["batch"] = {.hosts = {"?1"}, .shares = {{"favoured", {.weight = 3000}}}};
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(8, 2, 6));
  EXPECT_EQ(world.Of("service").cap, std::nullopt);
}

TEST(Groups, FreeRoomInOneComesBeforeADrainInAnother) {
  World world(8, 2);
  World::Give(world.Add("a", 4), 4);
  world.Add("b", 4);
  world.settings.groups["first"].hosts = {"n1"};
  EXPECT_THAT(world.DryRun().drains, IsEmpty());
  EXPECT_THAT(world.Targets(), ElementsAre(4, 4));
}

TEST(Groups, WhoeverGrowsInOneGivesNothingInAnotherUntilThatIsDone) {
  World world(4, 2);
  world.settings.groups["first"].hosts = {"n1"};
  Application& batch = World::Give(world.Add("batch", 4), 2, Busy(), "n2");
  world.Add("new", 1).allowed_nodes = {"n2"};
  EXPECT_THAT(world.After().drains, IsEmpty());
  World::Give(batch, 2);
  EXPECT_THAT(world.After().drains, SizeIs(1));
}

TEST(PastUse, WhoeverHadLessWinsATieAndNothingMovesForIt) {
  World world(6);
  Application& old = World::Give(world.Add("old", 9), 1);
  World::Give(world.Add("young", 9), 1);
  world.After();
  EXPECT_THAT(world.Targets(), ElementsAre(2, 1));
  old.notice.past_use = 5000;
  world.After();
  EXPECT_THAT(world.Targets(), ElementsAre(1, 2));
  World::Give(old, 1);
  EXPECT_THAT(world.After(5s).drains, IsEmpty());
}

TEST(PastUse, FadesByHalfEachHalfLife) {
  World world(8);
  world.settings.half_life = 20s;
  world.snapshot.self = "a";
  Application& a = World::Give(world.Add("a", 4), 4);
  EXPECT_NEAR(world.After(20s).notice.past_use, 5000, 1);
  a.executors.clear();
  EXPECT_NEAR(world.After(20s).notice.past_use, 2500, 1);
}

TEST(Turns, AWaitOfOneTurnTakesTheLastExecutorOfOneThatHadItsOwn) {
  World world(4);
  world.settings.turn = 60s;
  World::Give(world.Add("veteran", 9), 1);
  World::Give(world.Add("recent", 9), 1).executors[0].facts->age = 10s;
  Application& waiting = world.Add("waiting", 9);
  world.snapshot.self = "waiting";
  EXPECT_THAT(world.After(59s).drains, IsEmpty());
  waiting.notice = world.After(1s).notice;

  world.snapshot.self = "veteran";
  world.memory = {};
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("veteran/1>waiting"));
  EXPECT_EQ(world.decision.drains[0].reason, Reason::kTurn);

  world.snapshot.applications[0].executors[0].facts->age = 59s;
  EXPECT_THAT(world.After().drains, IsEmpty());
}

TEST(Placement, AClaimThenTheFirstRuleThatMatchesAndIsAllowed) {
  Settings settings;
  settings.consumers = {{"open", {}}, {"closed", {.allow = {"svc-*"}}}, {"tagged", {}}};
  settings.rules = {{.name = "nightly-*", .consumer = "closed"},
                    {.user = "al?ce", .queue = "q", .consumer = "open"},
                    {.tag = "ml", .consumer = "tagged"}};
  struct Case {
    Application application;
    const char* consumer;
    const char* note;
  };
  const Case cases[] = {
      {{.account = "svc-etl", .consumer = "closed"}, "closed", ""},
      {{.user = "svc-etl", .account = "bob", .consumer = "closed"}, "", "does not allow bob"},
      {{.tags = {"x", "ml"}, .consumer = "made-up"}, "tagged", "does not have"},
      {{.name = "nightly-1", .account = "svc-etl"}, "closed", ""},
      {{.name = "nightly-1", .account = "bob"}, "", ""},
      {{.user = "alice", .queue = "q", .tags = {"ml"}}, "open", ""},
      {{.user = "alice", .queue = "other"}, "", ""},
  };
  for (const auto& [application, consumer, note] : cases) {
    const Placement placement = Place(settings, application);
    EXPECT_EQ(placement.consumer, consumer);
    EXPECT_THAT(placement.note, HasSubstr(note));
  }
}

TEST(Placement, PatternsMatchTheWholeText) {
  EXPECT_TRUE(Matches("a*b*", "axbxb"));
  EXPECT_TRUE(Matches("*", ""));
  EXPECT_TRUE(Matches("*ab", "aab"));
  EXPECT_FALSE(Matches("a*b", "axbx"));
  EXPECT_FALSE(Matches("a?", "a"));
}

}  // namespace
}  // namespace giveway::policy
