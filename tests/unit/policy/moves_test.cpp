// Who gives way to whom, and how the freed room is held.
#include "tests/unit/policy/world.h"

namespace giveway::policy {
namespace {

TEST(NoContention, OneBusyApplicationHoldsEverythingUncapped) {
  World world(8);
  World::Give(world.Add("busy", 100), 4);
  world.After(5s);
  EXPECT_THAT(world.Drains(), IsEmpty());
  EXPECT_EQ(world.Of("busy").cap, std::nullopt);
}

TEST(NoContention, AnIdleApplicationKeepsWhatNobodyWants) {
  World world(8);
  World::Give(world.Add("idle", 0), 2, Idle()).idle_for = 1h;
  world.Add("small", 2);
  world.After(5s);
  EXPECT_THAT(world.Drains(), IsEmpty());
  EXPECT_THAT(world.Targets(), ElementsAre(2, 2));
  EXPECT_EQ(world.Of("idle").cap, std::nullopt);
  EXPECT_EQ(world.Of("small").cap, std::nullopt);
}

TEST(FirstExecutor, IsDecidedAtOnceFromTheTasksThatEndSoonest) {
  World world(8);
  Application& batch = world.Add("batch", 100);
  for (const Millis left : {1900ms, 300ms, 1200ms, 800ms}) World::Give(batch, 1, Busy(left));
  world.Add("new", 100);
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("batch/2>new"));
  EXPECT_EQ(world.decision.drains[0].reason, Reason::kFirstExecutor);
  EXPECT_EQ(world.decision.drains[0].price.task_wait, 300ms);
  EXPECT_EQ(world.Of("batch").cap, 3);
  EXPECT_EQ(world.Of("new").cap, 1);
}

TEST(FirstExecutor, MayLeaveTheDonorWithTheSmallerShare) {
  World world(8);
  World::Give(world.Add("small", 100, 1), 8);
  world.Add("large", 1, 6);
  world.After();
  EXPECT_THAT(world.Targets(), ElementsAre(2, 1));
}

TEST(FirstExecutor, NeverCostsAWorkingApplicationItsLast) {
  World world(4);
  World::Give(world.Add("a", 9), 1);
  World::Give(world.Add("b", 9), 1);
  world.Add("c", 9);
  world.After(30s);
  EXPECT_THAT(world.Drains(), IsEmpty());
  EXPECT_THAT(world.Of("c").waiting, HasSubstr("last executors"));
}

TEST(FairShare, WaitsUntilTheDemandHasLasted) {
  World world(8);
  World::Give(world.Add("batch", 100), 3);
  World::Give(world.Add("new", 100), 1);
  EXPECT_THAT(world.After().drains, IsEmpty());
  EXPECT_THAT(world.Of("new").waiting, HasSubstr("not lasted"));
  EXPECT_EQ(world.decision.decide_again_in, 1s);
  world.After(1s);
  EXPECT_THAT(world.Drains(), ElementsAre("batch/1>new"));
  EXPECT_EQ(world.decision.drains[0].reason, Reason::kFairShare);
}

TEST(FairShare, AnIdleExecutorWithNothingToLoseMovesAtOnce) {
  World world(8);
  World::Give(World::Give(world.Add("batch", 2), 2), 1, Idle(100ms));
  World::Give(world.Add("new", 100), 1);
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("batch/3>new"));
}

TEST(FairShare, ElevenCoresSettleAtThreeAndTwo) {
  World world(11);
  Application& a = World::Give(world.Add("a", 5), 5);
  Application& b = world.Add("b", 5);
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(3, 2));
  a.executors.resize(3);
  World::Give(b, 2);
  EXPECT_THAT(world.After(20min).drains, IsEmpty());
  EXPECT_EQ(world.Of("b").waiting, "it has its share");
}

TEST(FairShare, AYoungerApplicationGivesWayToAnOlder) {
  World world(8);
  world.Add("old", 100);
  World::Give(world.Add("young", 100), 4);
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(2, 2));
}

TEST(FairShare, TheRichestGivesAlthoughAPoorerOneIsCheaper) {
  World world(20);
  World::Give(world.Add("rich", 100), 6, Busy(9s));
  World::Give(world.Add("poor", 3), 3, Busy(1s));
  World::Give(world.Add("new", 2), 1);
  world.After(1s);
  EXPECT_THAT(world.Drains(), ElementsAre("rich/1>new"));
}

TEST(FairShare, TheCheaperOfTwoEquallyRichGives) {
  World world(18);
  World::Give(world.Add("a", 100), 4, Busy(1s));
  World::Give(world.Add("b", 100), 4, Busy(9s));
  World::Give(world.Add("new", 2), 1);
  world.After(1s);
  EXPECT_THAT(world.Drains(), ElementsAre("a/1>new"));
}

TEST(Nodes, VictimsComeFromOneNode) {
  World world(4, 2);
  Application& small = world.Add("small", 100, 1);
  World::Give(World::Give(small, 1, Idle(0s), "n1"), 3, Busy(9s), "n1");
  World::Give(World::Give(small, 3, Idle(0s), "n2"), 1, Busy(9s), "n2");
  world.Add("large", 1, 3);
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("small/5>large", "small/6>large", "small/7>large"));
}

TEST(Nodes, NothingIsDrainedIfNoNodeWouldFit) {
  World world(4, 2);
  Application& small = world.Add("small", 100, 1);
  for (Node& node : world.snapshot.nodes) {
    node.other_load = Size(1);
    World::Give(small, 3, Busy(), node.id);
  }
  world.Add("large", 1, 4);
  EXPECT_THAT(world.After(5s).drains, IsEmpty());
  EXPECT_THAT(world.Of("large").waiting, HasSubstr("no node"));
  EXPECT_EQ(world.Of("small").cap, std::nullopt);
}

TEST(Nodes, MemoryAloneIsContention) {
  World world(32);
  Application& batch = world.Add("batch", 100);
  batch.executor_size = Size(1, 16);
  World::Give(batch, 4);
  world.Add("new", 100).executor_size = Size(1, 16);
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(2, 2));
}

TEST(Nodes, RoomIsMadeOnlyWhereTheTakerCanRun) {
  World world(4, 2);
  World::Give(World::Give(world.Add("batch", 100), 2, Idle(0s), "n1"), 2, Busy(), "n2");
  world.Add("picky", 1).allowed_nodes = {"n2"};
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("batch/3>picky"));
}

TEST(Nodes, AnExecutorWithoutACoreCountTakesTheWholeHole) {
  World world(8, 2);
  Application& batch = world.Add("batch", 100, 8);
  World::Give(World::Give(batch, 1, Busy(), "n1"), 1, Busy(), "n2").executor_size.millicores = 0;
  world.Add("new", 100, 0);
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(1, 1));
}

TEST(Nodes, RoomIsMadeForADriverAndOneExecutor) {
  World world(8);
  World::Give(world.Add("batch", 100), 4);
  Application& waiting = world.Add("new", 0);
  waiting.wanted.reset();
  waiting.pending_driver = Size(1);
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("batch/1>new", "batch/2>new"));
}

TEST(Hold, ADrainUnderWayIsNotRepeatedAndItsRoomIsKept) {
  World world(8);
  Application& batch = World::Give(world.Add("batch", 100), 4);
  batch.executors[0].draining = {.beneficiary = "new", .recallable = true};
  world.Add("new", 1);
  EXPECT_THAT(world.After(3s).drains, IsEmpty());
  EXPECT_THAT(world.decision.recalls, IsEmpty());
  EXPECT_EQ(world.Of("batch").cap, 3);

  batch.executors.erase(batch.executors.begin());
  EXPECT_THAT(world.After().drains, IsEmpty());
  EXPECT_EQ(world.Of("batch").cap, 3);
  EXPECT_EQ(world.Of("new").cap, 1);
}

TEST(Hold, OutlastsAPauseBetweenStagesButNotTheEndOfDemand) {
  World world(8);
  Application& batch = World::Give(world.Add("batch", 100), 4);
  batch.executors[0].draining = {.beneficiary = "new", .recallable = true};
  Application& newcomer = world.Add("new", 1);
  world.After();
  newcomer.wanted = 0;
  EXPECT_THAT(world.After(500ms).recalls, IsEmpty());
  EXPECT_EQ(world.Of("batch").cap, 3);
  ASSERT_THAT(world.After(2s).recalls, SizeIs(1));
  EXPECT_EQ(world.decision.recalls[0].executor, "1");

  batch.executors[0].draining.reset();
  world.After();
  EXPECT_EQ(world.Of("batch").cap, std::nullopt);
}

TEST(Hold, CountsDemandAsSeenForAsLongAsTheAgentKeptItsDecision) {
  World world(8);
  Application& batch = World::Give(world.Add("batch", 100), 4);
  batch.executors[0].draining = {.beneficiary = "new", .recallable = true};
  Application& newcomer = world.Add("new", 1);
  world.After();
  for (const Millis now : {3s, 6s}) world.memory = KeepDecision(world.memory, now);
  world.snapshot.now = 7s;
  newcomer.wanted = 0;
  EXPECT_THAT(world.After().recalls, IsEmpty());
}

TEST(Hold, NeverCapsBelowSparksOwnMinimum) {
  World world(8);
  World::Give(world.Add("batch", 100), 4);
  world.Add("new", 2).min_executors = 2;
  world.After();
  EXPECT_EQ(world.Of("new").target, 1);
  EXPECT_EQ(world.Of("new").cap, 2);
}

TEST(Ramp, IsSkippedForAFirstExecutorAndForRoomThatOthersMake) {
  World world(8);
  Application& taker = world.Add("taker", 3);
  world.After();
  EXPECT_EQ(world.Of("taker").ask_for, 1);
  World::Give(taker, 1);
  world.After();
  EXPECT_EQ(world.Of("taker").ask_for, 0);
  World::Give(world.Add("idle", 0), 3, Idle()).idle_for = 1h;
  world.After();
  EXPECT_EQ(world.Of("taker").cap, std::nullopt);
  EXPECT_EQ(world.Of("taker").ask_for, 3);
}

TEST(Ramp, StaysSkippedUntilWhatWasGrantedHasRegistered) {
  World world(8);
  Application& taker = world.Add("taker", 3);
  taker.unlisted_executors = 1;
  world.After();
  EXPECT_EQ(world.Of("taker").ask_for, 1);
  taker.unlisted_executors = 0;
  World::Give(taker, 3).executors.back().facts.reset();
  world.After();
  EXPECT_EQ(world.Of("taker").ask_for, 3);
  taker.executors.back().facts = Busy();
  world.After();
  EXPECT_EQ(world.Of("taker").ask_for, 0);
}

TEST(Hold, AnOlderBeneficiaryDoesNotAskForANewcomersRoom) {
  World world(12);
  World::Give(world.Add("old", 2), 1);
  Application& batch = World::Give(world.Add("batch", 100), 5);
  batch.executors[0].draining = {.beneficiary = "old"};
  batch.executors[1].draining = {.beneficiary = "new"};
  world.Add("new", 1);
  world.After();
  EXPECT_EQ(world.Of("old").target, 2);
  EXPECT_EQ(world.Of("old").cap, 1);
  EXPECT_EQ(world.Of("new").cap, 1);
}

TEST(Hold, ABeneficiaryAsksForItsRoomBeforeThatIsFree) {
  World world(12);
  World::Give(world.Add("taker", 2), 1);
  World::Give(world.Add("batch", 100), 5).executors[0].draining = {.beneficiary = "taker"};
  world.After();
  EXPECT_EQ(world.Of("taker").cap, 2);
}

TEST(Hold, ADonorWhoseNextExecutorWouldOnlyReplaceALeavingOneWaits) {
  World world(8, 2);
  Application& donor = World::Give(world.Add("donor", 4), 4);
  donor.executors[0].draining = {.beneficiary = "new"};
  world.Add("new", 1).allowed_nodes = {"n1"};
  world.After();
  EXPECT_EQ(world.Of("donor").target, 4);
  EXPECT_EQ(world.Of("donor").cap, 3);
}

TEST(Hold, ASmallExecutorWaitsWhileRoomForALargeOneIsHalfMade) {
  World world(8, 2);
  Application& batch = World::Give(World::Give(world.Add("batch", 4), 1), 3, Busy(), "n2");
  World::Give(world.Add("small", 3), 2);
  world.Add("large", 1, 4);
  batch.executors[0].draining = {.beneficiary = "large"};
  world.After();
  EXPECT_EQ(world.Of("small").target, 3);
  EXPECT_EQ(world.Of("small").cap, 2);
  batch.executors[0].draining->elapsed = 1min;
  world.After();
  EXPECT_EQ(world.Of("small").cap, 3);
}

TEST(Hold, OfTwoDrainsForOneNeedOneIsCalledOff) {
  World world(8);
  for (const char* id : {"a", "b"}) {
    World::Give(world.Add(id, 100), 2).executors[0].draining = {.beneficiary = "new",
                                                                .recallable = true};
  }
  world.Add("new", 1);
  ASSERT_THAT(world.After().recalls, SizeIs(1));
  EXPECT_EQ(world.decision.recalls[0].application, "b");
}

TEST(SlowDrain, IsExchangedForAQuickerOne) {
  World world(8);
  Application& batch = World::Give(World::Give(world.Add("batch", 100), 1, Busy(1h)), 3);
  batch.executors[0].draining = {.beneficiary = "new", .elapsed = 1s, .recallable = true};
  world.Add("new", 1);
  EXPECT_THAT(world.After().recalls, IsEmpty());
  batch.executors[0].draining->elapsed = 6s;
  ASSERT_THAT(world.After(5s).recalls, SizeIs(1));
  EXPECT_TRUE(world.decision.recalls[0].exchanged);
  EXPECT_THAT(world.Drains(), ElementsAre("batch/2>new"));
  EXPECT_THAT(world.Targets(), ElementsAre(3, 1));
}

TEST(SlowDrain, IsExchangedOnlyOnceItHasTakenHalfOfTheWholeWait) {
  World world(8);
  Application& batch = World::Give(World::Give(world.Add("batch", 100), 1, Busy(1h)), 3);
  batch.executors[0].draining = {.beneficiary = "new", .elapsed = 29s, .recallable = true};
  world.Add("new", 1);
  EXPECT_THAT(world.After(60s).recalls, IsEmpty());
  batch.executors[0].draining->elapsed = 30s;
  EXPECT_THAT(world.After().recalls, SizeIs(1));
}

TEST(SlowDrain, StaysIfNoOtherIsQuicker) {
  World world(8);
  Application& batch = World::Give(world.Add("batch", 100), 4, Busy(1h));
  batch.executors[0].draining = {.beneficiary = "new", .elapsed = 10min, .recallable = true};
  world.Add("new", 1);
  EXPECT_THAT(world.After(5s).recalls, IsEmpty());
  EXPECT_THAT(world.Drains(), IsEmpty());
}

TEST(SlowDrain, IsNotExchangedForOneThatOnlySeemsQuicker) {
  struct Case {
    const char* rule;
    ExecutorFacts draining;
    ExecutorFacts others;
    bool emptied = false;
    bool kills = false;
  };
  ExecutorFacts unknown = Busy();
  unknown.task_time_left.reset();
  const Case cases[] = {
      {"no task has ended yet", unknown, unknown},
      {"all tasks are about to end", Busy(10s), Busy(10s)},
      {"its data has moved to the others", Idle(), Busy(1s), true},
      {"its grace is nearly over", Busy(1h), Busy(20s), false, true},
  };
  for (const auto& [rule, draining, others, emptied, kills] : cases) {
    World world(8);
    world.settings.drain_settings.grace = 110s;
    world.settings.drain_settings.kill_after_grace = kills;
    Application& batch = World::Give(World::Give(world.Add("batch", 100), 1, draining), 3, others);
    batch.executors[0].draining = {
        .beneficiary = "new", .elapsed = 100s, .recallable = true, .emptied = emptied};
    world.Add("new", 1);
    EXPECT_THAT(world.After(5s).recalls, IsEmpty()) << rule;
  }
}

TEST(SlowDrain, AnEmptiedOneGivesWayToAnotherApplicationsOnlyAfterLong) {
  World world(12);
  Application& batch = World::Give(World::Give(world.Add("batch", 100), 1, Idle()), 2);
  batch.executors[0].draining = {
      .beneficiary = "new", .elapsed = 30s, .recallable = true, .emptied = true};
  World::Give(world.Add("other", 100), 3);
  world.Add("new", 1);
  EXPECT_THAT(world.After(5s).recalls, IsEmpty());
  batch.executors[0].draining->elapsed = 2min;
  EXPECT_THAT(world.After().recalls, SizeIs(1));
  EXPECT_THAT(world.Drains(), ElementsAre("other/1>new"));
}

TEST(Excluded, AnApplicationWhoseTaskCanRunNowhereIsOwedAFirstExecutor) {
  World world(8);
  Application& stuck = World::Give(world.Add("stuck", 1), 1);
  Application& large = World::Give(world.Add("large", 100), 3);
  world.Join(large, "large").weight = 100;
  EXPECT_THAT(world.After(5s).drains, IsEmpty());
  stuck.executors[0].facts->excluded = true;
  world.After();
  EXPECT_THAT(world.Drains(), ElementsAre("large/1>stuck"));
}

TEST(SlowDrain, OneThatNeverEndsDoesNotBlockLaterDecisions) {
  World world(16);
  world.settings.drain_settings.max_drains = 1;
  Application& batch = World::Give(world.Add("batch", 100), 7);
  batch.executors[0].draining = {.beneficiary = "new", .elapsed = 1s};
  World::Give(world.Add("new", 100), 1);
  EXPECT_THAT(world.After(1s).drains, IsEmpty());
  EXPECT_THAT(world.Of("new").waiting, HasSubstr("reclaims under way"));
  batch.executors[0].draining->elapsed = 2min;
  EXPECT_THAT(world.After().drains, SizeIs(1));
}

TEST(BackOff, OneFruitlessReleaseThenTheDonorGrowsAgain) {
  World world(8);
  world.snapshot.self = "batch";
  Application& batch = World::Give(world.Add("batch", 100), 4);
  world.Add("stuck", 100);
  EXPECT_THAT(world.After(3s).drains, SizeIs(1));

  for (const Millis back_off : {30s, 60s, 120s}) {
    batch.executors.pop_back();
    for (int second = 0; second < 9; ++second) {
      EXPECT_THAT(world.After(1s).drains, IsEmpty());
      EXPECT_EQ(world.Of("batch").cap, 3);
    }
    world.After(1s);
    EXPECT_EQ(world.Of("batch").cap, std::nullopt);
    EXPECT_THAT(world.Of("stuck").waiting, HasSubstr("did not use the room"));
    EXPECT_THAT(world.decision.notice.passed_over, ElementsAre("stuck"));

    World::Give(batch, 1);
    EXPECT_THAT(world.After(back_off - 1s).drains, IsEmpty());
    EXPECT_THAT(world.After(1s).drains, SizeIs(1));
  }
}

TEST(BackOff, WhoeverHasLeftRoomUnusedGetsOneExecutorAtATime) {
  World world(16);
  world.snapshot.self = "batch";
  Application& batch = World::Give(world.Add("batch", 100), 7);
  World::Give(world.Add("stuck", 100), 1);
  EXPECT_THAT(world.After(3s).drains, SizeIs(testing::Gt(1)));
  batch.executors.pop_back();
  world.After(11s);
  World::Give(batch, 1);
  EXPECT_THAT(world.After(30s).drains, SizeIs(1));
}

TEST(BackOff, ANewAgentLearnsItFromTheBoardAndDoesNotRepeatIt) {
  World world(8);
  world.snapshot.self = "fresh";
  World::Give(world.Add("witness", 100), 1).notice.passed_over = {"stuck"};
  World::Give(world.Add("fresh", 100), 3);
  world.Add("stuck", 100);
  EXPECT_THAT(world.After().drains, IsEmpty());
  EXPECT_THAT(world.decision.notice.passed_over, IsEmpty());
}

TEST(BackOff, ADonorThatKeepsGrowingBackStopsUntilDemandChanges) {
  World world(8);
  world.snapshot.self = "batch";
  Application& batch = World::Give(world.Add("batch", 100), 3);
  Application& taker = World::Give(world.Add("taker", 2), 1);
  for (int gift = 0; gift < 3; ++gift) {
    ASSERT_THAT(world.After(1s).drains, SizeIs(1));
    // The manager hands the room straight back.
    batch.executors.front().id = "0." + std::to_string(gift);
  }
  EXPECT_THAT(world.After(1min).drains, IsEmpty());
  EXPECT_THAT(world.decision.notice.refused, ElementsAre("taker"));
  EXPECT_THAT(world.Of("taker").waiting, HasSubstr("kept coming back"));
  taker.wanted = 20;
  EXPECT_THAT(world.After().drains, SizeIs(1));
}

TEST(FixedLoad, IsGivenWayToButNeverCappedOrDrained) {
  World world(8);
  World::Give(world.Add("ours", 100), 4);
  world.Add("plain", 4).fixed = "it has no agent";
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(2, 2));
  EXPECT_EQ(world.Of("plain").cap, std::nullopt);

  World reverse(8);
  World::Give(reverse.Add("plain", 4), 4).fixed = "it has no agent";
  reverse.Add("ours", 4);
  EXPECT_THAT(reverse.DryRun().drains, IsEmpty());
  EXPECT_EQ(reverse.Of("ours").waiting, "plain gives nothing back: it has no agent");
}

TEST(FixedLoad, NoRoomIsFreedThatAnOlderUncappedApplicationWouldTake) {
  World world(16);
  World::Give(world.Add("plain", 100), 4).fixed = "it has no agent";
  World::Give(world.Add("ours", 100), 4);
  world.Add("new", 1);
  EXPECT_THAT(world.After(5s).drains, IsEmpty());
  EXPECT_THAT(world.Of("new").waiting, HasSubstr("would go to plain"));
}

TEST(FixedLoad, AnotherConfigurationIsOwedAFirstExecutorAndNoMore) {
  World world(8);
  World::Give(world.Add("ours", 100), 4);
  Application& other = world.Add("other", 100);
  other.fixed = "its plan differs";
  other.other_plan = true;
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(3, 1));
}

TEST(FixedLoad, OtherProfilesCountAsUseButAreLeftAlone) {
  World world(12);
  Application& training = World::Give(World::Give(world.Add("training", 100), 3, Idle()), 3);
  for (int i = 0; i < 3; ++i) training.executors[i].other_profile = true;
  world.Add("new", 100);
  world.DryRun();
  EXPECT_THAT(world.Drains(), ElementsAre("training/4>new", "training/5>new"));
  EXPECT_EQ(world.Of("training").held, 3);
}

TEST(OwnLimits, MinimumAndMaximumAreRespected) {
  World world(16);
  World::Give(world.Add("batch", 100), 8).min_executors = 7;
  Application& newcomer = world.Add("new", 100);
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(7, 1));
  EXPECT_THAT(world.Of("new").waiting, HasSubstr("own minimum"));

  world.snapshot.applications[0].min_executors = 0;
  newcomer.max_executors = 2;
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(6, 2));
}

TEST(Unknown, NeverCausesADrain) {
  struct Case {
    const char* fault;
    void (*apply)(Snapshot&, Application& donor);
  };
  const Case cases[] = {
      {"stale view", [](Snapshot& all, Application&) { all.stale = "the master is silent"; }},
      {"unknown demand", [](Snapshot&, Application& donor) { donor.wanted.reset(); }},
      {"negative demand", [](Snapshot&, Application& donor) { donor.wanted = -3; }},
      {"no facts", [](Snapshot&, Application& donor) { donor.executors[0].facts.reset(); }},
      {"-3 tasks",
       [](Snapshot&, Application& donor) { donor.executors[0].facts->running_tasks = -3; }},
      {"-1 bytes",
       [](Snapshot&, Application& donor) { donor.executors[0].facts->disk_bytes = -1; }},
      {"pinned",
       [](Snapshot&, Application& donor) { donor.executors[0].facts->pinned = "barrier"; }},
      {"overfull node", [](Snapshot& all, Application&) { all.nodes[0].other_load = Size(0, 64); }},
      {"negative node", [](Snapshot& all, Application&) { all.nodes[0].other_load = Size(-2); }},
      {"node twice", [](Snapshot& all, Application&) { all.nodes.push_back(all.nodes[0]); }},
      {"taker unknown", [](Snapshot& all, Application&) { all.applications[1].wanted.reset(); }},
  };
  World sound(2);
  World::Give(sound.Add("idle", 0), 1, Idle()).idle_for = 1h;
  sound.Add("new", 1);
  ASSERT_THAT(sound.After().drains, SizeIs(1));
  for (const auto& [fault, apply] : cases) {
    World world = sound;
    apply(world.snapshot, world.snapshot.applications[0]);
    EXPECT_THAT(world.After(5s).drains, IsEmpty()) << fault;
  }
}

TEST(Unknown, AStaleViewLiftsEveryCap) {
  World world(8);
  World::Give(world.Add("a", 9), 2);
  World::Give(world.Add("b", 9), 2);
  world.After();
  ASSERT_EQ(world.Of("a").cap, 2);
  world.snapshot.stale = "the master is silent";
  world.After();
  EXPECT_EQ(world.Of("a").cap, std::nullopt);
  EXPECT_THAT(world.Of("a").waiting, HasSubstr("the master is silent"));
}

TEST(Unknown, NothingIsDrainedOnANodeThatHoldsMoreThanItHas) {
  World world(8);
  World::Give(world.Add("batch", 100), 5);
  world.Add("new", 1);
  EXPECT_THAT(world.After(5s).drains, IsEmpty());
}

TEST(Unknown, AGhostExecutorIsNotCounted) {
  World world(8);
  World::Give(World::Give(world.Add("a", 9), 4), 1, Idle(), "unlisted");
  world.Add("new", 1);
  world.After();
  EXPECT_EQ(world.Of("a").held, 4);
  EXPECT_THAT(world.Drains(), ElementsAre("a/1>new"));
}

}  // namespace
}  // namespace giveway::policy
