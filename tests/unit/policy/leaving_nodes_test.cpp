// Nodes that the manager is taking out, with executors still on them.
#include "tests/unit/policy/world.h"

namespace giveway::policy {
namespace {

// n1 stays, with that many cores, and n2 is leaving.
World WithALeavingNode(int cores, bool elastic) {
  World world(cores, 2);
  world.snapshot.nodes[1] = {.id = "n2", .host = "n2", .leaving = true};
  world.settings.elastic = elastic;
  return world;
}

ExecutorFacts IdleWithMemory(std::int64_t cached_mib, std::int64_t free_mib) {
  ExecutorFacts facts = Idle();
  facts.memory_only_bytes = cached_mib * kMiB;
  facts.free_memory_bytes = free_mib * kMiB;
  return facts;
}

TEST(ALeavingNode, HoldsExecutorsThatCountAsTheirOwners) {
  World world = WithALeavingNode(4, false);
  World::Give(world.Add("a", 100), 2, Busy(), "n2");
  World::Give(world.Add("b", 100), 2);
  EXPECT_THAT(world.After(30s).drains, IsEmpty());
  EXPECT_EQ(world.Of("a").held, 2);
  EXPECT_THAT(world.Targets(), ElementsAre(2, 2));
}

TEST(ALeavingNode, HasNoRoomToGiveWhateverCapacityItStates) {
  for (const int cores : {0, 8}) {
    World world = WithALeavingNode(2, false);
    world.snapshot.nodes[1].capacity = Size(cores, cores);
    World::Give(world.Add("a", 0), 2, Idle(), "n2");
    World::Give(world.Add("b", 1), 1);
    world.Add("c", 1);
    EXPECT_THAT(world.After(5s).drains, IsEmpty());
    EXPECT_EQ(world.Of("c").target, 0);
    EXPECT_THAT(world.Of("c").waiting, HasSubstr("on a node that is leaving"));
  }
}

TEST(ALeavingNode, DoesNotHideWhyTheExecutorsElsewhereStay) {
  World world = WithALeavingNode(4, false);
  World::Give(World::Give(world.Add("a", 100), 1, Busy(), "n2"), 2).min_executors = 3;
  world.Add("b", 100);
  world.DryRun();
  EXPECT_EQ(world.Of("a").keeping, "it is at its own minimum of executors");
}

TEST(ALeavingNode, HasNoPeerForData) {
  World world = WithALeavingNode(2, false);
  Application& donor = World::Give(world.Add("a", 0), 1, IdleWithMemory(100, 0));
  World::Give(donor, 1, IdleWithMemory(0, 1000), "n2");
  world.Add("b", 1);
  EXPECT_THAT(world.After(5s).drains, IsEmpty());
  EXPECT_THAT(world.Of("b").waiting, HasSubstr("would lose"));
}

TEST(ALeavingNode, ParksNothing) {
  World world = WithALeavingNode(2, false);
  Application& owner = World::Give(world.Add("a", 0), 1, IdleWithMemory(100, 0), "n2");
  owner.keeps.disk_blocks = true;
  world.DryRun();
  EXPECT_EQ(world.Of("a").prices.at("1").parked_bytes, 0);
  EXPECT_EQ(world.Of("a").prices.at("1").lost_bytes, 100 * kMiB);
}

TEST(ALeavingNode, HasItsDrainsForRoomExchanged) {
  for (const bool elastic : {false, true}) {
    World world = WithALeavingNode(6, elastic);
    Application& donor = World::Give(World::Give(world.Add("a", 100), 3), 1, Busy(), "n2");
    donor.executors[3].draining = Draining{.beneficiary = "b", .recallable = true, .held = true};
    world.Add("b", 1);
    ASSERT_THAT(world.After().recalls, SizeIs(1));
    EXPECT_EQ(world.decision.recalls[0].executor, "4");
    EXPECT_THAT(world.Drains(), ElementsAre("a/1>b"));
  }
}

TEST(ALeavingNode, PutsNobodyOverALimit) {
  World world = WithALeavingNode(8, false);
  Application& limited = World::Give(World::Give(world.Add("a", 100), 2), 2, Busy(), "n2");
  Share& share = world.Join(limited, "small");
  share.max = Cores(4);
  // The other 4 cores of n1 are free, as this owner demands.
  Share& owner = world.Join(world.Add("b", 0), "owner");
  owner.owned = owner.unlent = Cores(4);
  EXPECT_THAT(world.After(5s).drains, IsEmpty());
  share.max = Cores(2);
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("a/1>"));
}

TEST(ALeavingNode, LendsNoSlots) {
  World world = WithALeavingNode(0, false);
  world.settings.drain_settings.max_slots = 4;
  ExecutorFacts idle = Idle();
  ExecutorFacts busy = Busy();
  idle.slots = busy.slots = 2;
  World::Give(world.Add("a", 1), 1, idle, "n2").work = Work{};
  World::Give(world.Add("b", 100), 1, busy, "n2").work = Work{.pending_tasks = 50};
  world.After();
  EXPECT_THAT(world.Of("b").borrowed_slots, IsEmpty());
  world.snapshot.nodes[1] = {.id = "n2", .capacity = Size(4, 2)};
  world.After();
  EXPECT_THAT(world.Of("b").borrowed_slots, SizeIs(1));
}

TEST(ALeavingNode, DoesNotMeetDemandWithAnExecutorThatGetsNoMoreTasks) {
  World world = WithALeavingNode(4, false);
  ExecutorFacts decommissioned = Idle();
  decommissioned.excluded = true;
  World::Give(world.Add("a", 1), 1, decommissioned, "n2");
  World::Give(world.Add("b", 100), 2);
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("b/1>a"));
}

TEST(ALeavingNodeOfAnElasticCluster, HasAllItsExecutorsDrainedAtOnceAndGently) {
  World world = WithALeavingNode(8, true);
  world.settings.drain_settings.max_drains = 1;
  world.settings.drain_settings.lose_cache = world.settings.drain_settings.kill_after_grace = true;
  Application& owner = World::Give(world.Add("a", 2), 1, Busy(), "n2");
  World::Give(owner, 1, IdleWithMemory(100, 0), "n2");
  owner.min_executors = 2;
  owner.keeps.disk_blocks = true;
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("a/1>", "a/2>"));
  for (const Drain& drain : world.decision.drains) {
    EXPECT_TRUE(drain.node_leaves && drain.migrate && !drain.may_lose && !drain.kill_after_grace);
  }
  EXPECT_EQ(world.decision.drains[1].price.moved_bytes, 100 * kMiB);
  EXPECT_EQ(world.Of("a").target, 2);
}

TEST(ALeavingNodeOfAnElasticCluster, KeepsWhatCannotBeDrained) {
  World world = WithALeavingNode(8, true);
  World::Give(world.Add("fixed", 1), 1, Busy(), "n2").fixed = "it has no agent";
  Application& owner = World::Give(world.Add("a", 2), 3, Busy(), "n2");
  owner.executors[0].facts->pinned = "Spark is already removing it";
  owner.executors[1].facts.reset();
  owner.executors[2].other_profile = true;
  EXPECT_THAT(world.After().drains, IsEmpty());
  EXPECT_EQ(world.Of("fixed").held, 1);
  EXPECT_EQ(world.Of("a").held, 2);
}

TEST(ALeavingNodeOfAnElasticCluster, HasItsExecutorReplacedWhileThatStillRuns) {
  World world = WithALeavingNode(4, true);
  Application& owner = World::Give(world.Add("a", 1), 1, Busy(), "n2");
  owner.executors[0].draining = Draining{.recallable = true};
  owner.max_executors = 1;
  world.Join(owner, "small").max = Cores(2);
  World::Give(world.Add("b", 100), 2);
  EXPECT_THAT(world.After().recalls, IsEmpty());
  EXPECT_THAT(world.Drains(), ElementsAre("b/1>a"));
  EXPECT_EQ(world.Of("a").cap, 1);
  EXPECT_EQ(world.Of("a").ask_for, 1);
}

TEST(ALeavingNodeOfAnElasticCluster, KeepsThePeerThatItsDataNeeds) {
  World world = WithALeavingNode(2, true);
  Application& owner = World::Give(world.Add("a", 0), 1, IdleWithMemory(0, 1000));
  World::Give(owner, 1, IdleWithMemory(100, 0), "n2").idle_for = 1h;
  world.Add("b", 1);
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("a/2>"));
  owner.executors[1].facts->memory_only_bytes = 0;
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("a/2>", "a/1>b"));
}

}  // namespace
}  // namespace giveway::policy
