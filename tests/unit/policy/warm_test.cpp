// Warm executors, moves that do not pay, and the bound on a first executor.
#include "tests/unit/policy/world.h"

namespace giveway::policy {
namespace {

Application& AddNotebook(World& world, const std::string& id, Millis idle, int executors = 1) {
  Application& notebook = World::Give(world.Add(id, 0), executors, Idle(idle));
  notebook.idle_for = idle;
  return notebook;
}

TEST(Warm, TheLastExecutorStaysForFiveMinutesAgainstWhoeverHasOne) {
  World world(8);
  World::Give(world.Add("batch", 100), 1);
  Application& notebook = AddNotebook(world, "notebook", 299s, 3);
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(3, 1));
  EXPECT_THAT(world.Of("batch").waiting, HasSubstr("notebook ran something"));
  notebook.work = {.unused = true};
  EXPECT_THAT(world.DryRun().drains, SizeIs(3));
  notebook.work.reset();
  notebook.idle_for = 300s;
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(4, 0));
}

TEST(Warm, AFirstExecutorComesFromWhoeverHasMoreAndThenFromTheLongestIdle) {
  World world(24);
  for (int number = 0; number < 10; ++number) {
    Application& notebook =
        AddNotebook(world, "notebook" + std::to_string(number), 20s + number * 1s);
    notebook.keeps.disk_blocks = true;
    notebook.executors[0].facts->spillable_bytes = number * kMiB;
  }
  World::Give(world.Add("batch", 100), 2);
  world.Add("first", 1);
  world.Add("second", 1);
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("batch/1>first", "notebook9/1>second"));
  EXPECT_EQ(world.decision.drains[1].price.parked_bytes, 9 * kMiB);
}

TEST(Warm, ANotebookThatIsBackWhileItIsBeingParkedKeepsItsExecutor) {
  World world(4);
  World::Give(world.Add("batch", 100), 1);
  Application& notebook = AddNotebook(world, "notebook", 301s);
  notebook.executors[0].draining = {.beneficiary = "batch", .copying = true};
  EXPECT_THAT(world.After().recalls, IsEmpty());
  notebook.wanted = 1;
  notebook.idle_for.reset();
  EXPECT_THAT(world.After().recalls, SizeIs(1));
  EXPECT_THAT(world.Drains(), IsEmpty());
}

TEST(Warm, NeitherAStatedParkAfterNorAnOlderAgentKnowsOfIt) {
  for (const bool older : {false, true}) {
    World world(4);
    World::Give(world.Add("batch", 100), 1);
    AddNotebook(world, "notebook", 11s);
    world.snapshot.first_rules = older;
    if (!older) world.settings.drain_settings.warm_for = {};
    world.After(2s);
    EXPECT_THAT(world.Drains(), ElementsAre("notebook/1>batch"));
  }
}

// The taker has one executor of two slots, the donor has three, and a start takes 4 s.
std::size_t MovesFor(Work work, Millis donors_tasks = 1s) {
  World world(8);
  World::Give(world.Add("batch", 100), 3, Busy(donors_tasks));
  ExecutorFacts facts = Busy();
  facts.slots = work.executor_slots = 2;
  work.start_time = work.start_time.value_or(4s);
  World::Give(world.Add("taker", 20), 1, facts).work = work;
  return world.After(2s).drains.size();
}

TEST(Payoff, NothingIsDrainedForWorkThatEndsFirst) {
  EXPECT_EQ(MovesFor({.pending_tasks = 10, .task_time = 1s}), 0);
  EXPECT_EQ(MovesFor({.pending_tasks = 14, .task_time = 1s}), 1);
  EXPECT_EQ(MovesFor({.pending_tasks = 1, .task_time = 3min}), 1);
  EXPECT_EQ(MovesFor({.pending_tasks = 30, .task_time = 1s}, 20s), 0);
  EXPECT_EQ(MovesFor({.pending_tasks = 30, .task_time = 1s, .start_time = 20s}), 0);
}

TEST(Payoff, ADrainThatKillsTakesOnlyItsGrace) {
  World world(8);
  World::Give(world.Add("scavenger", 100), 3, Busy(1h));
  World::Give(world.Add("taker", 20), 1).work = {.pending_tasks = 40, .task_time = 10s};
  EXPECT_THAT(world.DryRun().drains, IsEmpty());
  world.settings.drain_settings.kill_after_grace = true;
  EXPECT_THAT(world.DryRun().drains, SizeIs(1));
}

TEST(Payoff, AJobOfManyShortStagesStillGetsItsShare) {
  EXPECT_EQ(MovesFor({.pending_tasks = 4, .task_time = 100ms, .busy_for = 10s}), 0);
  EXPECT_EQ(MovesFor({.pending_tasks = 4, .task_time = 100ms, .busy_for = 20s}), 1);
}

TEST(Payoff, FirstExecutorsAndGuaranteesDoNotHaveToPay) {
  World world(8);
  World::Give(world.Add("batch", 100), 4);
  Application& taker = world.Add("taker", 2);
  taker.work = {.pending_tasks = 3, .task_time = 10ms};
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(3, 1));
  EXPECT_THAT(world.Of("taker").waiting, HasSubstr("will be over"));
  world.Join(taker, "owner").owned = Cores(4);
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(2, 2));
}

TEST(Payoff, TasksOfUnknownLengthAreNotSaidToEndSoon) {
  World world(8);
  World::Give(world.Add("batch", 100), 3);
  World::Give(world.Add("taker", 2), 1).work = {.pending_tasks = 2};
  EXPECT_THAT(world.DryRun().drains, IsEmpty());
  EXPECT_EQ(world.Of("taker").cause, "would_not_pay");
  EXPECT_THAT(world.Of("taker").waiting, HasSubstr("it is not known yet"));
}

TEST(Payoff, SparksOwnMinimumDoesNotHaveToPay) {
  World world(8);
  World::Give(world.Add("batch", 100), 3);
  Application& taker = World::Give(world.Add("taker", 0), 1, Idle(1s));
  taker.work = Work{};
  taker.min_executors = 2;
  EXPECT_THAT(world.DryRun().drains, SizeIs(1));
}

TEST(Payoff, NorDoesTakingAnExecutorThatHasLongBeenIdle) {
  const auto moves = [](Millis idle) {
    World world(6);
    AddNotebook(world, "notebook", idle, 2);
    World::Give(world.Add("loop", 6), 1).work = {.pending_tasks = 2, .task_time = 100ms};
    return world.DryRun().drains.size();
  };
  EXPECT_EQ(moves(59s), 0);
  EXPECT_EQ(moves(60s), 1);
}

TEST(Payoff, NothingIsDrainedForAPauseThatEndsFirst) {
  const auto moves = [](Millis last_pause, Millis idle) {
    World world(6);
    World::Give(world.Add("batch", 100), 1);
    world.Join(world.snapshot.applications[0], "low").weight = 0;
    AddNotebook(world, "notebook", idle, 2).work = {.pause = last_pause, .start_time = 4s};
    return world.DryRun().drains.size();
  };
  EXPECT_EQ(moves(12s, 11s), 0);
  EXPECT_EQ(moves(12s, 16s), 1);
  EXPECT_EQ(moves(30s, 11s), 1);
}

ExecutorFacts LongTasks(Millis spent, int results = 0, int reruns = 0) {
  return {
      .running_tasks = 2, .task_time_spent = spent, .result_tasks = results, .rerun_tasks = reruns};
}

TEST(Bound, KillsNothingIfItCanThenMapsAndThenTheLeastWork) {
  World world(40);
  world.settings.drain_settings.first_executor_within = 30s;
  Application& batch = World::Give(world.Add("batch", 100), 14, LongTasks(1s, 0, 1));
  for (const ExecutorFacts& facts : {LongTasks(2s, 1), LongTasks(9min), LongTasks(3min), Busy(20s),
                                     LongTasks(1s, 0, 1), LongTasks(1s, 0, 1)}) {
    World::Give(batch, 1, facts);
  }
  for (const char* id : {"a", "b", "c", "d"}) world.Add(id, 1);
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("batch/18>a", "batch/17>b", "batch/16>c", "batch/15>d"));
  EXPECT_EQ(world.decision.drains[0].kill_in, 29s);
}

TEST(Bound, CountsTheWaitSoFarAndTheTimeToSaveTheCache) {
  World world(4);
  ExecutorFacts facts = LongTasks(1min);
  facts.spillable_bytes = 500'000'000;
  World::Give(world.Add("batch", 100), 2, facts).keeps.disk_blocks = true;
  world.Add("new", 1);
  EXPECT_FALSE(world.After(10s).drains.at(0).kill_in);
  world.settings.drain_settings.first_executor_within = 30s;
  EXPECT_EQ(world.After().drains.at(0).kill_in, 14s);
}

TEST(Bound, KillsWhenItIsDueWhoeverTheDrainWasBegunFor) {
  for (const char* beneficiary : {"new", "gone"}) {
    World world(4);
    world.settings.drain_settings.first_executor_within = 30s;
    Executor& leaving = World::Give(world.Add("batch", 100), 2, LongTasks(1min)).executors[1];
    leaving.draining = {.beneficiary = beneficiary, .recallable = true};
    world.Add("new", 1);
    EXPECT_THAT(world.After(28s).kills, IsEmpty());
    ASSERT_THAT(world.After(1s).kills, SizeIs(1));
    EXPECT_EQ(world.decision.kills[0].executor, "2");
    leaving.facts->rerun_tasks = 1;
    EXPECT_THAT(world.After().kills, IsEmpty());
  }
}

TEST(Bound, ExchangesADrainWhoseTasksMayNotBeKilledAgain) {
  World world(6);
  world.settings.drain_settings.first_executor_within = 10s;
  Executor& leaving = World::Give(world.Add("batch", 100), 3, LongTasks(1min)).executors[1];
  leaving.facts->rerun_tasks = 1;
  leaving.draining = {.beneficiary = "new", .elapsed = 9s, .recallable = true};
  world.Add("new", 1);
  world.After(9s);
  EXPECT_THAT(world.decision.recalls, SizeIs(1));
  EXPECT_EQ(world.decision.drains.at(0).kill_in, 0s);
}

TEST(Bound, KillsNothingOnADrainThatItHasJustExchanged) {
  World world(6);
  world.settings.drain_settings.first_executor_within = 10s;
  Application& batch =
      World::Give(World::Give(world.Add("batch", 100), 2, LongTasks(1min)), 1, Idle());
  batch.executors[0].draining = {.beneficiary = "new", .elapsed = 9s, .recallable = true};
  world.Add("new", 1);
  world.After(9s);
  EXPECT_THAT(world.Drains(), ElementsAre("batch/3>new"));
  EXPECT_THAT(world.decision.kills, IsEmpty());
}

TEST(Bound, IsOnlyForAFirstExecutor) {
  World world(8);
  world.settings.drain_settings.first_executor_within = 30s;
  World::Give(world.Add("batch", 100), 3, LongTasks(1min));
  World::Give(world.Add("other", 100), 1);
  EXPECT_FALSE(world.After(2s).drains.at(0).kill_in);
}

}  // namespace
}  // namespace giveway::policy
