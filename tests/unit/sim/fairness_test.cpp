#include "agent/sim/model/fairness.h"

#include <gmock/gmock.h>

#include <stdexcept>

#include "agent/sim/model/cluster.h"
#include "agent/sim/model/simulation.h"
#include "agent/sim/reader.h"
#include "agent/sim/report.h"
#include "common/json.h"
#include "tests/unit/config/scratch_file.h"

namespace giveway::sim {
namespace {

using namespace std::chrono_literals;
using ByUser = std::map<std::string, double>;

Scenario Parsed(const std::string& text) {
  auto scenario = ReadScenario(config::ScratchFile(text).Path());
  if (!scenario) throw std::runtime_error(scenario.error().message);
  return *scenario;
}

// In per cent of the cluster, once all applications have arrived.
ByUser IdealsOf(const Scenario& scenario, int fineness = FairnessMeter::kFine) {
  EventClock clock;
  Cluster cluster(scenario, clock);
  clock.RunUntil(500ms);
  FairnessMeter meter(scenario, fineness);
  meter.Sample(cluster.Drivers(), clock.Now());
  ByUser ideals;
  for (const UserShare& share : meter.Users()) ideals[share.user.name] = 100 * share.ideal;
  return ideals;
}

void ExpectIdeals(const Scenario& scenario, const ByUser& want, const std::string& rule) {
  ByUser ideals = IdealsOf(scenario);
  EXPECT_EQ(ideals.size(), want.size()) << rule;
  for (const auto& [user, share] : want) {
    EXPECT_NEAR(ideals[user], share, 0.3) << rule << ": " << user;
  }
}

struct IdealCase {
  const char* rule;
  const char* scenario;
  ByUser want;
};

// On 100 cores, with executors of one core unless they say otherwise.
TEST(Ideal, FollowsTheTree) {
  const IdealCase cases[] = {
      {"what one does not want, the others divide",
       "app = [{name='a', wants=10}, {name='b', max_executors=20}, {name='c'}, {name='d'}]",
       {{"a", 10}, {"b", 20}, {"c", 35}, {"d", 35}}},
      {"min_executors is demand, and no exemption",
       "app = [{name='a', wants=0, min_executors=80}, {name='b'}, {name='idle', wants=0}]",
       {{"a", 50}, {"b", 50}}},
      {"many applications gain nothing against a weight",  // 1/101 and 100/101
       "consumer.p.weight = 100\n"
       "app = [{user='hog', count=20}, {name='prod', consumer='p'}]",
       {{"hog", 0.99}, {"prod", 99.01}}},
      {"each level divides its parent's share",  // r has 75; x has 2/3 of that, for two users
       "consumer = {r.weight=3, 'r/x'.weight=2}\n"
       "app = [{name='a', consumer='r/x'}, {user='b', count=3, consumer='r/x'},"
       "       {name='c', consumer='r'}, {name='d'}]",
       {{"a", 25}, {"b", 25}, {"c", 25}, {"d", 25}}},
      {"a rule places an application",
       "consumer.p.weight = 3\nrule = [{user='a', consumer='p'}]\napp = [{name='a'}, {name='b'}]",
       {{"a", 75}, {"b", 25}}},
      {"priority comes first, and equal priorities divide by user",
       "policy.order = 'priority'\n"
       "app = [{name='low'}, {user='a', count=3, priority=1}, {name='b', priority=1},"
       "       {name='top', priority=9, wants=20}]",
       {{"top", 20}, {"a", 40}, {"b", 40}, {"low", 0}}},
      {"priority counts only where it is the order",
       "app = [{name='a', priority=9}, {name='b'}]",
       {{"a", 50}, {"b", 50}}},
      {"the oldest comes first, within its consumer's share",
       "consumer.q.order = 'arrival'\n"
       "app = [{name='a', consumer='q', arrives='9ms'}, {name='b', consumer='q', wants=30},"
       "       {name='c', consumer='q', arrives='20ms'}, {name='d'}]",
       {{"b", 30}, {"a", 20}, {"c", 0}, {"d", 50}}},
      {"borrowers divide what nobody else wants",
       "consumer = {s.weight=0, t.weight=0}\n"
       "app = [{name='a', wants=90}, {name='s', consumer='s'}, {name='t', consumer='t'}]",
       {{"a", 90}, {"s", 5}, {"t", 5}}},
      {"the weights divide what is not owned",  // 40 + 60/2
       "consumer.o.owned.cores = 40\napp = [{name='a', consumer='o'}, {name='b'}]",
       {{"a", 70}, {"b", 30}}},
      {"a borrower keeps what it owns",
       "consumer.o = {weight=0, owned.cores=10}\napp = [{name='a', consumer='o'}, {name='b'}]",
       {{"a", 10}, {"b", 90}}},
      {"what is unlent stays free",
       "consumer = {o.owned.cores=40, idle.owned.cores=10}\n"
       "app = [{name='a', consumer='o', wants=5}, {name='b'}]",
       {{"a", 5}, {"b", 50}}},
      {"what is lent does not",  // 100 - (40 - 15)
       "consumer.o = {owned.cores=40, lend=true, lend_limit.cores=15}\napp = [{name='b'}]",
       {{"b", 75}}},
      {"a minimum is a floor, and no addition",
       "consumer = {m.min.cores=60, n.min.cores=10}\n"
       "app = [{name='a', consumer='m'}, {name='b', consumer='n'}, {name='c'}]",
       {{"a", 60}, {"b", 20}, {"c", 20}}},
      {"a child's minimum holds against its parent's siblings",
       "consumer.'r/m'.min.cores = 80\napp = [{name='a', consumer='r/m'}, {name='b'}]",
       {{"a", 80}, {"b", 20}}},
      {"minimums shrink in proportion",
       "consumer = {m.min.cores=100, n.min.cores=25}\n"
       "app = [{name='a', consumer='m'}, {name='b', consumer='n'}, {name='c'}]",
       {{"a", 80}, {"b", 20}, {"c", 0}}},
      {"a maximum holds at every moment, in whole executors",  // two of 10 cores, for two users
       "consumer = {m.max.cores=29, 'm/x'.weight=1}\n"
       "app = [{name='a', count=2, consumer='m/x', executor.cores=10}, {name='b'}]",
       {{"a-1", 10}, {"a-2", 10}, {"b", 80}}},
  };
  for (const auto& [rule, scenario, want] : cases) {
    ExpectIdeals(Parsed(std::string("node = [{count=5, cores=20}]\n") + scenario), want, rule);
  }
}

TEST(Ideal, FollowsTheNodes) {
  const IdealCase cases[] = {
      {"three users take turns at one executor",
       "node = [{cores=1}]\napp = [{name='a'}, {name='b'}, {user='c', count=5}]",
       {{"a", 33.3}, {"b", 33.3}, {"c", 33.3}}},
      {"room in which nothing fits is owed to nobody",  // 5 of 16 cores each
       "node = [{count=2, cores=8}]\napp = [{name='a', count=2, executor.cores=5}]",
       {{"a-1", 31.25}, {"a-2", 31.25}}},
      {"a large executor gets its part beside small ones",  // 1.6 executors
       "node = [{count=4, cores=16}]\napp = [{name='s', count=4}, {name='big', executor.cores=8}]",
       {{"s-1", 20}, {"s-2", 20}, {"s-3", 20}, {"s-4", 20}, {"big", 20}}},
      {"small executors leave the only large node",
       "node = [{cores=8}, {count=2, cores=4}]\napp = [{name='a'}, {name='b', executor.cores=8}]",
       {{"a", 50}, {"b", 50}}},
      {"an executor that fits nowhere is owed nothing",
       "node = [{count=2, cores=4}]\napp = [{name='a'}, {name='b', executor.cores=8}]",
       {{"a", 100}, {"b", 0}}},
      {"dominant resources are equal",  // 12 of 18 GiB, and 6 of 9 cores
       "node = [{cores=9, memory='18g'}]\n"
       "app = [{name='a', executor={cores=1, memory='4g'}},"
       "       {name='b', executor={cores=3, memory='1g'}}]",
       {{"a", 66.7}, {"b", 66.7}}},
      {"GPUs count only for executors that use them",  // x has 50 cores, one of them with the GPU
       "node = [{cores=100, gpu=1}]\nconsumer = {x.weight=1, 'x/g'.min.gpu=1}\n"
       "app = [{name='g', consumer='x/g', executor={cores=1, gpu=1}}, {name='a', consumer='x'},"
       "       {name='b'}]",
       {{"g", 100}, {"a", 49}, {"b", 50}}},
      {"an executor without cores takes its node",
       "node = [{count=4, cores=8}]\n"
       "app = [{name='a', wants=1, executor.memory='1g'}, {name='b', executor.cores=8}]",
       {{"a", 25}, {"b", 75}}},
      {"each group has its own tree",  // a has 3/4 of one half, and all of the other
       "node = [{name='g', cores=8}, {cores=8}]\nconsumer.p.weight = 1\n"
       "group.g = {hosts=['g'], consumer.p.weight=3}\n"
       "app = [{name='a', consumer='p'}, {name='b', group='g'}]",
       {{"a", 87.5}, {"b", 12.5}}},
  };
  for (const auto& [rule, scenario, want] : cases) ExpectIdeals(Parsed(scenario), want, rule);
}

TEST(Ideal, LeavesANodeToTheOneWhoCanRunNowhereElse) {
  Scenario scenario = Parsed("node = [{count=4, cores=4}]\napp = [{name='a'}, {name='b'}]");
  scenario.workloads[1].identity.allowed_nodes = {"node1"};
  ExpectIdeals(scenario, {{"a", 75}, {"b", 25}}, "allowed nodes");
}

TEST(Ideal, IsTheSameHoweverWorkIsSplit) {
  const auto ideals = [](const std::string& applications) {
    return IdealsOf(Parsed("node = [{count=3, cores=7}]\napp = [" + applications + "]"),
                    FairnessMeter::kCoarse);
  };
  EXPECT_EQ(ideals("{user='a', wants=6, executor.cores=2}, {user='a', wants=4}, {name='b'},"
                   "{name='c', executor.cores=3}"),
            ideals("{name='c', executor.cores=3}, {user='a', count=4, wants=1}, {name='b'},"
                   "{user='a', count=3, wants=2, executor.cores=2}"));
}

// Under a first-come master, the executors that each application gets are plain to see.
std::vector<UserShare> UnderStockSpark(const std::string& text) {
  return Simulate(Parsed(text), Sharing::kStock).users;
}

TEST(Fairness, FallsWhenOneUsersApplicationsTakeAll) {
  const Scenario scenario = Parsed(
      "node = [{count=5, cores=4}]\nconsumer.p.weight = 100\n"
      "app = [{user='hog', count=20, wants=1}, {name='prod', consumer='p', arrives='1m'}]");
  const std::vector outcomes = {Simulate(scenario, Sharing::kStock)};
  EXPECT_THAT(TextReport(scenario, outcomes),
              testing::ContainsRegex("mean of users +50%\n.*worst-off user +0%\n.*user +prod\n"));
  EXPECT_TRUE(json::Parse(JsonReport(scenario, outcomes), [](const json::View& root) {
    EXPECT_EQ(root["fairness"].Number(), 0.5);
    EXPECT_EQ(root["worst_fairness"].Number(), 0);
    EXPECT_EQ(root["worst_off_user"].Text(), "prod");
  }));
}

TEST(Fairness, IsWholeWhereNodesCannotBeFilled) {
  const auto users = UnderStockSpark(
      "node = [{count=2, cores=8}]\n"
      "app = [{name='a', wants=1, executor.cores=5}, {name='b', executor.cores=5}]");
  EXPECT_GT(FairnessOf(users).worst, 0.99);
}

TEST(Fairness, CountsEqualTurnsAsFairAndUnequalOnesAsNot) {
  // Each user's first application holds the one executor for a turn, while the other user waits.
  const auto worst = [](const std::string& turn) {
    return FairnessOf(UnderStockSpark("node = [{cores=1}]\napp = [{user='a', leaves='" + turn +
                                      "'}, {user='b'}, {user='a'}]"))
        .worst;
  };
  EXPECT_NEAR(worst("5m"), 1, 0.01);
  EXPECT_NEAR(worst("1m"), 0.2, 0.01);  // a tenth of the time, against half
}

TEST(Fairness, CountsOnlyTheTimeWithDemand) {
  // b waits for 2 minutes in which half is its due, and then has all for 6.
  const auto users = UnderStockSpark(
      "node = [{cores=2}]\napp = [{name='a', leaves='4m'}, {name='b', arrives='2m'}]");
  EXPECT_NEAR(users.at(1).with_demand / 1s, 480, 1);
  EXPECT_NEAR(users.at(1).held, 0.75, 0.01);
  EXPECT_NEAR(users.at(1).ideal, 0.875, 0.01);
  EXPECT_EQ(users.at(1).lowest_ideal, 0.5);
  EXPECT_EQ(users.at(1).largest_executor, 0.5);
}

TEST(Fairness, DoesNotCountWhatIsHeldBeyondDemand) {
  // The cache keeps all four executors, while one task runs for the rest of the time.
  const auto users = UnderStockSpark(
      "node = [{cores=4}]\n[[app]]\nexecutor = {cores=1, memory='1g'}\n"
      "phases = [{tasks=20, cache='1g'}, {tasks=1, task='1h'}]");
  EXPECT_NEAR(users.at(0).held, 0.25, 0.03);
}

TEST(Fairness, LeavesOutThoseWhoAreOwedNothing) {
  const Fairness fairness = FairnessOf({{.user = {.name = "borrower"}},
                                        {.user = {.name = "a"}, .held = 0.1, .ideal = 0.5},
                                        {.user = {.name = "b"}, .held = 0.9, .ideal = 0.5}});
  EXPECT_DOUBLE_EQ(fairness.mean, 0.6);
}

TEST(Fairness, FollowsAChangeOfTheConfiguration) {
  Scenario scenario = Parsed(
      "node = [{cores=4}]\nconsumer.p.weight = 1\napp = [{name='a'}, {name='b', consumer='p'}]");
  scenario.change = {.at = 5min, .settings = scenario.settings};
  scenario.change->settings.ungrouped.shares["p"].weight = 3 * policy::kUnitWeight;
  EXPECT_NEAR(Simulate(scenario, Sharing::kStock).users.at(1).ideal, (0.5 + 0.75) / 2, 0.01);
}

}  // namespace
}  // namespace giveway::sim
