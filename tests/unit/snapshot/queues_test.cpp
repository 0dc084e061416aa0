// What a configuration's consumers do to YARN's queues.
#include <gmock/gmock.h>

#include "agent/policy/placement.h"
#include "agent/snapshot/warnings.h"
#include "common/json_fields.h"
#include "tests/unit/config/settings_of.h"

namespace giveway::snapshot {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Of 8 executors, the queues give "etl" 6 and "notebook" 2. The latter claims "notebooks".
class Queues : public testing::Test {
 protected:
  Queues() {
    Add("etl", "root.prod", "");
    Add("notebook", "root.lab.x", "notebooks");
  }

  void Add(const std::string& id, const char* queue, const char* claim) {
    view_.applications.push_back(
        {.id = id, .user = id, .account = id, .queue = queue, .executor_size = {0, 1024}});
    entries_[id] = {
        {.application = {.consumer = claim, .wanted = 8}, .rules_version = policy::kRulesVersion},
        true};
  }

  std::vector<int> Targets(std::string_view file) {
    const policy::Settings settings = config::SettingsOf(file);
    for (auto& [id, entry] : entries_) entry.record.plan_hash = config::Hash(settings);
    if (etl_has_another_file_) entries_["etl"].record.plan_hash = "another";
    // By way of a recording, which must hold all that a decision needs.
    input_ =
        json::Decode<DecisionInput>(json::Encode(Assemble(settings, view_, entries_, {}))).value();
    input_.snapshot.single_look = true;
    const policy::Decision decision = policy::Decide(input_.settings, input_.snapshot, {}).decision;
    return {decision.standings.at(0).target, decision.standings.at(1).target};
  }

  [[nodiscard]] policy::Placement PlacementOf(int index) const {
    return policy::Place(input_.settings, input_.snapshot.applications.at(index));
  }
  [[nodiscard]] policy::Millis GraceOf(int index) const {
    return PlacementOf(index).drain_settings->grace;
  }

  cluster::View view_{.nodes = {{.id = "n", .capacity = {0, 8192}}},
                      .kind = config::ManagerKind::kYarn,
                      .queues = {{"root.prod", "prod", {{"", {.weight = 3000}}}},
                                 {"root.lab", "lab", {{"", {.weight = 1000}}}},
                                 {"root.lab.x", "lab/x", {{"", {.weight = 1000}}}}}};
  board::Entries entries_;
  bool etl_has_another_file_ = false;
  DecisionInput input_;
};

TEST_F(Queues, AClaimOrARuleChoosesTimingAndLeavesTheShares) {
  EXPECT_THAT(Targets(""), ElementsAre(6, 2));
  EXPECT_THAT(Targets("consumer.notebooks.grace = '7s'"), ElementsAre(6, 2));
  EXPECT_EQ(PlacementOf(1).consumer, "lab/x");
  EXPECT_EQ(std::pair(GraceOf(0), GraceOf(1)), std::pair(120'000ms, 7000ms));
  EXPECT_THAT(Warnings(input_), IsEmpty());

  EXPECT_THAT(Targets("consumer.batch.grace = '7s'\nrule = [{ user = 'etl', consumer = 'batch' }]"),
              ElementsAre(6, 2));
  EXPECT_EQ(std::pair(GraceOf(0), GraceOf(1)), std::pair(7000ms, 120'000ms));
}

TEST_F(Queues, AConsumerWithAQueuesPathSetsTheTimingThereAndBelow) {
  entries_["etl"].record.application.consumer = "lab/x";
  EXPECT_THAT(Targets("consumer.lab.grace = '7s'"), ElementsAre(6, 2));
  EXPECT_EQ(std::pair(GraceOf(0), GraceOf(1)), std::pair(120'000ms, 7000ms));
  Targets("consumer.'root.lab.x'.grace = '7s'");
  EXPECT_THAT(Warnings(input_), ElementsAre(HasSubstr(R"(write [consumer."lab/x"])")));
}

TEST_F(Queues, ARefusedClaimGetsNoTiming) {
  EXPECT_THAT(Targets("consumer.notebooks = { grace = '7s', allow = 'ada' }"), ElementsAre(6, 2));
  EXPECT_EQ(GraceOf(1), 120s);
  EXPECT_THAT(PlacementOf(1).note, HasSubstr("does not allow notebook"));
}

TEST_F(Queues, SharesOfItsOwnTakeTheirPlaceWithAWarningUnlessThereAreRules) {
  for (const char* file :
       {"consumer.notebooks = { grace = '7s', weight = 1 }", "[consumer.notebooks]"}) {
    EXPECT_THAT(Targets(file), ElementsAre(4, 4)) << file;
    EXPECT_THAT(Warnings(input_), ElementsAre(HasSubstr("take the place of YARN's queues")));
  }
  EXPECT_THAT(Targets("consumer.a.weight = 3\nrule = [{ queue = 'root.lab.*', consumer = 'a' }]"),
              ElementsAre(2, 6));
  EXPECT_THAT(Warnings(input_), IsEmpty());
}

TEST_F(Queues, AllReplaceThemWhileAnAgentWithTheSameHashDoes) {
  constexpr const char* kFile = "consumer.notebooks.grace = '7s'";
  board::Record& record = entries_["etl"].record;
  record.rules_version = 1;
  EXPECT_THAT(Targets(kFile), ElementsAre(4, 4));
  EXPECT_THAT(Warnings(input_), ElementsAre(HasSubstr("first release")));
  record.rules_version = policy::kRulesVersion;
  record.replaces_queues = true;
  EXPECT_THAT(Targets(kFile), ElementsAre(4, 4));
  etl_has_another_file_ = true;
  EXPECT_THAT(Targets(kFile), ElementsAre(6, 2));
}

}  // namespace
}  // namespace giveway::snapshot
