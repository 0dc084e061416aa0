// Room for an executor that is larger than those which make way for it.
#include "tests/unit/policy/world.h"

namespace giveway::policy {
namespace {

using ::testing::UnorderedElementsAre;

// Two nodes of four cores. On the first, `a` has two executors and `b` has two.
class LargeExecutor : public ::testing::Test {
 protected:
  LargeExecutor() {
    for (Application* small : {&a_, &b_}) {
      World::Give(*small, 2, Busy(60s), "n1");
      World::Give(*small, 2, Busy(600s), "n2");
    }
  }

  static void Hold(Application& donor, std::optional<Millis> ready_for = {}) {
    for (Executor* executor : {&donor.executors[0], &donor.executors[1]}) {
      executor->draining = {.beneficiary = "large",
                            .elapsed = 30s,
                            .recallable = true,
                            .held = true,
                            .ready_for = ready_for};
      if (ready_for) executor->facts = Idle(*ready_for);
    }
    donor.cap = 2;
  }

  World world_{4, 2};
  Application& a_ = world_.Add("a", 100, 1);
  Application& b_ = world_.Add("b", 100, 1);
  Application& large_ = world_.Add("large", 1, 4);
};

TEST_F(LargeExecutor, ItsDrainsAreHeldFromTheStart) {
  world_.After();
  EXPECT_THAT(world_.Drains(),
              UnorderedElementsAre("a/1>large", "a/2>large", "b/1>large", "b/2>large"));
  EXPECT_THAT(world_.Of("a").holds, UnorderedElementsAre("1", "2"));

  world_.snapshot.first_rules = true;
  world_.After();
  EXPECT_THAT(world_.Of("a").holds, IsEmpty()) << "the first release would end its own at once";
}

TEST_F(LargeExecutor, TheSecondDonorStaysWithTheNodeThatTheFirstChose) {
  Hold(a_);
  for (Application* small : {&a_, &b_}) {
    small->executors[2].facts = small->executors[3].facts = Busy(1s);
  }
  world_.After();
  EXPECT_THAT(world_.Drains(), UnorderedElementsAre("b/1>large", "b/2>large"));
  EXPECT_THAT(world_.decision.recalls, IsEmpty());
  EXPECT_THAT(world_.Of("a").holds, SizeIs(2));
}

TEST_F(LargeExecutor, TheEmptyWaitForTheLastAndForTheCaps) {
  Hold(a_, 20s);
  Hold(b_);
  large_.cap = 1;
  world_.After();
  EXPECT_THAT(world_.Of("a").holds, SizeIs(2));

  // The beneficiary must ask for the room, and nobody else may.
  Hold(b_, 0s);
  for (const auto& [large_cap, small_cap, held] : {std::tuple{0, 2, 2}, {1, 3, 2}, {1, 2, 0}}) {
    large_.cap = large_cap;
    b_.cap = small_cap;
    world_.After();
    EXPECT_THAT(world_.Of("a").holds, SizeIs(held));
    EXPECT_THAT(world_.Of("b").holds, SizeIs(held));
    EXPECT_EQ(world_.Of("large").cap, 1);
    EXPECT_EQ(world_.Of("b").cap, 2);
  }
}

TEST_F(LargeExecutor, ACapThatNeverComesDoesNotHoldThemForEver) {
  Hold(a_, 5s);
  Hold(b_, 5s);
  large_.cap = 0;
  world_.After();
  EXPECT_THAT(world_.Of("a").holds, IsEmpty());
}

TEST_F(LargeExecutor, EvenAFirstExecutorWaitsForTheMomentOfAHandover) {
  world_.Add("new", 1, 1);
  for (Application* small : {&a_, &b_}) small->executors[2].facts = Busy(1s);
  Hold(a_, 1s);
  Hold(b_);
  world_.After();
  EXPECT_EQ(world_.Of("new").cap, 1);
  Hold(b_, 0s);
  world_.After();
  EXPECT_EQ(world_.Of("new").cap, 0);
}

TEST_F(LargeExecutor, OneThatLandedInItsRoomGoesOnceItHasStarted) {
  Hold(a_, 20s);
  Hold(b_, 20s);
  b_.executors[1] = {.id = "5", .node = "n1", .size = b_.executor_size};
  world_.After();
  EXPECT_THAT(world_.decision.drains, IsEmpty());
  EXPECT_THAT(world_.decision.recalls, IsEmpty());
  EXPECT_THAT(world_.Of("a").holds, SizeIs(2));

  b_.executors[1].facts = Busy();
  world_.After();
  EXPECT_THAT(world_.Drains(), ElementsAre("b/5>large"));
}

TEST_F(LargeExecutor, TheHeldGoBackToWorkIfItNoLongerWantsTheRoom) {
  Hold(a_, 20s);
  Hold(b_);
  large_.wanted = 0;
  EXPECT_THAT(world_.After().recalls, SizeIs(4));
}

TEST_F(LargeExecutor, TheHeldGoBackToWorkIfTheViewCannotBeTrue) {
  Hold(a_, 20s);
  world_.snapshot.nodes[0].capacity.millicores = -1;
  EXPECT_THAT(world_.After().recalls, SizeIs(2));
}

TEST_F(LargeExecutor, ANodeWithATaskThatNeverEndsIsLeftInTheEnd) {
  for (const auto& [elapsed, recalls] : {std::pair{30min, 0}, {41min, 4}}) {
    Hold(a_, 20s);
    Hold(b_);
    b_.executors[0].facts->task_time_left = b_.executors[0].draining->elapsed = elapsed;
    EXPECT_THAT(world_.After().recalls, SizeIs(recalls)) << "the other node takes 10 minutes";
  }
}

TEST_F(LargeExecutor, ItsRoomIsNotGivenAwayWhileTheManagerPlacesIt) {
  for (Application* small : {&a_, &b_}) {
    small->executors.erase(small->executors.begin(), small->executors.begin() + 2);
  }
  world_.Add("new", 1, 1);
  large_.cap = 1;
  world_.After();
  EXPECT_EQ(world_.Of("large").target, 1);
  EXPECT_THAT(world_.Drains(), ElementsAre(::testing::EndsWith(">new")));
}

TEST(Displacing, AUserWithOneExecutorOnEachNodeDoesNotKeepALargeOneOut) {
  World world(4, 3);
  Application& batch = world.Add("batch", 100, 1);
  Application& modest = world.Add("modest", 3, 1);
  for (const char* node : {"n1", "n2", "n3"}) {
    World::Give(batch, 3, Busy(), node);
    World::Give(modest, 1, Busy(), node);
  }
  world.Add("large", 1, 4);
  world.After();
  EXPECT_EQ(world.Of("large").target, 1);
  EXPECT_THAT(world.Drains(), ::testing::Contains("modest/1>large"));
  EXPECT_THAT(world.decision.drains, SizeIs(4));
}

TEST(Displacing, AUserWithATinyShareWaitsUntilThatAddsUpToATurn) {
  World world(8);
  world.settings.turn = 60s;
  world.snapshot.self = "prod";
  world.Join(World::Give(world.Add("prod", 100, 1), 8), "prod").weight = 9 * kUnitWeight;
  world.Add("large", 1, 8).notice.turns_waited = 1;
  // It has a tenth of the node, so one turn in ten. The first is counted when the record begins.
  EXPECT_THAT(world.After(8min - 1s).drains, IsEmpty());
  EXPECT_THAT(world.After(2s).drains, SizeIs(8));
}

}  // namespace
}  // namespace giveway::policy
