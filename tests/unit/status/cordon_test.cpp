// A cordon, from the control through the decision to what an operator is told.
#include "agent/snapshot/cordon.h"

#include "agent/status/reader.h"
#include "tests/unit/policy/world.h"

namespace giveway::status {
namespace {

using namespace std::chrono_literals;
using policy::Control;
using policy::kMiB;
using policy::World;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

policy::Draining Emptied() {
  return {.recallable = true, .held = true, .ready_for = 1s, .node_leaves = true};
}

// n2 is cordoned. Both nodes have 4 cores.
class ACordon : public testing::Test {
 protected:
  ACordon() { world.snapshot.controls = {{.kind = Control::Kind::kCordon, .target = "n2"}}; }

  // Its driver has reported on the cordon.
  policy::Application& Add(const std::string& id, int wanted, int here, int there) {
    policy::Application& application = World::Give(world.Add(id, wanted), here);
    application.leftovers = {{.host = "n2"}};
    return World::Give(application, there, policy::Busy(), "n2");
  }

  // With one executor on n1, and an emptied one on n2.
  policy::Application& AddMoved(const std::string& id, int wanted) {
    policy::Application& application = Add(id, wanted, 1, 1);
    application.executors[1].facts = policy::Idle();
    application.executors[1].draining = Emptied();
    return application;
  }

  // Decides, too.
  CordonRow Row() {
    snapshot::DecisionInput input{
        .settings = world.settings, .snapshot = world.snapshot, .manager = manager};
    snapshot::ApplyCordons(input.settings, input.snapshot);
    applied = input.snapshot;
    Reading reading = Replay(input);
    reading.partial = partial;
    world.decision = reading.decision;
    const std::vector<CordonRow> rows = Summarize(reading).cordons;
    return rows.empty() ? CordonRow() : rows[0];
  }

  std::vector<std::string> Obstacles() {
    const CordonRow row = Row();
    EXPECT_FALSE(row.safe);
    return row.applications.at(0).obstacles;
  }

  std::vector<std::string> Holds() {
    Row();
    return world.decision.standings.at(0).holds;
  }

  World world{4, 2};
  config::ManagerKind manager = config::ManagerKind::kStandalone;
  bool partial = false;
  policy::Snapshot applied;
};

TEST_F(ACordon, DrainsAndHoldsTheExecutorsOfEveryNodeOfItsHost) {
  world.snapshot.nodes.push_back({.id = "n3", .host = "n2", .capacity = policy::Size(4, 64)});
  World::Give(Add("a", 2, 0, 1), 1, policy::Busy(), "n3");
  world.snapshot.controls.push_back(
      {.kind = Control::Kind::kProtect, .target = "a", .executors = 2});
  EXPECT_THAT(Holds(), ElementsAre("1", "2"));
  EXPECT_THAT(world.Drains(), ElementsAre("a/1>", "a/2>"));
  EXPECT_EQ(Why(world.decision.drains[0]), "its host is cordoned");
  EXPECT_EQ(world.Of("a").target, 2);
}

TEST_F(ACordon, MakesRoomElsewhereForTheExecutorThatFetchesParkedData) {
  Add("a", 1, 0, 0).leftovers[0].parked_bytes = 3 * kMiB;
  Add("b", 100, 2, 0);
  EXPECT_THAT(Obstacles(), ElementsAre(HasSubstr("its data waits for an executor on another")));
  EXPECT_THAT(world.Drains(), ElementsAre("b/1>a"));
  EXPECT_EQ(Row().applications[0].sentence, "a: 3 MiB of parked blocks");
}

TEST_F(ACordon, LetsAnEmptiedExecutorEndOnceTheManagerWouldNotStartAnother) {
  policy::Application& application = AddMoved("a", 0);
  application.idle_for = 59s;
  EXPECT_THAT(Holds(), ElementsAre("2"));
  application.idle_for = 60s;
  EXPECT_THAT(Holds(), IsEmpty());
  application.min_executors = 2;
  EXPECT_THAT(Holds(), ElementsAre("2"));

  application.allowed_nodes = {"n1"};  // kubectl cordon
  EXPECT_THAT(Holds(), IsEmpty());
  EXPECT_EQ(Row().advice, "");
  application.allowed_nodes = {};
  world.snapshot.nodes[1] = {.id = "n2", .host = "n2", .leaving = true};
  EXPECT_THAT(Holds(), IsEmpty());
  EXPECT_THAT(world.decision.recalls, IsEmpty());
}

TEST_F(ACordon, HoldsNothingThatYarnWantsBack) {
  AddMoved("a", 1).preemption_request = {.amount = policy::Size(2), .within = 15s};
  EXPECT_THAT(Holds(), IsEmpty());
}

TEST_F(ACordon, HasItsDrainsCalledOffWhenItEndsOrSharingIsPaused) {
  AddMoved("a", 2);
  world.snapshot.controls.push_back({.kind = Control::Kind::kPause});
  EXPECT_THAT(Row().sentence, HasSubstr("sharing is paused"));
  EXPECT_THAT(snapshot::CordonedHosts(applied), IsEmpty());
  EXPECT_EQ(world.decision.recalls.size(), 1);
  world.snapshot.controls.clear();
  EXPECT_THAT(Holds(), IsEmpty());
  EXPECT_EQ(world.decision.recalls.size(), 1);
}

TEST_F(ACordon, LeavesTheOnlyHostInUse) {
  world.snapshot.nodes.erase(world.snapshot.nodes.begin());
  Add("a", 100, 0, 2);
  Add("b", 1, 0, 0);
  EXPECT_THAT(Obstacles(), ElementsAre(HasSubstr("no other host has room")));
  EXPECT_THAT(world.Drains(), ElementsAre("a/1>b"));
}

TEST_F(ACordon, LeavesWhoeverFitsNowhereElseWhereItIs) {
  world.snapshot.nodes[1].capacity = policy::Size(8, 64);
  policy::Application& large = Add("a", 1, 0, 1);
  large.executors[0].size = large.executor_size = policy::Size(6);
  Add("b", 1, 0, 1);
  EXPECT_THAT(Obstacles(), ElementsAre(HasSubstr("no other host has room")));
  EXPECT_THAT(world.Drains(), ElementsAre("b/1>"));
  EXPECT_THAT(snapshot::HostsToLeave(applied, applied.applications[0]), IsEmpty());
  EXPECT_THAT(snapshot::HostsToLeave(applied, applied.applications[1]), ElementsAre("n2"));

  // Emptied executors must not keep it from its first.
  large.executors.clear();
  EXPECT_THAT(Row().sentence, HasSubstr("it stays in use"));
  EXPECT_EQ(world.Of("a").target, 1);
}

TEST_F(ACordon, DoesNotCountOnRoomThatNobodyWouldGiveUp) {
  Add("a", 1, 0, 1);
  Add("b", 2, 2, 0).fixed = "it has no agent";
  EXPECT_THAT(Obstacles(), ElementsAre(HasSubstr("no other host has room")));
  EXPECT_THAT(world.Drains(), IsEmpty());
}

TEST_F(ACordon, DrainsNothingOfADriverThatDoesNotKnowOfIt) {
  Add("a", 1, 0, 1).leftovers.clear();
  EXPECT_THAT(Obstacles(), ElementsAre(HasSubstr("of the first release")));
  EXPECT_THAT(world.Drains(), IsEmpty());
}

TEST_F(ACordon, ShowsWhatItCannotSeeAsUnknown) {
  policy::Application& application = Add("a", 1, 1, 0);
  application.leftovers.clear();
  application.fixed = "it has no agent";
  EXPECT_THAT(Obstacles(), ElementsAre(HasSubstr("it has no agent")));
  EXPECT_EQ(Row().applications[0].sentence,
            "a: an unknown amount of parked blocks and shuffle output");
  EXPECT_FALSE(Row().applications[0].parked_bytes);

  manager = config::ManagerKind::kKubernetes;
  EXPECT_TRUE(Row().safe);
  application.executors[0] = {.id = "1", .node = "n2", .size = application.executor_size};
  EXPECT_FALSE(Row().safe);
  EXPECT_FALSE(Row().applications[0].cache_bytes);
}

TEST_F(ACordon, WaitsForADriverThatHasNoApplicationYet) {
  world.snapshot.nodes[0].other_load = policy::Size(1);
  EXPECT_TRUE(Row().safe);
  world.snapshot.nodes[1].other_load = policy::Size(1);
  EXPECT_THAT(Row().sentence, HasSubstr("the master runs a driver there"));
  manager = config::ManagerKind::kKubernetes;  // where that load is any other pod
  EXPECT_TRUE(Row().safe);
}

TEST_F(ACordon, IsSafeOnlyWhenNothingWouldBeLost) {
  policy::Application& application = AddMoved("a", 1);
  EXPECT_TRUE(Row().safe);
  EXPECT_EQ(Row().applications.at(0).sentence, "a: 1 empty executor");

  using Change = void (*)(policy::Application&);
  const std::pair<const char*, Change> cases[] = {
      {"being copied", [](policy::Application& a) { a.leftovers[0].parked_bytes = 1; }},
      {"being copied", [](policy::Application& a) { a.leftovers[0].shuffle_bytes = 1; }},
      {"2 running tasks may", [](policy::Application& a) { a.leftovers[0].readers = 2; }},
      {"still counts an executor", [](policy::Application& a) { a.leftovers[0].executors = 1; }},
      {"a full disk", [](policy::Application& a) { a.leftovers[0].problem = "a full disk"; }},
      {"its driver", [](policy::Application& a) { a.leftovers[0].driver = true; }},
      {"application master", [](policy::Application& a) { a.master_host = "n2"; }},
      {"Spark may fail it", [](policy::Application& a) { a.leftovers[0].failure_limit = 1; }},
      {"executor 2: being emptied",
       [](policy::Application& a) { a.executors[1].draining->ready_for.reset(); }},
      {"executor 2: starting",
       [](policy::Application& a) { a.executors[1] = {.id = "2", .node = "n2"}; }},
      {"it waits for an executor on another host",
       [](policy::Application& a) { a.executors.erase(a.executors.begin()); }},
  };
  const policy::Application safe = application;
  for (const auto& [obstacle, change] : cases) {
    change(application);
    EXPECT_THAT(Obstacles(), ElementsAre(HasSubstr(obstacle)));
    application = safe;
  }
  partial = true;
  EXPECT_FALSE(Row().safe);
}

}  // namespace
}  // namespace giveway::status
