// What the policy makes of a manager that has limits and demands of its own.
#include "agent/policy/moves/preemption.h"
#include "tests/unit/policy/world.h"

namespace giveway::policy {
namespace {

PreemptionRequest Amounting(int gib, bool predicted = false) {
  return {.amount = {.memory_mib = gib * 1024}, .within = 15s, .predicted = predicted};
}

TEST(PreemptionRequests, ANamedExecutorGoesHoweverDearAndIsNotReplaced) {
  World world(8);
  Application& donor = World::Give(World::Give(world.Add("a", 100), 3, Idle()), 1, Busy(1h));
  donor.preemption_request = PreemptionRequest{.executors = {"4"}, .within = 15s};
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("a/4>"));
  EXPECT_EQ(world.decision.drains[0].reason, Reason::kPreemption);
  EXPECT_TRUE(world.decision.drains[0].may_lose);
  EXPECT_EQ(world.Of("a").cap, 3);
  EXPECT_THAT(world.Of("a").waiting, HasSubstr("the manager wants"));

  donor.executors[3].draining = Draining{.recallable = true};
  world.After(3s);
  EXPECT_THAT(world.Drains(), IsEmpty());
  EXPECT_THAT(world.decision.recalls, IsEmpty());

  donor.preemption_request.reset();
  EXPECT_THAT(world.After().recalls, SizeIs(1));
}

TEST(PreemptionRequests, ANamedExecutorGoesOnDrainingWhenItsBeneficiaryHasEnded) {
  World world(8);
  Application& donor = World::Give(world.Add("a", 100), 4);
  donor.executors[3].draining = Draining{.beneficiary = "ended", .recallable = true};
  donor.preemption_request = PreemptionRequest{.executors = {"4"}, .within = 15s};
  EXPECT_THAT(world.After().recalls, IsEmpty());
}

TEST(PreemptionRequests, AnAmountIsPaidWithTheCheapestAndOnlyOnce) {
  World world(8);
  Application& donor = World::Give(World::Give(world.Add("a", 100), 2, Busy(1h)), 2, Busy(1s));
  donor.preemption_request = Amounting(2);
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("a/3>", "a/4>"));

  donor.executors[2].draining = donor.executors[3].draining = Draining{.recallable = true};
  world.After(3s);
  EXPECT_THAT(world.Drains(), IsEmpty());
  EXPECT_THAT(world.decision.recalls, IsEmpty());
}

TEST(PreemptionRequests, WhatGoesToANewcomerCounts) {
  World world(8);
  World::Give(world.Add("a", 100), 4).preemption_request = Amounting(1, true);
  world.Add("b", 1).fixed = "it has no agent";
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("a/1>b"));
}

TEST(PreemptionRequests, APredictionTakesNoLastExecutorAndLosesNoData) {
  World world(8);
  Application& donor = World::Give(world.Add("a", 100), 4);
  donor.preemption_request = Amounting(100, true);
  EXPECT_THAT(world.After().drains, SizeIs(3));

  for (Executor& executor : donor.executors) executor.facts->memory_only_bytes = kMiB;
  EXPECT_THAT(world.After().drains, IsEmpty());
}

TEST(PreemptionRequests, OnlyAnAnnouncedKillCutsTasksShortAndNoMoreThanItMust) {
  World world(8);
  Application& donor = World::Give(World::Give(world.Add("a", 100), 3), 1, Idle());
  for (Executor& executor : donor.executors) executor.draining = Draining{};
  donor.preemption_request =
      PreemptionRequest{.executors = {"3"}, .amount = {.memory_mib = 2048}, .within = 6s};
  EXPECT_THAT(Overdue(donor), IsEmpty());
  donor.preemption_request->within = 5s;
  EXPECT_THAT(Overdue(donor), ElementsAre("1", "3"));
  // One that waits for other executors' tasks does not go by itself either.
  donor.executors[3].draining->emptied = true;
  EXPECT_THAT(Overdue(donor), ElementsAre("1", "2", "3"));
  donor.preemption_request->predicted = true;
  EXPECT_THAT(Overdue(donor), IsEmpty());
}

TEST(HeldBack, ItsDemandIsShownAndMovesNothing) {
  World world(8);
  World::Give(world.Add("a", 100), 4);
  world.Add("b", 3).held_back = "its queue is at its limit";
  world.After(3s);
  EXPECT_THAT(world.Drains(), IsEmpty());
  EXPECT_EQ(world.Of("a").cap, std::nullopt);
  EXPECT_EQ(world.Of("b").wanted, 3);
  EXPECT_EQ(world.Of("b").waiting, "its queue is at its limit");
}

TEST(OtherLoad, WorkThatIsNotSparksGetsItsShareAndNoMore) {
  World world(16);
  World::Give(world.Add("spark", 100), 6);
  Application& other = world.Add("mapreduce", 100);
  other.fixed = "it has no agent";
  other.unlisted_executors = 2;
  other.other_load = world.snapshot.nodes[0].other_load = Size(4, 2);
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(4, 4));
}

TEST(MemoryAlone, IsSharedWhereNobodyHasCores) {
  World world(0);
  world.snapshot.nodes[0].capacity.memory_mib = 4096;
  World::Give(world.Add("a", 100, 0), 3);
  world.Add("b", 100, 0);
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(2, 2));
  EXPECT_THAT(world.Drains(), ElementsAre("a/1>b"));
}

TEST(Autoscaler, SeesARequestOfThoseWithNoExecutorUnlessRoomIsOnItsWay) {
  World world(4);
  world.snapshot.nodes[0].other_load = Size(2);
  World::Give(world.Add("old", 1), 1);
  world.Add("first", 3);
  world.Add("second", 3);
  const auto caps = [&] {
    world.After();
    return std::vector{world.Of("first").cap, world.Of("second").cap};
  };
  EXPECT_THAT(caps(), ElementsAre(0, 0));
  world.snapshot.may_grow = true;
  EXPECT_THAT(caps(), ElementsAre(1, 1));
  world.snapshot.nodes[0].other_load = {};
  EXPECT_THAT(caps(), ElementsAre(1, 0));
}

}  // namespace
}  // namespace giveway::policy
