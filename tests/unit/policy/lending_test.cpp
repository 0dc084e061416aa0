// Who lends idle cores as slots, and who borrows them.
#include "tests/unit/policy/world.h"

namespace giveway::policy {
namespace {

class Lending : public ::testing::Test {
 protected:
  // With one executor of two slots, which it cannot add to.
  Application& AddBusy(const std::string& id, int running = 2, const std::string& node = "n1") {
    Application& busy =
        World::Give(world.Add(id, 50), 1, {.running_tasks = running, .slots = 2}, node);
    busy.work = {.pending_tasks = 100, .executor_slots = 2};
    return busy;
  }

  Application& AddIdle(int cores) {
    Application& idle =
        World::Give(world.Add("idle", 0, cores), 1, {.idle_for = 30s, .slots = cores});
    idle.idle_for = 30s;
    idle.work = Work{};
    return idle;
  }

  void Start(int cores, int nodes = 1) {
    world = World(cores, nodes);
    world.settings.drain_settings.max_slots = 16;
  }

  int Borrowed(const std::string& id) {
    world.After();
    const auto& slots = world.Of(id).borrowed_slots;
    return slots.empty() ? 0 : slots.begin()->second;
  }

  World world{0};
};

TEST_F(Lending, IsOffByDefaultAndADryRunSaysWhatItWouldGive) {
  Start(8);
  world.settings.drain_settings.max_slots = 0;
  Application& busy = AddBusy("busy");
  AddIdle(6);
  EXPECT_EQ(Borrowed("busy"), 0);
  world.DryRun();
  EXPECT_EQ(world.Of("busy").borrowable_millicores, 6000);
  busy.work->max_slots = 4;
  EXPECT_EQ(Borrowed("busy"), 2);
  world.DryRun();
  EXPECT_EQ(world.Of("busy").borrowable_millicores, 4000);
}

TEST_F(Lending, TakesCoresThatNoExecutorFitsIntoButNoOthers) {
  Start(3);
  Application& busy = AddBusy("busy");
  EXPECT_EQ(Borrowed("busy"), 1);
  world.snapshot.nodes[0].capacity = Size(8, 64);
  busy.max_executors = 1;
  EXPECT_EQ(Borrowed("busy"), 0);
  world.snapshot.nodes[0].capacity = Size(8, 1);
  EXPECT_EQ(Borrowed("busy"), 6);
}

TEST_F(Lending, GivesNothingToAnExecutorThatIsDraining) {
  Start(8);
  Application& busy = AddBusy("busy");
  AddIdle(6);
  EXPECT_GT(Borrowed("busy"), 0);
  busy.executors[0].draining = Draining{};
  EXPECT_EQ(Borrowed("busy"), 0);
}

TEST_F(Lending, StaysOnItsNode) {
  Start(2, 2);
  AddBusy("busy", 2, "n2");
  AddIdle(2);
  EXPECT_EQ(Borrowed("busy"), 0);
}

TEST_F(Lending, KeepsTheReserveAndWaitsForTheTimeOut) {
  Start(6);
  AddBusy("busy");
  ExecutorFacts& lender = *AddIdle(4).executors[0].facts;
  world.settings.drain_settings.reserve_slots = 1;
  EXPECT_EQ(Borrowed("busy"), 3);
  lender.idle_for = 1500ms;
  EXPECT_EQ(Borrowed("busy"), 0);
  EXPECT_EQ(world.decision.decide_again_in, 500ms);
  lender = {.running_tasks = 1, .slots = 4, .free_for = 2s};
  EXPECT_EQ(Borrowed("busy"), 2);
}

TEST_F(Lending, EndsAsSoonAsTheLenderHasATask) {
  Start(4);
  AddBusy("busy", 4);
  Application& lender = AddIdle(2);
  EXPECT_EQ(Borrowed("busy"), 2);
  lender.work->pending_tasks = 1;
  EXPECT_EQ(Borrowed("busy"), 0);
}

TEST_F(Lending, GoesByTheShares) {
  Start(12);
  world.Join(AddBusy("heavy"), "heavy").weight = 3 * kUnitWeight;
  world.settings.consumers["heavy"].drain_settings.max_slots = 16;
  Application& light = AddBusy("light");
  AddIdle(8);
  EXPECT_EQ(Borrowed("heavy"), 7);
  EXPECT_EQ(Borrowed("light"), 1);
  light.work->pending_tasks = 0;
  EXPECT_EQ(Borrowed("heavy"), 8);
}

TEST_F(Lending, GivesNoCoreOnWhichAnEarlierBorrowersTaskStillRuns) {
  Start(8);
  Application& early = AddBusy("early", 6);
  AddBusy("late");
  AddIdle(4);
  EXPECT_EQ(Borrowed("early"), 2);
  EXPECT_EQ(Borrowed("late"), 0);
  early.executors[0].facts->running_tasks = 5;
  EXPECT_EQ(Borrowed("late"), 1);
}

TEST_F(Lending, StopsAtTheBacklogAndAtTheCoresOfATask) {
  Start(8);
  Application& busy = AddBusy("busy");
  AddIdle(6);
  busy.work->pending_tasks = 3;
  EXPECT_EQ(Borrowed("busy"), 3);
  busy.work->task_millicores = 4000;
  EXPECT_EQ(Borrowed("busy"), 1);
}

TEST_F(Lending, RespectsLimitsOwnersAndHindrances) {
  Start(8);
  Application& busy = AddBusy("busy");
  Application& idle = AddIdle(6);
  busy.work->max_slots = 16;
  world.Join(busy, "limited").max = Cores(5);
  EXPECT_EQ(Borrowed("busy"), 3);
  busy.work->cannot_borrow = "its tasks need a GPU";
  EXPECT_EQ(Borrowed("busy"), 0);
  busy.work->cannot_borrow.clear();
  Share& owner = world.Join(idle, "owner");
  owner.owned = owner.unlent = Cores(6);
  EXPECT_EQ(Borrowed("busy"), 0);
}

TEST_F(Lending, TrustsNeitherAStaleViewNorImpossibleFacts) {
  Start(4);
  Application& busy = AddBusy("busy");
  AddIdle(2);
  world.snapshot.stale = "the manager does not answer";
  EXPECT_EQ(Borrowed("busy"), 0);
  world.snapshot.stale.clear();
  busy.work->task_millicores = 0;
  EXPECT_EQ(Borrowed("busy"), 0);
}

}  // namespace
}  // namespace giveway::policy
