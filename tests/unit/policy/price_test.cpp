// Which executor goes, what becomes of its data, and when idleness is enough.
#include "tests/unit/policy/world.h"

namespace giveway::policy {
namespace {

ExecutorFacts Cached(std::int64_t spillable, std::int64_t memory_only, std::int64_t free) {
  ExecutorFacts facts = Idle();
  facts.spillable_bytes = spillable * kMiB;
  facts.memory_only_bytes = memory_only * kMiB;
  facts.free_memory_bytes = free * kMiB;
  facts.free_disk_bytes = 1000 * kMiB;
  return facts;
}

// An idle notebook holds the whole cluster, and another application waits.
World Notebook(const std::vector<ExecutorFacts>& executors, int newcomer_wants) {
  World world(2 * static_cast<int>(executors.size()));
  Application& notebook = world.Add("notebook", 0);
  notebook.idle_for = 1h;
  for (const ExecutorFacts& facts : executors) World::Give(notebook, 1, facts);
  world.Add("new", newcomer_wants);
  return world;
}

TEST(Victim, IsTheCheapest) {
  struct Case {
    const char* rule;
    ExecutorFacts first;
    ExecutorFacts second;
    const char* goes;
  };
  ExecutorFacts young = Idle();
  young.age = 59s;
  ExecutorFacts unknown = Busy();
  unknown.task_time_left.reset();
  ExecutorFacts shuffled = Idle();
  shuffled.shuffle_bytes = kMiB;
  ExecutorFacts stateful = Idle();
  stateful.state_bytes = kMiB;
  const Case cases[] = {
      {"no streaming state to load again", stateful, Idle(), "2"},
      {"idle before busy", Busy(1ms), Cached(900, 0, 0), "2"},
      {"empty before cached", Cached(1, 0, 100), Cached(0, 0, 100), "2"},
      {"unpersisted before cached", Cached(0, 0, 100), Cached(0, 50, 50), "1"},
      {"less to move", Cached(20, 0, 100), Cached(10, 0, 100), "2"},
      {"no shuffle output to move", shuffled, Idle(), "2"},
      {"a short task before one of unknown length", unknown, Busy(3s), "2"},
      {"young before old", Idle(), young, "2"},
      {"then by id", Idle(), Idle(), "1"},
  };
  for (const auto& [rule, first, second, goes] : cases) {
    World world(4);
    World::Give(World::Give(world.Add("donor", 2), 1, first), 1, second).keeps = {};
    world.Add("new", 1);
    ASSERT_THAT(world.After().drains, SizeIs(1)) << rule;
    EXPECT_EQ(world.decision.drains[0].executor, goes) << rule;
  }
}

// Each sees the others' clocks up to a second behind its own.
TEST(Victim, AllDonorsAgreeOnItThoughTheirClocksDoNot) {
  const std::string donors[] = {"a", "b", "c"};
  for (const bool busy : {false, true}) {
    for (const Millis behind : {-900ms, 5ms, 900ms}) {
      for (const std::string& self : donors) {
        World world(12);
        world.snapshot.self = self;
        for (const std::string& id : donors) {
          const Millis off = id == self ? 0ms : behind;
          ExecutorFacts facts = busy ? Busy(5s - off) : Idle();
          facts.age -= off;
          World::Give(world.Add(id, busy ? 2 : 0), 2, facts);
        }
        world.Add("new", 1);
        world.After();
        EXPECT_THAT(world.Drains(), ElementsAre(busy ? "c/1>new" : "a/1>new")) << self;
      }
    }
  }
}

TEST(Victim, IsOfAnotherApplicationIfThatIsClearlyDoneSooner) {
  World world(8);
  World::Give(world.Add("quick", 2), 2, Busy(1s));
  World::Give(world.Add("slow", 2), 2, Busy(4s));
  world.Add("new", 1);
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("quick/1>new"));
}

TEST(Victim, DoesNotDependOnPastUseThatOnlyItsOwnerKnows) {
  World world(8);
  World::Give(world.Add("a", 2), 2).notice.past_use = 10;
  World::Give(world.Add("b", 2), 2).notice.past_use = 20;
  world.snapshot.self = "a";
  ASSERT_GT(world.After(10min).notice.past_use, 20);
  world.Add("new", 1);
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("b/1>new"));
}

TEST(Victim, IsNotSparedAnewByAnAgentThatKeptItsDecisionForLong) {
  for (const bool watched : {false, true}) {
    World world(8);
    World::Give(world.Add("donor", 9), 3);
    World::Give(world.Add("taker", 9), 1);
    ASSERT_THAT(world.After().drains, IsEmpty());
    world.snapshot.now += 25s;
    if (watched) world.memory = KeepDecision(world.memory, world.snapshot.now - 1s);
    EXPECT_THAT(world.After().drains, SizeIs(watched ? 1 : 0));
  }
}

TEST(Shortfall, KeepsTheCacheByDefaultAndSaysSo) {
  World world = Notebook({Cached(0, 80, 20), Cached(0, 80, 20)}, 1);
  EXPECT_THAT(world.After().drains, IsEmpty());
  EXPECT_THAT(world.Of("new").waiting, HasSubstr("notebook would lose cached"));
}

TEST(Shortfall, IsPredictedWhereFairnessComesFirst) {
  World world = Notebook({Cached(0, 80, 20), Cached(0, 80, 20)}, 1);
  world.settings.drain_settings.lose_cache = true;
  ASSERT_THAT(world.After().drains, SizeIs(1));
  EXPECT_EQ(world.decision.drains[0].price.moved_bytes, 20 * kMiB);
  EXPECT_EQ(world.decision.drains[0].price.lost_bytes, 60 * kMiB);
  EXPECT_TRUE(world.decision.drains[0].may_lose);

  world.snapshot.applications[0].keeps.irreplaceable_cache = true;
  EXPECT_THAT(world.After().drains, IsEmpty());
  EXPECT_THAT(world.Of("new").waiting, HasSubstr("local checkpoint"));
}

TEST(Shortfall, ABusyVictimThatLosesNothingIsPreferred) {
  World world = Notebook({Cached(0, 80, 20), Cached(0, 80, 20)}, 1);
  world.settings.drain_settings.lose_cache = true;
  world.snapshot.nodes[0].capacity = Size(8, 64);
  World::Give(world.Add("batch", 2), 2);
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("batch/1>new"));
  EXPECT_FALSE(world.decision.drains[0].may_lose);
}

TEST(Peers, ShareTheirNodesDiskButHaveAnAllowanceEach) {
  ExecutorFacts facts = Cached(0, 0, 0);
  facts.shuffle_bytes = 100 * kMiB;
  for (const int allowance : {40, 30}) {
    facts.disk_allowance_bytes = allowance * kMiB;
    World world = Notebook(std::vector(4, facts), 1);
    world.snapshot.applications[0].keeps = {};
    EXPECT_THAT(world.After().drains, SizeIs(allowance == 40 ? 1 : 0));
  }
}

TEST(Peers, ThoseThatLeaveOfferNoRoom) {
  // 30 each and room for 70: the survivor can take two others' blocks, and not a third's.
  World world = Notebook(std::vector(4, Cached(0, 30, 70)), 4);
  EXPECT_THAT(world.DryRun().drains, SizeIs(2));

  Application& notebook = world.snapshot.applications[0];
  notebook.executors[0].draining = notebook.executors[1].draining = Draining{.beneficiary = "new"};
  EXPECT_THAT(world.DryRun().drains, IsEmpty());
  notebook.executors[3].facts->free_memory_bytes = 90 * kMiB;
  world.DryRun();
  EXPECT_THAT(world.Drains(), ElementsAre("notebook/3>new"));
}

TEST(Peers, TakeDiskCapableBlocksOnDiskButTheLastExecutorStays) {
  World world = Notebook(std::vector(3, Cached(80, 0, 20)), 3);
  ASSERT_THAT(world.DryRun().drains, SizeIs(2));
  for (const Drain& drain : world.decision.drains) {
    EXPECT_TRUE(drain.migrate);
    EXPECT_EQ(drain.price.moved_bytes, 80 * kMiB);
  }
}

TEST(Peers, ShuffleOutputWithoutAServiceNeedsASurvivor) {
  ExecutorFacts facts = Idle();
  facts.shuffle_bytes = kMiB;
  World world = Notebook({facts, facts}, 2);
  world.snapshot.applications[0].keeps.shuffle = false;
  EXPECT_THAT(world.DryRun().drains, SizeIs(1));
}

TEST(Parking, AnIdleNotebookGivesEverythingBackAndLosesNothing) {
  World world = Notebook(std::vector(3, Cached(50, 30, 20)), 3);
  world.snapshot.applications[0].keeps.disk_blocks = true;
  ASSERT_THAT(world.DryRun().drains, SizeIs(3));
  for (const Drain& drain : world.decision.drains) {
    EXPECT_EQ(drain.reason, Reason::kIdle);
    EXPECT_FALSE(drain.migrate);
    EXPECT_EQ(drain.price.parked_bytes, 80 * kMiB);
    EXPECT_EQ(drain.price.lost_bytes, 0);
  }
  EXPECT_EQ(world.Of("notebook").cap, 0);
}

TEST(Parking, ALocalCheckpointMovesAndKeepsTheLastExecutorWhileTheRestIsParked) {
  ExecutorFacts facts = Cached(100, 0, 50);
  facts.irreplaceable_bytes = 10 * kMiB;
  World world = Notebook({facts, facts}, 2);
  world.settings.drain_settings.lose_cache = true;
  world.snapshot.applications[0].keeps = {
      .shuffle = true, .disk_blocks = true, .irreplaceable_cache = true};
  ASSERT_THAT(world.DryRun().drains, SizeIs(1));
  EXPECT_EQ(world.decision.drains[0].price.parked_bytes, 90 * kMiB);
  EXPECT_EQ(world.decision.drains[0].price.moved_bytes, 10 * kMiB);
}

TEST(Parking, ExecutorsOnOneNodeShareItsDisk) {
  ExecutorFacts facts = Cached(80, 0, 0);
  facts.free_disk_bytes = 200 * kMiB;
  World world = Notebook(std::vector(3, facts), 3);
  world.snapshot.applications[0].keeps.disk_blocks = true;
  EXPECT_THAT(world.DryRun().drains, SizeIs(2));
}

TEST(Parking, BeforeItsTimeTheCacheMigratesAndTheShareIsKept) {
  ExecutorFacts facts = Cached(30, 0, 70);
  facts.idle_for = 3s;
  World world = Notebook(std::vector(4, facts), 4);
  Application& notebook = world.snapshot.applications[0];
  notebook.keeps.disk_blocks = true;
  notebook.idle_for = 3s;
  ASSERT_THAT(world.After().drains, SizeIs(1));
  EXPECT_TRUE(world.decision.drains[0].migrate);
  EXPECT_EQ(world.decision.drains[0].price.moved_bytes, 30 * kMiB);

  EXPECT_THAT(world.DryRun().drains, SizeIs(2));
  EXPECT_EQ(world.Of("new").waiting, "notebook has not been idle for long enough");
  EXPECT_EQ(world.decision.decide_again_in, 7s);
}

TEST(Parking, TheLastExecutorWaitsForItsOwnTime) {
  World world = Notebook({Idle(), Idle()}, 2);
  world.settings.drain_settings.park_after = 5min;
  world.settings.drain_settings.warm_for = {};
  world.snapshot.applications[0].idle_for = 60s;
  EXPECT_THAT(world.DryRun().drains, SizeIs(1));
  world.snapshot.applications[0].idle_for = 5min;
  EXPECT_THAT(world.DryRun().drains, SizeIs(2));
}

TEST(Reserve, IsKeptAgainstIdlenessButNotAgainstFairness) {
  World world = Notebook(std::vector(4, Idle()), 4);
  world.settings.drain_settings.reserve = 1;
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(1, 3));
  world.settings.drain_settings.reserve = 4;
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(2, 2));
}

TEST(Drains, AreBoundedAndCarryTheDonorsGrace) {
  World world(200);
  world.snapshot.nodes[0].capacity = Size(200, 100);
  Application& batch = World::Give(world.Add("batch", 100), 99);
  World::Give(world.Add("new", 100), 1);
  world.Join(batch, "night");
  world.settings.consumers["night"].drain_settings = {
      .grace = 7s, .kill_after_grace = true, .max_drains = 5};
  ASSERT_THAT(world.After(1s).drains, SizeIs(5));
  EXPECT_EQ(world.decision.drains[0].grace, 7s);
  EXPECT_TRUE(world.decision.drains[0].kill_after_grace);
}

TEST(Drains, OfOneDecisionAreBoundedWhateverTheDonorAllows) {
  World world(2, 1000);
  world.settings.drain_settings.max_drains = 1000;
  Application& batch = world.Add("batch", 1000);
  for (int node = 2; node <= 1000; ++node)
    World::Give(batch, 1, Busy(), "n" + std::to_string(node));
  World::Give(world.Add("taker", 1000), 1);
  EXPECT_THAT(world.After(3s).drains, SizeIs(256));
}

TEST(Headroom, ComesFromIdleExecutorsOnly) {
  World world(8);
  world.settings.ungrouped.headroom = {.executors = 2, .size = Size(2)};
  World::Give(world.Add("busy", 3), 3);
  World::Give(world.Add("idle", 0), 1, Idle()).idle_for = 1h;
  world.After();
  ASSERT_THAT(world.Drains(), ElementsAre("idle/1>"));
  EXPECT_EQ(world.decision.drains[0].reason, Reason::kHeadroom);
  EXPECT_EQ(world.Of("idle").cap, 0);
}

TEST(Headroom, IsNeverWorthACache) {
  World world(2);
  world.settings.ungrouped.headroom = {.executors = 1, .size = Size(2)};
  world.settings.drain_settings.lose_cache = true;
  Application& idle = World::Give(world.Add("idle", 0), 1, Idle());
  idle.idle_for = 1h;
  EXPECT_THAT(world.After().drains, SizeIs(1));
  idle.executors[0].facts->memory_only_bytes = kMiB;
  EXPECT_THAT(world.After().drains, IsEmpty());
}

TEST(Headroom, StopsWhenThereIsEnoughAndYieldsToWork) {
  World world(8);
  world.settings.ungrouped.headroom = {.executors = 1, .size = Size(2)};
  World::Give(world.Add("idle", 0), 3, Idle(1s)).idle_for = 1h;
  EXPECT_THAT(world.After().drains, IsEmpty());
  world.Add("busy", 100);
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(0, 4));
}

TEST(Prices, AreListedForEachOwnExecutor) {
  World world = Notebook({Cached(0, 80, 20), Busy(700ms)}, 0);
  world.snapshot.self = "notebook";
  world.After();
  EXPECT_EQ(world.Of("notebook").prices.at("1").lost_bytes, 80 * kMiB);
  EXPECT_EQ(world.Of("notebook").prices.at("2").task_wait, 700ms);
}

}  // namespace
}  // namespace giveway::policy
