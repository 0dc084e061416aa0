// Shares, first executors and turns go by user, however many applications each runs.
#include "tests/unit/policy/world.h"

namespace giveway::policy {
namespace {

using ::testing::Each;
using ::testing::Field;

ExecutorFacts BusyFor(Millis age) { return {.age = age, .running_tasks = 1, .task_time_left = 2s}; }

// Each with `held` executors of one core.
void AddMany(World& world, const std::string& user, int count, int held, Millis age = 60s) {
  for (int number = 1; number <= count; ++number) {
    World::Give(world.Add(user + std::to_string(number), 100, 1), held, BusyFor(age)).user = user;
  }
}

int TargetOfUser(const World& world, const std::string& user) {
  int target = 0;
  for (const Application& each : world.snapshot.applications) {
    if (each.user == user) target += world.Of(each.id).target;
  }
  return target;
}

TEST(Users, FurtherApplicationsGetNothingBeyondTheirUsersShare) {
  World world(10);
  World::Give(world.Add("solo", 100, 1), 10);
  AddMany(world, "hog", 12, 0);
  world.DryRun();
  EXPECT_EQ(world.Of("solo").target, 5);
  EXPECT_EQ(TargetOfUser(world, "hog"), 5);
  EXPECT_THAT(world.Of("hog12").waiting, HasSubstr("its user also runs hog1 (user hog)"));

  world.snapshot.first_rules = true;
  world.DryRun();
  EXPECT_EQ(world.Of("solo").target, 1) << "an agent of the first release must agree with us";
}

TEST(Users, HundredsWhoArriveTogetherGetExactlyTheirShares) {
  World world(16, 250);
  world.snapshot.applications.reserve(200);
  for (int user = 0; user < 99; ++user) AddMany(world, "user" + std::to_string(user) + "-", 1, 0);
  AddMany(world, "hog", 20, 0);
  world.DryRun();
  for (const Application& each : world.snapshot.applications) {
    EXPECT_EQ(world.Of(each.id).target, each.user == "hog" ? 2 : 40) << each.id;
  }
}

TEST(Users, TheLastExecutorsOfManyApplicationsAreNotSafe) {
  World world(12);
  AddMany(world, "hog", 12, 1);
  world.Join(world.Add("prod", 100, 1), "prod").weight = 100 * kUnitWeight;
  world.DryRun();
  EXPECT_EQ(world.Of("prod").target, 11);
  EXPECT_EQ(TargetOfUser(world, "hog"), 1);
}

TEST(Users, PriorityHoldsAndEqualPrioritiesDivideByUser) {
  World world(12);
  world.settings.ungrouped.shares[""].order = Order::kPriority;
  Application& prod = World::Give(world.Add("prod", 100, 1), 12);
  AddMany(world, "hog", 10, 0);
  world.DryRun();
  EXPECT_EQ(world.Of("prod").target, 6);
  prod.priority = 100;
  world.DryRun();
  EXPECT_EQ(world.Of("prod").target, 11);
}

TEST(Users, PriorityDoesNotReachBeyondItsConsumersOwnApplications) {
  World world(12);
  world.settings.ungrouped.shares[""].order = Order::kPriority;
  World::Give(world.Add("urgent", 100, 1), 12).priority = 100;
  world.Join(world.Add("other", 100, 1), "team");
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(6, 6));
}

TEST(Users, AnApplicationWhoseTaskHasNowhereToRunIsOwedAnExecutor) {
  World world(4);
  World::Give(world.Add("solo", 100, 1), 2);
  AddMany(world, "hog", 2, 1);
  Application& stuck = world.snapshot.applications.back();
  stuck.executors[0].facts->excluded = true;
  stuck.wanted = 1;
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("solo/1>hog2"));
}

// Alice's share is less than the one executor that she has.
TEST(Users, AnExecutorWhoseRoomAnApplicationCanNeverGetIsNotItsFirst) {
  for (const std::string why : {"minimum", "no agent", "no GPU", "no turns", "none"}) {
    World world(10);
    world.snapshot.nodes[0].capacity.named["gpu"] = 9;
    Application& bob = world.Add("bob", 100, 1);
    bob.executor_size.named["gpu"] = 1;
    world.Join(World::Give(bob, 9), "heavy").weight = 10 * kUnitWeight;
    Application& first = World::Give(world.Add("alice", 1, 1), 1);
    Application& second = world.Add("second", 1, 1);
    second.user = "alice";
    if (why == "minimum") first.min_executors = 1;
    if (why == "no agent") first.fixed = "it has no agent";
    if (why == "no GPU") second.executor_size.named["gpu"] = 1;
    if (why == "no turns") world.settings.turn = 0s;
    EXPECT_THAT(world.After().drains, SizeIs(why == "none" ? 0 : 1)) << why;
  }
}

TEST(Users, AnApplicationDoesNotWaitForEverBehindItsUsersPinnedExecutor) {
  World world(10);
  world.Join(World::Give(world.Add("bob", 100, 1), 9, BusyFor(1h)), "heavy").weight =
      9 * kUnitWeight;
  World::Give(world.Add("alice", 1, 1), 1, BusyFor(1h)).executors[0].facts->pinned = "a receiver";
  Application& second = world.Add("second", 1, 1);
  second.user = "alice";
  second.notice.turns_waited = 2;
  EXPECT_THAT(world.After().drains, IsEmpty());
  second.notice.turns_waited = 3;
  EXPECT_THAT(world.After().drains, SizeIs(1));
}

TEST(Users, WhoseDriversFillTheirShareAreOwedNoFurtherDriver) {
  World world(20);
  world.snapshot.nodes[0].other_load = Size(12, 6);
  World::Give(world.Add("bob", 100), 4, BusyFor(1h));
  world.Add("alice", 100).other_load = Size(12, 6);
  Application& next = world.Add("next", 1);
  next.user = "alice";
  next.pending_driver = Size(2);
  next.notice.turns_waited = 100;
  EXPECT_THAT(world.After().drains, Each(Field(&Drain::beneficiary, "alice")));
}

TEST(Users, WhoseExecutorsTakeWholeNodesTakeTurnsLikeOthers) {
  World world(8, 2);
  for (const char* node : {"n1", "n2"}) {
    World::Give(world.Add(node, 9, 8), 1, BusyFor(301s), node).executor_size.millicores = 0;
  }
  Application& third = world.Add("third", 9, 0);
  EXPECT_THAT(world.After().drains, IsEmpty());
  third.notice.turns_waited = 1;
  EXPECT_THAT(world.After(5min).drains, ElementsAre(Field(&Drain::reason, Reason::kTurn)));
}

TEST(Users, KeepOneWarmExecutorEachAgainstOthersFurtherApplications) {
  World world(3);
  AddMany(world, "hog", 1, 1);
  world.Add("second", 1, 1).user = "hog";
  Application& one = World::Give(world.Add("one", 0, 1), 1, Idle());
  Application& two = World::Give(world.Add("two", 0, 1), 1, Idle());
  one.idle_for = two.idle_for = 60s;
  EXPECT_THAT(world.After().drains, IsEmpty());
  two.user = "one";
  EXPECT_THAT(world.After().drains, SizeIs(1));
}

// Prod's share is 20 * 100 / 112 = 17.9 executors, and its floor 16.1.
TEST(Floors, FirstExecutorsCostAUserATenthOfTheirShareAndNoMore) {
  World world(20);
  world.Join(World::Give(world.Add("prod", 100, 1), 20), "prod").weight = 100 * kUnitWeight;
  for (int user = 0; user < 12; ++user) world.Add("user" + std::to_string(user), 100, 1);
  world.DryRun();
  EXPECT_EQ(world.Of("prod").target, 16);
  EXPECT_THAT(world.Of("user11").waiting, HasSubstr("waits for its turn"));
}

TEST(Floors, AUserBelowTheirsTakesLastExecutorsThatHaveHadTheirTurn) {
  for (const auto& [age, target] : {std::pair{299s, 0}, {300s, 9}}) {
    World world(12);
    for (int user = 0; user < 12; ++user) AddMany(world, "user" + std::to_string(user), 1, 1, age);
    // A share of 12 * 100 / 112 = 10.7 executors, and a floor of 9.6.
    world.Join(world.Add("prod", 100, 1), "prod").weight = 100 * kUnitWeight;
    world.DryRun();
    EXPECT_EQ(world.Of("prod").target, target);
  }
}

// The shares are 15 and 1.5. None of the ten could give one and keep as much for its weight.
TEST(Floors, ManyWhoRoundUpDoNotAddUpToAnothersShare) {
  World world(30);
  world.Join(World::Give(world.Add("prod", 100, 1), 10), "prod").weight = 10 * kUnitWeight;
  for (int user = 0; user < 10; ++user) AddMany(world, "user" + std::to_string(user), 1, 2);
  world.DryRun();
  EXPECT_EQ(world.Of("prod").target, 13);
}

TEST(Floors, DoNotCutShortThePauseOfAnother) {
  World world(5);
  World::Give(world.Add("pausing", 0, 1), 3, Idle(5s)).idle_for = 5s;
  World::Give(world.Add("busy", 100, 1), 2);
  EXPECT_THAT(world.After(2s).drains, IsEmpty());
}

TEST(Floors, WhatCannotBeReclaimedDoesNotKeepANewcomerWaiting) {
  World world(5);
  ExecutorFacts full = Idle();
  full.memory_only_bytes = kMiB;
  World::Give(world.Add("notebook", 0, 1), 3, full).idle_for = 1h;
  world.Join(World::Give(world.Add("batch", 100, 1), 2), "heavy").weight = 2 * kUnitWeight;
  world.Join(world.Add("new", 100, 1), "light").weight = kUnitWeight;
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("batch/1>new"));
}

TEST(Floors, WhatFixedLoadHoldsIsNotThereToBeShared) {
  World world(40);
  World::Give(world.Add("stock", 30, 1), 30).fixed = "it has no agent";
  World::Give(world.Add("batch", 100, 1), 10);
  world.Join(world.Add("light", 100, 1), "light").weight = kUnitWeight / 100;
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("batch/1>light"));
}

// Two users share one executor, and an older, idle application keeps the record of turns.
class TwoUsersInTurn : public ::testing::Test {
 protected:
  TwoUsersInTurn() {
    world_.settings.turn = 60s;
    world_.snapshot.self = "keeper";
  }

  World world_{1};
  Application& keeper_ = world_.Add("keeper", 0, 1);
  Application& holder_ = World::Give(world_.Add("holder", 9, 1), 1, BusyFor(60s));
  Application& waiter_ = world_.Add("waiter", 9, 1);
};

TEST_F(TwoUsersInTurn, ATurnIsAsLongAsTheWeightAsks) {
  world_.Join(holder_, "heavy").weight = 3 * kUnitWeight;
  world_.After(60s);
  waiter_.notice.turns_waited = 1;
  holder_.executors[0].facts->age = 179s;
  EXPECT_THAT(world_.After().drains, IsEmpty());
  holder_.executors[0].facts->age = 180s;
  world_.After();
  EXPECT_THAT(world_.Drains(), ElementsAre("holder/1>waiter"));
}

TEST_F(TwoUsersInTurn, ATurnStretchesToTheTasksAndKillsNone) {
  world_.settings.drain_settings.kill_after_grace = true;
  holder_.work = Work{.task_time = 10min};
  waiter_.notice.turns_waited = 1;
  EXPECT_THAT(world_.After(10min).drains, IsEmpty());
  holder_.executors[0].facts->age = 10min;
  EXPECT_THAT(world_.After().drains, ElementsAre(Field(&Drain::kill_after_grace, false)));
}

TEST_F(TwoUsersInTurn, AJobLosesItsDataOnlyAfterATurnAsLongAsAllItsWorkBefore) {
  world_.settings.drain_settings.lose_cache = true;
  holder_.executors[0].facts->memory_only_bytes = kMiB;
  holder_.work = Work{.busy_for = 121s};
  waiter_.notice.turns_waited = 1;
  EXPECT_THAT(world_.After().drains, IsEmpty());
  holder_.work->busy_for = 120s;
  EXPECT_THAT(world_.After().drains, ElementsAre(Field(&Drain::may_lose, true)));
}

TEST_F(TwoUsersInTurn, AnotherApplicationOfTheHolderDoesNotJumpTheQueue) {
  Application& sibling = world_.Add("sibling", 9, 1);
  sibling.user = "holder";
  sibling.notice.turns_waited = 50;
  world_.After(30s);
  holder_.executors.clear();
  holder_.wanted = 0;
  world_.After();
  EXPECT_EQ(world_.Of("waiter").target, 1);
  EXPECT_EQ(world_.Of("sibling").target, 0);
}

TEST_F(TwoUsersInTurn, ARecordThatLeavesAUserOutOrCannotBeTrueStopsNoTurn) {
  world_.snapshot.self = "holder";
  keeper_.notice.turns = {{.user = 1, .size = 1, .waited = Millis::max(), .ended = true}};
  waiter_.notice.turns_waited = 1;
  EXPECT_THAT(world_.After(60s).drains, SizeIs(1));
}

TEST_F(TwoUsersInTurn, AMomentWithNoWaiterDoesNotWipeOutTheRecord) {
  world_.After(30s);
  waiter_.wanted = 0;
  holder_.wanted = 1;
  EXPECT_THAT(world_.After(5s).notice.turns, ElementsAre(Field(&Turn::length, ::testing::Ge(30s))));
}

TEST_F(TwoUsersInTurn, ARestartDoesNotWipeOutALongTurnEvenIfTheKeeperEnds) {
  world_.Add("third", 9, 1);
  keeper_.notice = world_.After(60s).notice;
  EXPECT_THAT(keeper_.notice.turns, SizeIs(3));

  // The waiter's agent copies the record, and keeps it when the two older applications have gone.
  world_.snapshot.self = "waiter";
  world_.memory = {};
  EXPECT_THAT(world_.After().notice.turns, IsEmpty());
  Application again = holder_;
  again.id = "again";
  again.submitted_ms = 9;
  again.executors.clear();
  auto& applications = world_.snapshot.applications;
  applications.erase(applications.begin(), applications.begin() + 2);
  World::Give(applications[1], 1);
  applications.push_back(again);
  const std::vector<Turn> turns = world_.After().notice.turns;
  EXPECT_EQ(std::ranges::count(turns, 60s, &Turn::length), 1);
  EXPECT_EQ(std::ranges::count(turns, 60s, &Turn::waited), 1);
}

TEST(Turns, ApplicationsOfOneUserTakeThemWithinThatUsersShare) {
  World world(4);
  World::Give(world.Add("solo", 100, 1), 2, BusyFor(1h));
  AddMany(world, "hog", 2, 1, 5min);
  Application& third = world.Add("third", 100, 1);
  third.user = "hog";
  EXPECT_THAT(world.After().drains, IsEmpty());
  third.notice.turns_waited = 1;
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre(::testing::MatchesRegex("hog./1>third")));
  EXPECT_THAT(world.decision.drains, Each(Field(&Drain::reason, Reason::kTurn)));
}

// The manager serves the older application first, whoever the room was made for.
TEST(Turns, OneWhoseRoomIsFarOffDoesNotAskWhileAnothersIsNear) {
  World world(2);
  for (const auto& [user, task] : {std::pair{"slow", Millis(30min)}, {"quick", Millis(2s)}}) {
    World::Give(world.Add(user, 9, 1), 1, Busy(task)).executors[0].draining = {
        .beneficiary = std::string(user) + "-next", .recallable = true};
    world.Add(std::string(user) + "-next", 9, 1).user = user;
  }
  world.After();
  EXPECT_EQ(world.Of("slow-next").cap, 0);
  EXPECT_EQ(world.Of("quick-next").cap, 1);
}

TEST(OneApplication, WithAnImpossibleSizeStopsNobodyElse) {
  for (const int field : {0, 1, 2}) {
    World world(8);
    World::Give(world.Add("batch", 100), 4);
    world.Add("new", 1);
    Application& odd = world.Add("odd", 1);
    const Resources huge{.millicores = 1000, .memory_mib = std::int64_t{1} << 45};
    if (field == 0) odd.executor_size = huge;
    if (field == 1) odd.pending_driver = huge;
    if (field == 2) odd = {.id = "odd", .other_load = huge};
    world.After();
    EXPECT_THAT(world.Drains(), ElementsAre("batch/1>new")) << field;
  }
}

TEST(OneApplication, WithMadeUpResourcesCrowdsOutNoRealOne) {
  World world(8);
  world.snapshot.nodes[0].capacity.named["gpu"] = 2;
  Application& batch = world.Add("batch", 100);
  batch.executor_size.named["gpu"] = 1;
  World::Give(batch, 2);
  world.Add("new", 1).executor_size = batch.executor_size;
  world.Add("odd", 1).executor_size.named = {{"a", 1}, {"b", 1}, {"c", 1}, {"d", 1}};
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("batch/1>new"));
}

TEST(ThrashGuard, HoldsWhileOthersComeAndGoButNotForEver) {
  World world(8);
  world.settings.use_within = 1h;
  world.snapshot.self = "donor";
  Application& donor = World::Give(world.Add("donor", 100), 4);
  world.Add("taker", 1);
  Application& passer_by = world.Add("passer-by", 0);
  // Whatever the donor gives, the manager hands straight back to it.
  int gifts = 0;
  for (int round = 0; round < 10; ++round) {
    ++passer_by.submitted_ms;
    for (const Drain& drain : world.After(1s).drains) {
      std::ranges::find(donor.executors, drain.executor, &Executor::id)->id += "'";
      ++gifts;
    }
  }
  EXPECT_EQ(gifts, 3);
  EXPECT_THAT(world.After(4min).drains, IsEmpty());
  EXPECT_THAT(world.After(1min).drains, SizeIs(1));
}

}  // namespace
}  // namespace giveway::policy
