#include "agent/runtime/herald.h"

#include "tests/unit/policy/world.h"

namespace giveway::policy {
namespace {

class HeraldTest : public ::testing::Test {
 protected:
  HeraldTest() {
    for (const char* id : {"a", "b", "c"}) World::Give(world_.Add(id, *id == 'c' ? 2 : 9), 2);
  }

  std::optional<std::vector<std::string>> Names() {
    runtime::Look look{.snapshot = world_.snapshot};
    for (const Application& each : look.snapshot.applications) {
      look.agents[each.id] = runtime::AgentState::kLive;
    }
    return herald_.WhomItConcerns(std::move(look));
  }

  World world_{12};
  runtime::Herald herald_;
};

TEST_F(HeraldTest, NamesThoseWhoseOrdersChangeAndADonorUntilItActs) {
  EXPECT_THAT(Names().value(), ElementsAre("a", "b", "c"));
  EXPECT_THAT(Names().value(), IsEmpty());
  world_.Add("new", 1);
  EXPECT_THAT(Names().value(), ElementsAre("c", "new"));
  EXPECT_THAT(Names().value(), ElementsAre("c"));
}

TEST_F(HeraldTest, AtFirstNamesThoseThatWaitAndThenTheRestByTurns) {
  for (int n = 0; n < 99; ++n) world_.Add(std::to_string(n), 0);
  const std::vector<std::string> first = Names().value();
  EXPECT_THAT(first, ::testing::IsSupersetOf({"a", "b"}));
  EXPECT_THAT(first, SizeIs(2 + 40));
  EXPECT_THAT(Names().value(), SizeIs(40));
  EXPECT_THAT(Names().value(), SizeIs(20));
  EXPECT_THAT(Names().value(), IsEmpty());
}

TEST_F(HeraldTest, NamesNobodyInParticularIfItConcernsTooMany) {
  std::ignore = Names();
  for (int n = 0; n < 300; ++n) world_.Add(std::to_string(n), 0);
  EXPECT_FALSE(Names());
  EXPECT_THAT(Names().value(), IsEmpty());
}

}  // namespace
}  // namespace giveway::policy
