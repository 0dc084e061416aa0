// Several agents on one board, by a clock that the test sets.
#include <gmock/gmock.h>

#include <random>

#include "agent/http/client.h"
#include "agent/runtime/agent.h"
#include "common/json_fields.h"
#include "tests/unit/agent/fake_server.h"

namespace giveway::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

class Tally final : public runtime::Actuator {
 public:
  explicit Tally(int& orders) : orders_(orders) {}

  Result<> Apply(const policy::Snapshot& /*snapshot*/, const policy::Decision& /*decision*/,
                 const driver::Report& /*report*/) override {
    ++orders_;
    return {};
  }

 private:
  int& orders_;
};

struct Peer {
  Peer(const std::string& id, const std::string& board_url, std::vector<std::string> masters,
       bool dry_run)
      : report{.application = {.id = id, .wanted = 0},
               .manager_kind = config::ManagerKind::kStandalone},
        board(board::Open(board_url).value().release()),
        agent({.manager_urls = std::move(masters),
               .dry_run = dry_run,
               .actuator = std::make_unique<Tally>(orders),
               .board = std::unique_ptr<board::Board>(board)}) {
    std::ignore = board->Watch();
  }

  Result<policy::Millis> Step(policy::Millis now) {
    std::ignore = board->TakeNews();
    return agent.Step(report, now);
  }

  driver::Report report;
  int orders = 0;
  board::Board* board;
  runtime::Agent agent;
};

class Election : public ::testing::Test {
 protected:
  Election() {
    List({"a", "b", "c"});
    master_.Serve("/app/", Edited(Fixture("application-4.3.0.html"), "<td>RUNNING", "<td>EXITED"));
  }

  void List(const std::vector<std::string>& ids) {
    std::string listed;
    for (const std::string& id : ids) {
      listed += fmt::format(R"({}{{"id": "{}", "name": "", "user": "root", "starttime": {},
                                   "cores": 0, "memoryperexecutor": 512}})",
                            listed.empty() ? "" : ",", id, listed.size() + 1);
    }
    master_.Serve("/json/",
                  R"({"status": "ALIVE", "workers": [], "activeapps": [)" + listed + "]}");
  }

  std::unique_ptr<Peer> Start(const std::string& id, bool dry_run = false) {
    return std::make_unique<Peer>(id, "file://" + scratch_.path.native(),
                                  std::vector{master_.Url(), standby_.Url()}, dry_run);
  }

  void RewriteHead(const std::string& from, const std::string& to) const {
    for (const auto& file : std::filesystem::directory_iterator(scratch_.path)) {
      if (file.path().extension() != ".head") continue;
      const std::string head = Edited(ReadFile(file.path(), 1 << 20).value(), from, to);
      ASSERT_TRUE(WriteFile(file.path(), head));
    }
  }

  int Polls() { return master_.Requests("/json/"); }

  FakeServer master_;
  FakeServer standby_;
  ScratchFolder scratch_;
  std::unique_ptr<Peer> a_ = Start("a");
  std::unique_ptr<Peer> b_ = Start("b");
};

TEST_F(Election, OneAgentReadsTheManagerForAll) {
  const auto c = Start("c");
  for (const auto now : {1s, 2s, 3s}) {
    ASSERT_TRUE(a_->Step(now) && b_->Step(now) && c->Step(now));
  }
  EXPECT_EQ(Polls(), 3);
  EXPECT_EQ(json::Encode(c->agent.LastInput().agents), R"({"a":"live","b":"live","c":"live"})");
}

TEST_F(Election, UrgentNewsHasTheLeaderReadEarlyButNotAtAnyRate) {
  ASSERT_TRUE(a_->Step(1s) && b_->Step(1s) && a_->Step(2s) && a_->Step(2010ms));
  ASSERT_EQ(Polls(), 2);
  b_->report.application.wanted = 1;
  ASSERT_TRUE(b_->Step(2010ms));
  const policy::Millis wait = a_->Step(2020ms).value();
  EXPECT_EQ(Polls(), 2);
  std::ignore = b_->board->TakeNews();
  ASSERT_TRUE(a_->Step(2020ms + wait));
  EXPECT_EQ(Polls(), 3);
  EXPECT_TRUE(b_->board->TakeNews());
}

TEST_F(Election, NothingIsDoneOnAFrozenLeadersViewAndAnotherTakesOver) {
  ASSERT_TRUE(a_->Step(1s) && b_->Step(1s));
  EXPECT_THAT(b_->Step(4s).error().message, HasSubstr("no agent has read the manager lately"));
  EXPECT_EQ(b_->orders, 1);
  EXPECT_TRUE(b_->Step(6s));
  EXPECT_TRUE(a_->Step(6s));
  EXPECT_EQ(std::pair(a_->agent.Elected(), b_->agent.Elected()), std::pair(false, true));
  EXPECT_EQ(Polls(), 2);
}

TEST_F(Election, ALeaderThatEndsIsReplacedAtOnce) {
  ASSERT_TRUE(a_->Step(1s) && b_->Step(1s));
  a_.reset();
  EXPECT_TRUE(b_->Step(1100ms));
  EXPECT_TRUE(b_->agent.Elected());
}

TEST_F(Election, ALeaderThatCannotReadTheManagerGivesWay) {
  master_.Serve("/json/", "nonsense");
  EXPECT_FALSE(a_->Step(1s));
  EXPECT_THAT(b_->Step(1s).error().message, HasSubstr("the agent of a, which reads the manager"));
  EXPECT_FALSE(a_->Step(3s));
  List({"a", "b"});
  EXPECT_FALSE(a_->Step(3100ms));
  EXPECT_TRUE(b_->Step(3200ms));
  EXPECT_TRUE(a_->Step(3300ms));
}

TEST_F(Election, ANewLeaderGivesANewManagerTimeToRecover) {
  ASSERT_TRUE(a_->Step(1s) && b_->Step(1s));
  standby_.Serve("/json/", http::Client({}).Fetch(master_.Url() + "/json/").value());
  standby_.Serve("/app/", http::Client({}).Fetch(master_.Url() + "/app/").value());
  master_.Serve("/json/", R"({"status": "STANDBY"})");
  a_.reset();
  for (const auto now : {2s, 5s, 8s, 11s}) {
    EXPECT_THAT(b_->Step(now).error().message, HasSubstr("only just taken over"));
    EXPECT_TRUE(b_->agent.Elected());
  }
  EXPECT_TRUE(b_->Step(12s));
}

TEST_F(Election, AnAgentThatTheSharedViewLeavesOutReadsTheManagerUntilItIsListed) {
  const auto late = Start("late");
  ASSERT_TRUE(a_->Step(1s));
  EXPECT_THAT(late->Step(1s).error().message, HasSubstr("does not show"));
  ASSERT_TRUE(a_->Step(4s));
  List({"a", "late"});
  EXPECT_TRUE(late->Step(4s));
  EXPECT_EQ(Polls(), 3);
  ASSERT_TRUE(a_->Step(5s) && late->Step(5s));
  EXPECT_EQ(Polls(), 4);
}

TEST_F(Election, AViewOfALaterFormatIsLeftAlone) {
  for (const auto now : {1s, 4s}) {
    ASSERT_TRUE(a_->Step(now));
    RewriteHead(R"("version":1)", R"("version":2)");
    EXPECT_EQ(b_->Step(now).has_value(), now == 4s);
  }
  EXPECT_EQ(Polls(), 3);
}

TEST_F(Election, RealAgentsDoNotDependOnADryRun) {
  const auto dry = Start("c", true);
  ASSERT_TRUE(dry->Step(1s) && a_->Step(1s));
  EXPECT_TRUE(dry->agent.Elected() && a_->agent.Elected());
}

TEST_F(Election, EachClusterHasItsOwn) {
  FakeServer other_master;
  Peer other("a", "file://" + scratch_.path.native(), {other_master.Url()}, false);
  ASSERT_TRUE(a_->Step(1s));
  EXPECT_FALSE(other.Step(1s));
  EXPECT_EQ(other_master.Requests("/json/"), 1);
  EXPECT_TRUE(b_->Step(1s));
}

TEST_F(Election, PagesOfApplicationsWithoutAnAgentTakeTurns) {
  std::vector<std::string> ids = {"a"};
  for (int i = 0; i < 60; ++i) ids.push_back(fmt::format("stock-{}", i));
  List(ids);
  master_.Serve("/app/", R"(<strong>Executor Limit: </strong>3</li><strong>Cores:</strong>9</li>
                            <a>Executor Summary<thead><th></th></thead>)");
  for (int second = 1; second <= 11; ++second) ASSERT_TRUE(a_->Step(std::chrono::seconds(second)));
  EXPECT_EQ(master_.Requests("/app/"), 61 + 10 * 8);
  const auto& seen = a_->agent.LastInput().snapshot.applications;
  const auto believed = [](const auto& application) { return application.wanted == 3; };
  EXPECT_EQ(std::count_if(seen.begin(), seen.end(), believed), 5 * 8);
}

std::string InOrder(cluster::View view) {
  const auto by_id = [](const auto& a, const auto& b) { return a.id < b.id; };
  std::sort(view.nodes.begin(), view.nodes.end(), by_id);
  std::sort(view.applications.begin(), view.applications.end(), by_id);
  return json::Encode(view);
}

void ChangeSomething(cluster::View& view, std::mt19937& random) {
  const std::string fresh = std::to_string(random());
  policy::Application& some = view.applications[random() % view.applications.size()];
  switch (random() % 7) {
    case 0:
      view.driver_urls.erase(some.id);
      some = {.id = fresh};
      break;
    case 1:
      some.executors.push_back({.id = fresh});
      break;
    case 2:
      view.driver_urls[some.id] = fresh;
      break;
    case 3:
      view.driver_urls.erase(some.id);
      break;
    case 4:
      view.nodes[random() % view.nodes.size()].id = fresh;
      break;
    case 5:
      view.partial = !view.partial;
      break;
    default:
      break;
  }
}

TEST(SharedView, ReadersThatMissHeadsStillSeeTheViewAndAChangeCostsFarLessThanAView) {
  std::mt19937 random(7);
  cluster::View view{.url = "http://master"};
  for (int i = 0; i < 100; ++i) {
    view.nodes.push_back({.id = fmt::format("node-{}", i)});
    view.applications.push_back({.id = fmt::format("app-{}", i)});
    view.driver_urls[view.applications.back().id] = "http://driver";
  }
  view::ViewWriter writer;
  view::ViewReader reader;
  std::string last_view;
  std::string last_body;
  std::size_t bytes = 0;
  constexpr int kRounds = 80;
  for (int round = 0; round < kRounds; ++round) {
    ChangeSomething(view, random);
    const std::string expected = InOrder(view);
    EXPECT_EQ(writer.Write(view, "a"), std::exchange(last_view, expected) != expected);
    bytes += writer.Head().size();
    if (std::exchange(last_body, writer.Body()) != writer.Body()) bytes += last_body.size();
    if (random() % 3 == 0) continue;
    const auto reading = reader.Read(writer.Head(), [&] { return writer.Body(); });
    ASSERT_TRUE(InOrder(*reading.value().view) == expected) << round;
  }
  EXPECT_LT(bytes / kRounds, last_view.size() / 5);
  EXPECT_FALSE(view::ViewReader().Read(writer.Head(), [&] { return writer.Body() + " "; }));

  // A reader that takes over can go on from the body that all have read.
  ASSERT_TRUE(reader.Read(writer.Head(), [&] { return writer.Body(); }));
  view::ViewWriter next;
  next.Write(*reader.Body(), "b");
  EXPECT_EQ(next.Body(), writer.Body());
}

TEST(SharedView, Version1StillOpens) {
  std::string body = R"({"version":1,"view":{"url":"http://m","kind":"standalone",)"
                     R"("applications":[{"id":"a"},{"id":"b"}],"later":1}})";
  const std::string head = R"({"version":1,"poller":"a","body":"a20e19df645a21be",)"
                           R"("applications":[{"id":"a","wanted":2}],"gone_applications":["b"]})";
  const auto view = view::ViewReader().Read(head, [&] { return body; }).value().view;
  ASSERT_EQ(view->applications.size(), 1);
  EXPECT_EQ(std::pair(view->url, *view->applications[0].wanted),
            std::pair(std::string("http://m"), 2));
}

}  // namespace
}  // namespace giveway::testing
