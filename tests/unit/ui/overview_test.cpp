// What `giveway ui` makes of one look, and which addresses it accepts.
#include "agent/ui/overview.h"

#include "agent/http/server.h"
#include "agent/ui/history.h"
#include "agent/ui/sidecars.h"
#include "tests/unit/policy/world.h"

namespace giveway::ui {
namespace {

using policy::World;
using testing::ElementsAre;

Overview OverviewOf(const World& world) {
  snapshot::DecisionInput input{.settings = world.settings, .snapshot = world.snapshot};
  input.snapshot.single_look = true;
  return Summarize(status::Replay(input));
}

std::vector<int> SharesIn(const World& world) {
  std::vector<int> shares;
  for (const ApplicationRow& row : OverviewOf(world).applications) shares.push_back(row.share);
  return shares;
}

TEST(Shares, AreWhatWouldBeIfEverybodyGaveWay) {
  World world(8);
  policy::Application& first = World::Give(world.Add("a", 100), 4);
  EXPECT_THAT(SharesIn(world), ElementsAre(4));
  world.Add("b", 100);
  first.fixed = "it has no agent";
  first.executors[0].facts.reset();
  EXPECT_THAT(SharesIn(world), ElementsAre(2, 2));
  first.wanted = 0;
  EXPECT_THAT(SharesIn(world), ElementsAre(0, 4));
}

TEST(Shares, CallNobodyShortForAnExecutorThatCannotBeSplit) {
  for (const int first : {1, 2}) {
    World world(6);
    World::Give(world.Add("a", 100), first);
    World::Give(world.Add("b", 100), 3 - first);
    EXPECT_THAT(SharesIn(world), ElementsAre(first, 3 - first));
  }
}

TEST(Overview, SaysWhoGivesWay) {
  World world(8);
  policy::Application& donor = World::Give(world.Add("a", 100), 4);
  world.Add("b", 2);
  EXPECT_EQ(OverviewOf(world).applications[1].waiting, "it is due 2 more, from a");
  donor.executors[0].draining = policy::Draining{.beneficiary = "b"};
  const Overview overview = OverviewOf(world);
  EXPECT_EQ(overview.applications[1].waiting, "a is giving way to it");
  EXPECT_EQ(overview.applications[0].holds.at("cores"), 8);
  EXPECT_EQ(overview.applications[0].due.at("cores"), 4);
}

TEST(Overview, SumsConsumersUpTheTree) {
  World world(8);
  world.Join(World::Give(world.Add("a", 1), 1), "research/notebooks");
  world.Join(World::Give(world.Add("b", 2), 2), "research").max = policy::Cores(6);
  World::Give(world.Add("research", 1), 1);
  const std::vector<BranchRow> tree = OverviewOf(world).tree;
  ASSERT_EQ(tree.size(), 2);
  EXPECT_EQ(tree[0].terms, "weight 1, max 6 cores");
  EXPECT_EQ(tree[0].holds.at("cores"), 2 + 4);
  EXPECT_EQ(tree[0].children.at(0).children.at(0).name, "a");
  EXPECT_TRUE(tree[1].is_user);
}

TEST(Overview, NeedsNoCores) {
  World world(0);
  policy::Application& application = World::Give(world.Add("a", 3, 0), 3);
  application.other_load = world.snapshot.nodes[0].other_load = policy::Size(0, 1);
  History history;
  history.Add(OverviewOf(world), {});
  const Chart chart = history.Draw({.resource = "cores"}, {});
  EXPECT_THAT(chart.resources, ElementsAre("memory"));
  EXPECT_THAT(chart.series.at(0).held, ElementsAre(4.0 * (1 << 30)));
  EXPECT_EQ(chart.series.at(0).share, chart.series.at(0).held);
}

TEST(Overview, CountsExecutorsThatTheManagerDoesNotListOnce) {
  World world(8);
  policy::Application& application = world.Add("a", 3);
  application.unlisted_executors = 2;
  application.other_load = world.snapshot.nodes[0].other_load = policy::Size(4, 2);
  const ApplicationRow row = OverviewOf(world).applications.at(0);
  EXPECT_THAT((std::vector{row.held, row.share}), ElementsAre(2, 3));
  EXPECT_THAT((std::vector{row.holds.at("cores"), row.due.at("cores")}), ElementsAre(4, 6));
}

TEST(HealthUrl, TakesOnlyANameOrAnAddress) {
  EXPECT_EQ(HealthUrl("worker-1.example", 7338).value(), "http://worker-1.example:7338/health");
  for (const char* host : {"::1", "[::1]"}) {
    EXPECT_EQ(HealthUrl(host, 7338).value(), "http://[::1]:7338/health");
  }
  for (const char* host : {"", "[]", "a/b?", "a@b", "a#", "a b"}) {
    EXPECT_FALSE(HealthUrl(host, 7338)) << host;
  }
}

TEST(IsOwnHost, RefusesNamesThatOthersControl) {
  for (const char* host : {"", "LocalHost:7339", "127.0.0.1", "[::1]:7339", "proxy.example:443"}) {
    EXPECT_TRUE(http::IsOwnHost(host, {"Proxy.example"})) << host;
  }
  for (const char* host : {"localhost.example", "127.0.0.1.example", "[example]", "[", ":80"}) {
    EXPECT_FALSE(http::IsOwnHost(host, {"Proxy.example"})) << host;
  }
}

}  // namespace
}  // namespace giveway::ui
