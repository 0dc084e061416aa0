// What trouble that reaches all agents at once costs them, and the board.
#include <gmock/gmock.h>

#include <deque>

#include "agent/runtime/agent.h"
#include "agent/view/shared_view.h"

namespace giveway::testing {
namespace {

using Concern = board::Leadership::Concern;
using policy::Millis;
using std::chrono::seconds;

struct Script {
  bool board_away = false;
  Millis age_of_view{0};
  Concern concern = Concern::kOthersOnly;
  std::deque<bool> answers;  // to the next announcements; after them it takes all
  view::ViewWriter view;
  std::vector<std::string> heads;  // that it took
  int urgent_records = 0;
  std::vector<board::StoredControl> controls;
};

class ScriptedBoard final : public board::Board, board::Election {
 public:
  explicit ScriptedBoard(Script& script) : script_(script) {}

  Result<bool> Publish(board::Record /*record*/, bool urgent) override {
    script_.urgent_records += urgent ? 1 : 0;
    return true;
  }
  Result<board::News> Refresh() override {
    if (script_.board_away) return Failure("away");
    return board::News::kChange;
  }
  Result<board::Entries> Read(const std::vector<policy::Application>& /*listed*/,
                              Millis /*now*/) override {
    return {};
  }
  Result<std::vector<board::StoredControl>> ReadControls() override { return script_.controls; }
  Result<> SetControl(const board::StoredControl& /*stored*/) override { return Failure("no"); }
  Result<> LiftControl(const policy::Control& /*control*/) override { return Failure("no"); }
  std::vector<std::string> ManagerUrls() override { return {}; }
  board::Election& GetElection() override { return *this; }
  int Watch() override { return -1; }
  bool TakeNews() override { return false; }

 private:
  Result<board::Leadership> ReadLeadership(const std::string& /*name*/, Millis /*now*/) override {
    return board::Leadership{board::Leadership::Holder::kAnother, std::string(script_.view.Head()),
                             script_.age_of_view, script_.concern};
  }
  std::vector<std::string> Held(const std::string& /*prefix*/, Millis /*now*/) override {
    return {};
  }
  Result<std::string> ReadBody() override { return std::string(script_.view.Body()); }
  Result<bool> Announce(const board::Bulletin& bulletin, Millis /*now*/) override {
    if (!script_.answers.empty()) {
      const bool taken = script_.answers.front();
      script_.answers.pop_front();
      if (!taken) return Failure("not taken");
    }
    script_.heads.emplace_back(bulletin.head);
    return true;
  }
  void Resign() override {}

  Script& script_;
};

class CountedOrders final : public runtime::Actuator {
 public:
  explicit CountedOrders(int& count) : count_(count) {}

  Result<> Apply(const policy::Snapshot& /*snapshot*/, const policy::Decision& /*decision*/,
                 const driver::Report& /*report*/) override {
    ++count_;
    return {};
  }

 private:
  int& count_;
};

// The view has 500 applications, and the first hundred run here. None lacks an executor.
class Crowd : public ::testing::Test {
 protected:
  static constexpr int kAgents = 100;

  Crowd() {
    cluster::View view;
    for (int n = 0; n < 500; ++n) {
      view.applications.push_back({.id = "app-" + std::to_string(n), .submitted_ms = 1 + n});
    }
    script_.view.Write(view, "another");
    const auto decide = [this](const auto&, const auto&, const auto&) {
      ++decisions_;
      return policy::Decided{};
    };
    for (int n = 0; n < kAgents; ++n) {
      reports_.push_back({.application = {.id = view.applications[n].id, .wanted = 0}});
      agents_.emplace_back(
          runtime::Agent::Parts{.actuator = std::make_unique<CountedOrders>(orders_),
                                .board = std::make_unique<ScriptedBoard>(script_),
                                .rules = {.decide = decide}});
    }
    Play(seconds(10));
  }

  // The counts start anew.
  void Play(seconds time) {
    decisions_ = orders_ = script_.urgent_records = 0;
    for (const Millis end = now_ + time; now_ < end; now_ += seconds(1)) {
      for (int n = 0; n < kAgents; ++n) std::ignore = agents_[n].Step(reports_[n], now_);
    }
  }

  // Their last decisions are ten rounds old.
  void ExpectOrdersAtOnceAndDecisionsWhenDue() {
    Play(seconds(1));
    EXPECT_EQ(orders_, kAgents);
    EXPECT_LT(decisions_, kAgents / 5);
    const int at_once = decisions_;
    Play(seconds(19));
    EXPECT_EQ(at_once + decisions_, kAgents);
  }

  Script script_;
  std::vector<driver::Report> reports_;
  std::deque<runtime::Agent> agents_;
  Millis now_{1000};
  int decisions_ = 0;
  int orders_ = 0;
};

TEST_F(Crowd, AfterAnOutageOfTheBoardAgentsRenewTheirOrdersWithoutDeciding) {
  script_.board_away = true;
  Play(seconds(60));
  EXPECT_EQ(orders_, 0);
  script_.board_away = false;
  ExpectOrdersAtOnceAndDecisionsWhenDue();
}

TEST_F(Crowd, ALateViewIsNoReasonForAllToWriteOrDecide) {
  script_.age_of_view = seconds(4);
  Play(seconds(7));
  EXPECT_LT(script_.urgent_records, kAgents / 5);
  script_.age_of_view = {};
  ExpectOrdersAtOnceAndDecisionsWhenDue();
}

TEST_F(Crowd, TroubleThatKeepsComingBackDoesNotKeepADecisionForEver) {
  int decisions = 0;
  for (int time = 0; time < 10; ++time) {
    script_.board_away = true;
    Play(seconds(3));
    script_.board_away = false;
    Play(seconds(2));
    decisions += decisions_;
  }
  EXPECT_EQ(decisions, kAgents);
}

TEST_F(Crowd, AllThatStayWithoutAViewTellTheOthersInTheEnd) {
  script_.age_of_view = seconds(4);
  Play(seconds(36));
  EXPECT_EQ(script_.urgent_records, kAgents);
}

TEST_F(Crowd, ThoseThatAreNamedOrWantMoreDecideAtOnceAfterAnOutage) {
  for (const bool named : {true, false}) {
    script_.board_away = true;
    Play(seconds(20));
    script_.board_away = false;
    script_.concern = named ? Concern::kUs : Concern::kOthersOnly;
    for (driver::Report& report : reports_) report.application.wanted = named ? 0 : 1;
    Play(seconds(1));
    EXPECT_EQ(decisions_, kAgents) << named;
  }
}

TEST_F(Crowd, NewsForEverybodyIsTakenUpWithinTheUsualLifeOfADecision) {
  script_.concern = Concern::kUnknown;
  Play(seconds(1));
  EXPECT_LT(decisions_, kAgents / 5);
  const int at_once = decisions_;
  script_.concern = Concern::kOthersOnly;
  Play(seconds(7));
  EXPECT_GE(at_once + decisions_, kAgents);
}

TEST(Campaign, InACrowdANewcomerLeavesAVacancyToAgentsThatHaveAView) {
  Script script;
  ScriptedBoard board(script);
  board::Leadership vacant;
  EXPECT_TRUE(view::Campaign(board, false).Run(vacant, nullptr, "new", {}).value());

  vacant.crowded = true;
  view::Campaign campaign(board, false);
  EXPECT_FALSE(campaign.Run(vacant, nullptr, "new", {}).value());
  EXPECT_FALSE(campaign.Run(vacant, nullptr, "new", kQuietPeriod).value());
  EXPECT_TRUE(campaign.Run(vacant, nullptr, "new", kFailedLeadersDelay).value());
}

// What followers make of the last head, after the board has answered a leader like that.
std::string OutcomeOfAnswers(std::deque<bool> answers) {
  Script script{.answers = std::move(answers)};
  ScriptedBoard board(script);
  view::Leader leader(board, {}, "leader", nullptr);
  while (!script.answers.empty()) std::ignore = leader.Share({}, false, {});
  if (script.heads.empty() || script.heads.back().empty()) return "no news";
  return script.heads.back() == view::HeadWithoutView("leader", "") ? "too large" : "a view";
}

TEST(Leader, TakesAViewForTooLargeOnlyIfItIsRefusedTwiceWhileSmallBulletinsAreNot) {
  EXPECT_EQ(OutcomeOfAnswers({false, true}), "no news");
  EXPECT_EQ(OutcomeOfAnswers({false, false, false, true}), "no news");
  EXPECT_EQ(OutcomeOfAnswers({false, true, false, true}), "too large");
  EXPECT_EQ(OutcomeOfAnswers({false, true, false, true, true}), "a view");
}

}  // namespace
}  // namespace giveway::testing
