#include <random>

#include "tests/unit/policy/world.h"

namespace giveway::policy {
namespace {

Control ProtectionOf(const std::string& id, int executors) {
  return {.kind = Control::Kind::kProtect, .target = id, .executors = executors, .set_by = "root"};
}

TEST(Pause, NothingIsOrderedAndEveryDrainIsCalledOff) {
  World world(8);
  Application& donor = World::Give(world.Add("donor", 100), 4);
  world.Add("waiter", 2);
  donor.executors[0].draining = {.beneficiary = "waiter", .recallable = true};
  donor.executors[1].draining = {.emptied = true};
  donor.preemption_request = {.executors = {"1", "3"}};
  ASSERT_THAT(world.After(5s).drains, SizeIs(1));
  ASSERT_TRUE(world.Of("donor").cap);
  ASSERT_THAT(world.Of("donor").overdue, SizeIs(1));

  world.snapshot.controls = {{.set_by = "root"}};
  const Decision& paused = world.After(1s);
  EXPECT_THAT(paused.drains, IsEmpty());
  ASSERT_THAT(paused.recalls, SizeIs(2));
  EXPECT_EQ(paused.recalls[1].note, "sharing was paused");
  for (const Standing& standing : paused.standings) {
    EXPECT_FALSE(standing.cap || standing.warm || standing.ask_for > 0);
    EXPECT_THAT(standing.overdue, IsEmpty());
    EXPECT_EQ(standing.cause, "paused");
    EXPECT_THAT(standing.waiting, HasSubstr("root has paused sharing"));
  }
}

TEST(Protection, OnlyWhatWasHeldIsKept) {
  World world(12);
  World::Give(world.Add("kept", 100), 6);
  world.Add("waiter", 100);
  world.snapshot.controls = {ProtectionOf("kept", 5)};
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(5, 1));
  EXPECT_EQ(world.Of("kept").cap, 5);
  EXPECT_THAT(world.Of("waiter").waiting, HasSubstr("root has protected it"));
}

TEST(Protection, ItIsNoDemand) {
  World world(12);
  World::Give(world.Add("kept", 100), 1);
  World::Give(world.Add("other", 100), 5);
  world.snapshot.controls = {ProtectionOf("kept", 6)};
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(3, 3));
}

TEST(Protection, AnIdleApplicationKeepsItsExecutorsToo) {
  World world(4);
  World::Give(world.Add("kept", 0), 2, Idle(1h)).idle_for = 1h;
  world.Add("waiter", 2);
  ASSERT_THAT(world.DryRun().drains, SizeIs(2));
  world.snapshot.controls = {ProtectionOf("kept", 2)};
  EXPECT_THAT(world.DryRun().drains, IsEmpty());
}

TEST(Protection, ItsUsersOtherApplicationPays) {
  World world(16);
  World::Give(world.Add("kept", 100), 3).user = "alice";
  World::Give(world.Add("sibling", 100), 5).user = "alice";
  world.Add("waiter", 100);
  world.snapshot.controls = {ProtectionOf("kept", 3)};
  world.DryRun();
  EXPECT_THAT(world.Targets(), ElementsAre(3, 1, 4));
}

TEST(Protection, OnlyTheDrainsBelowItAreCalledOff) {
  World world(8);
  Application& kept = World::Give(world.Add("kept", 100), 4);
  world.Add("waiter", 100);
  for (const int i : {0, 1}) {
    kept.executors[i].draining = {.beneficiary = "waiter", .recallable = true};
  }
  ASSERT_THAT(world.After(5s).recalls, IsEmpty());
  world.snapshot.controls = {ProtectionOf("kept", 3)};
  ASSERT_THAT(world.After(1s).recalls, SizeIs(1));
  EXPECT_EQ(world.decision.recalls[0].note, "its application was protected");
  EXPECT_THAT(world.decision.drains, IsEmpty());
  EXPECT_THAT(world.Targets(), ElementsAre(3, 1));
}

TEST(Protection, NeitherItNorItsUserEverGainsMoreThanWhatItKeeps) {
  int mattered = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](int most) { return static_cast<int>(random() % (most + 1)); };
    World world(40);
    for (int number = 0, left = 20; number < 5; ++number) {
      const int held = up_to(std::min(left, 12));
      left -= held;
      World::Give(world.Add("app" + std::to_string(number), up_to(30)), held).user =
          "user" + std::to_string(up_to(2));
    }
    const auto of_its_user = [&] {
      int executors = 0;
      for (const Application& each : world.snapshot.applications) {
        if (each.user == world.snapshot.applications[0].user) executors += world.Of(each.id).target;
      }
      return executors;
    };
    world.DryRun();
    const int without = world.Of("app0").target;
    const int users_without = of_its_user();
    const auto before = world.Targets();
    const int kept = up_to(world.Of("app0").held);
    world.snapshot.controls = {ProtectionOf("app0", kept)};
    world.DryRun();
    std::string story = std::to_string(seed) + ", protected " + std::to_string(kept);
    for (std::size_t i = 0; i < before.size(); ++i) {
      const Application& each = world.snapshot.applications[i];
      story += "\n" + each.user + " holds " + std::to_string(each.executors.size()) + ", wants " +
               std::to_string(*each.wanted) + ": " + std::to_string(before[i]) + " -> " +
               std::to_string(world.Targets()[i]);
    }
    SCOPED_TRACE(story);
    mattered += kept > without ? 1 : 0;
    EXPECT_GE(world.Of("app0").target, kept);
    EXPECT_LE(world.Of("app0").target, std::max(kept, without));
    EXPECT_LE(of_its_user(), users_without + std::max(kept - without, 0));
  }
  EXPECT_GT(mattered, 20);
}

}  // namespace
}  // namespace giveway::policy
