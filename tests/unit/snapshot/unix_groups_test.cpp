// How Unix groups get into a view, and whose word counts.
#include "agent/cluster/unix_groups.h"

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <thread>

#include "agent/snapshot/warnings.h"
#include "tests/unit/config/settings_of.h"

namespace giveway::cluster {
namespace {

using namespace std::chrono_literals;
using Groups = std::vector<std::optional<GroupNames>>;

View ViewOfAccounts(const std::vector<std::string>& accounts, const Groups& groups = {}) {
  View view;
  for (std::size_t i = 0; i < accounts.size(); ++i) {
    view.applications.push_back({.id = std::to_string(i), .account = accounts[i]});
    if (i < groups.size()) view.applications.back().unix_groups = groups[i];
  }
  return view;
}

Groups GroupsIn(const View& view) {
  Groups groups;
  for (const auto& application : view.applications) groups.push_back(application.unix_groups);
  return groups;
}

std::unique_ptr<Manager> Showing(View view, GroupLookup lookup) {
  struct Still final : Manager {
    Result<View> Read(const Reported& /*reported*/) override { return view; }
    View view;
  };
  auto still = std::make_unique<Still>();
  still->view = std::move(view);
  return WithUnixGroups(std::move(still), std::move(lookup));
}

bool ComesToShow(Manager& manager, const Groups& groups) {
  for (int tries = 0; tries < 6000; ++tries, std::this_thread::sleep_for(10ms)) {
    if (GroupsIn(manager.Read({}).value()) == groups) return true;
  }
  return false;
}

TEST(UnixGroups, AreTheHostsAsFarAsTheConfigurationNamesThem) {
  const View view = Showing(ViewOfAccounts({"root", "daemon", "no such account", ""}),
                            {{"root", "no such group", "zz*"}, 60s})
                        ->Read({})
                        .value();
  EXPECT_EQ(GroupsIn(view), (Groups{GroupNames{"root"}, GroupNames{}, {}, {}}));
  EXPECT_THAT(snapshot::ViewWarnings({}, view),
              testing::ElementsAre(testing::HasSubstr("no Unix group 'no such group'")));
}

TEST(UnixGroups, ALookupThatHangsHoldsUpNeitherReadingsNorOtherAccounts) {
  std::promise<void> release;
  const auto asked = std::make_shared<std::atomic<int>>(0);
  const auto groups_of = [asked,
                          released = release.get_future().share()](const std::string& account) {
    if (account == "slow" && ++*asked > 0) released.wait();
    return GroupNames{"ml"};
  };
  const auto manager = Showing(ViewOfAccounts({"quick", "slow"}),
                               {.patterns = {"m*"}, .patience = 1ms, .names = {groups_of}});
  EXPECT_TRUE(ComesToShow(*manager, {GroupNames{"ml"}, {}}));
  release.set_value();
  EXPECT_TRUE(ComesToShow(*manager, {GroupNames{"ml"}, GroupNames{"ml"}}));
  EXPECT_EQ(*asked, 1);
}

TEST(UnixGroups, AnAnswerOutlastsFailuresUntilThereIsANewOne) {
  const auto asked = std::make_shared<std::atomic<int>>(0);
  const auto groups_of = [asked](const std::string& /*account*/) -> std::optional<GroupNames> {
    if (++*asked == 1) return GroupNames{"old"};
    return *asked < 5 ? std::nullopt : std::optional(GroupNames{"new"});
  };
  const auto manager = Showing(ViewOfAccounts({"ada"}), {{"*"}, 60s, 0ms, {groups_of}});
  Groups groups;
  for (int tries = 0; tries < 6000 && groups != Groups{GroupNames{"new"}}; ++tries) {
    groups = GroupsIn(manager->Read({}).value());
    ASSERT_TRUE(groups.at(0));
    std::this_thread::sleep_for(10ms);
  }
  EXPECT_EQ(groups, Groups{GroupNames{"new"}});
}

TEST(UnixGroups, ANamespaceIsNoUnixAccount) {
  View view = ViewOfAccounts({"root"});
  view.kind = config::ManagerKind::kKubernetes;
  EXPECT_EQ(GroupsIn(Showing(view, {{"root"}, 60s})->Read({}).value()), Groups{GroupNames{}});
  EXPECT_THAT(
      snapshot::ViewWarnings(config::SettingsOf("consumer.a.allow.unix_group = 'root'"), view),
      testing::ElementsAre(testing::HasSubstr("matches nobody on Kubernetes")));
}

TEST(UnixGroups, AnEarlierViewFillsGapsAndTheLeadersOverrules) {
  const GroupNames theirs = {"theirs"};
  const GroupNames ours = {"ours"};
  const View other = ViewOfAccounts({"a", "b", "c"}, {theirs, theirs, {}});
  View view = ViewOfAccounts({"a", "b", "c", "d"}, {{}, ours, ours, ours});
  KeepUnixGroups(other, view);
  EXPECT_EQ(GroupsIn(view), (Groups{theirs, ours, ours, ours}));
  AdoptUnixGroups(other, view);
  EXPECT_EQ(GroupsIn(view), (Groups{theirs, theirs, {}, ours}));
}

TEST(UnixGroups, ARecordCannotClaimOne) {
  const board::Entries entries = {
      {"0", {{.application = {.unix_groups = GroupNames{"ml"}}}, true}}};
  const auto input = snapshot::Assemble({}, ViewOfAccounts({"eve"}), entries, {});
  EXPECT_EQ(input.snapshot.applications.at(0).unix_groups, std::nullopt);
}

}  // namespace
}  // namespace giveway::cluster
