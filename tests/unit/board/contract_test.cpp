// What every board promises. It runs on a directory, unless $GIVEWAY_TEST_BOARD holds a board's
// address or $GIVEWAY_TEST_CONFIG names a giveway.toml. The board need not be empty.
#include <gmock/gmock.h>
#include <poll.h>

#include <deque>
#include <filesystem>
#include <future>
#include <random>
#include <thread>

#include "agent/board/board.h"
#include "agent/config/config.h"
#include "agent/timing.h"

namespace giveway::board {
namespace {

using namespace std::chrono_literals;
using Holder = Leadership::Holder;

policy::Millis Now() {
  return std::chrono::duration_cast<policy::Millis>(
      std::chrono::steady_clock::now().time_since_epoch());
}

template <typename T>
T Must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return std::move(*result);
}

std::string Noise(std::size_t size) {
  std::mt19937 random(1);
  std::string text(size, ' ');
  for (char& c : text) c = static_cast<char>('a' + random() % 26);
  return text;
}

// An agent, as far as its board can tell.
struct Member {
  std::unique_ptr<Board> board;
  std::optional<Record> record;
  std::optional<std::string> head;  // what it keeps announcing
  bool frozen = false;
  int bell = -1;

  bool Woken() {
    pollfd source{bell, POLLIN};
    bool news = false;
    while (poll(&source, 1, 0) > 0) news = board->TakeNews() || news;
    return news;
  }
};

class BoardContract : public ::testing::Test {
 protected:
  BoardContract() {
    config_.board_url = "file://" + folder_.native();
    if (const char* path = std::getenv("GIVEWAY_TEST_CONFIG")) config_ = Must(config::Load(path));
    if (const char* url = std::getenv("GIVEWAY_TEST_BOARD")) config_.board_url = url;
  }

  ~BoardContract() override {
    members_.clear();
    std::filesystem::remove_all(folder_);
  }

  Member& Join() {
    Member& member = members_.emplace_back(Must(Open(config_.board_url, config_.board_access)));
    member.bell = member.board->Watch();
    LeadershipFor(member);
    return member;
  }

  [[nodiscard]] Record Wanting(int executors) const {
    Record record{.application = listed_};
    record.application.wanted = executors;
    return record;
  }

  static void Publish(Member& member, Record record, bool urgent = true) {
    Must(member.board->Publish(member.record.emplace(std::move(record)), urgent));
  }

  static bool Announce(Member& member, const Bulletin& bulletin) {
    const bool leading = Must(member.board->GetElection().Announce(bulletin, Now()));
    if (leading) member.head = bulletin.head;
    return leading;
  }

  Leadership LeadershipFor(Member& member) {
    return Must(member.board->GetElection().ReadLeadership(election_, Now()));
  }

  std::optional<Record> LiveRecord(Member& reader) {
    const Entries entries = Must(reader.board->Read({listed_}, Now()));
    const auto found = entries.find(listed_.id);
    if (found == entries.end() || !found->second.live) return std::nullopt;
    return found->second.record;
  }

  int Wanted(Member& reader) {
    return LiveRecord(reader).value_or(Wanting(-1)).application.wanted.value();
  }

  // Meanwhile the members go about their rounds.
  bool Eventually(const std::function<bool()>& condition) {
    for (const auto give_up = Now() + 30s; Now() < give_up; std::this_thread::sleep_for(20ms)) {
      if (Now() - last_round_ >= 500ms) Round();
      if (condition()) return true;
    }
    return false;
  }

  void Round() {
    last_round_ = Now();
    for (Member& member : members_) {
      if (!member.board || member.frozen) continue;
      Must(member.board->Refresh());
      if (member.record) Must(member.board->Publish(*member.record, false));
      if (member.head) Must(member.board->GetElection().Announce({*member.head}, Now()));
    }
  }

  const std::string election_ = fmt::format("test-{:x}", std::random_device()());
  const std::filesystem::path folder_ = std::filesystem::temp_directory_path() / election_;
  const policy::Application listed_{.id = "App_" + election_, .submitted_ms = 7};
  config::Config config_;
  std::deque<Member> members_;
  policy::Millis last_round_ = Now();
};

TEST_F(BoardContract, ARecordReachesReadersOldAndNewAndGoesWithItsAgent) {
  Member& early = Join();
  Member& writer = Join();
  Record record = Wanting(3);
  record.manager_urls = {"http://" + election_};
  record.application.name = "caf\u00e9 \"\n";
  Publish(writer, record);
  EXPECT_EQ(Wanted(writer), 3);
  ASSERT_TRUE(Eventually([&] { return Wanted(early) == 3; }));
  EXPECT_EQ(LiveRecord(early)->application.name, record.application.name);
  EXPECT_EQ(Wanted(Join()), 3);
  EXPECT_THAT(early.board->ManagerUrls(), ::testing::Contains("http://" + election_));

  Publish(writer, Wanting(9), false);
  EXPECT_TRUE(Eventually([&] { return Wanted(early) == 9; }));
  writer.board.reset();
  EXPECT_FALSE(LiveRecord(Join()));
  EXPECT_TRUE(Eventually([&] { return !LiveRecord(early); }));
}

TEST_F(BoardContract, TheLastReclaimsOfAnAgentThatEndsAtOnceReachAReaderThatKeepsThem) {
  Member& reader = Join();
  reader.board->KeepLastRecords();
  Member& donor = Join();
  Record record = Wanting(3);
  record.reclaims = {{.number = 7}};
  Publish(donor, record);
  donor.board.reset();
  EXPECT_TRUE(Eventually(
      [&] { return !LiveRecord(reader) && reader.board->LastReclaims(listed_).size() == 1; }));
  policy::Application namesake = listed_;
  ++namesake.submitted_ms;
  EXPECT_TRUE(reader.board->LastReclaims(namesake).empty());
}

TEST_F(BoardContract, AnAgentThatStopsIsSilentEvenToLaterReadersAndOneThatEndsIsGone) {
  const auto entry_for = [&](Member& reader) -> std::optional<Entry> {
    const Entries entries = Must(reader.board->Read({listed_}, Now()));
    return entries.empty() ? std::nullopt : std::optional(entries.at(listed_.id));
  };
  Member& early = Join();
  Member& stopped = Join();
  Record record = Wanting(3);
  record.application.user = "alice";
  Publish(stopped, record);
  stopped.frozen = true;
  const policy::Millis silent_at = Now() + kSilenceLimit;
  ASSERT_TRUE(Eventually([&] { return Wanted(early) == 3; }));
  ASSERT_TRUE(Eventually([&] { return !LiveRecord(early); }));
  // One reader may round to a millisecond earlier than another.
  ASSERT_TRUE(Eventually([&] { return Now() > silent_at; }));
  for (Member* reader : {&early, &Join()}) {
    const Entry entry = entry_for(*reader).value();
    EXPECT_FALSE(entry.live);
    EXPECT_EQ(entry.record.application.user, "alice");
  }

  Member& successor = Join();
  Publish(successor, record);
  ASSERT_TRUE(Eventually([&] { return Wanted(early) == 3; }));
  successor.board.reset();
  EXPECT_FALSE(entry_for(Join()));
  EXPECT_TRUE(Eventually([&] { return !entry_for(early); }));
}

TEST_F(BoardContract, TheSameIdOnAnotherClusterIsAnotherApplication) {
  Record other = Wanting(1);
  other.application.submitted_ms = 8;
  Publish(Join(), other);
  EXPECT_FALSE(LiveRecord(Join()));
  Publish(Join(), Wanting(2));
  EXPECT_EQ(Wanted(Join()), 2);
  EXPECT_EQ(Must(Join().board->Read({other.application}, Now())).size(), 1);
}

TEST_F(BoardContract, ARestartedAgentReplacesItsPredecessorsRecord) {
  Member& first = Join();
  Publish(first, Wanting(1));
  first.frozen = true;
  Publish(Join(), Wanting(2));
  first.board.reset();
  EXPECT_EQ(Wanted(Join()), 2);
}

TEST_F(BoardContract, UrgentRecordsWakeAllButThoseWhoFollowAnother) {
  Member& holder = Join();
  ASSERT_TRUE(Announce(holder, {"one"}));
  Member& follower = Join();
  Member& writer = Join();
  Publish(writer, Wanting(1));
  ASSERT_TRUE(Eventually([&] { return Wanted(holder) == 1 && Wanted(follower) == 1; }));
  holder.Woken();
  follower.Woken();

  Publish(writer, Wanting(2), false);
  ASSERT_TRUE(Eventually([&] { return Wanted(holder) == 2; }));
  EXPECT_FALSE(holder.Woken());
  Publish(writer, Wanting(3));
  ASSERT_TRUE(Eventually([&] { return Wanted(holder) == 3 && Wanted(follower) == 3; }));
  EXPECT_TRUE(holder.Woken());
  EXPECT_FALSE(follower.Woken());

  ASSERT_TRUE(Announce(holder, {.head = "two", .urgent = true}));
  EXPECT_TRUE(Eventually([&] { return follower.Woken(); }));
  EXPECT_EQ(LeadershipFor(follower).head, "two");
}

TEST_F(BoardContract, OfManyThatStandAtOnceOneIsElected) {
  std::vector<std::future<bool>> candidacies;
  candidacies.reserve(6);
  for (int i = 0; i < 6; ++i) Join();
  for (Member& member : members_) {
    candidacies.push_back(std::async(std::launch::async, [&] { return Announce(member, {"x"}); }));
  }
  for (auto& candidacy : candidacies) candidacy.get();
  const auto seeing = [&](Holder holder) {
    return std::count_if(members_.begin(), members_.end(),
                         [&](Member& member) { return LeadershipFor(member).holder == holder; });
  };
  EXPECT_TRUE(
      Eventually([&] { return seeing(Holder::kUs) == 1 && seeing(Holder::kAnother) == 5; }));
}

TEST_F(BoardContract, OnlyTheHolderIsHeardUntilItResigns) {
  Member& holder = Join();
  Member& other = Join();
  EXPECT_EQ(LeadershipFor(other).holder, Holder::kNobody);
  const std::string body = Noise(100'000);
  ASSERT_TRUE(Announce(holder, {"head", body}));
  EXPECT_FALSE(Announce(other, {"false head", "false body"}));
  other.board->GetElection().Resign();
  ASSERT_TRUE(Eventually([&] { return LeadershipFor(other).head == "head"; }));
  EXPECT_LT(LeadershipFor(other).age.value(), kSilenceLimit);
  EXPECT_TRUE(Must(other.board->GetElection().ReadBody()) == body);

  Member& elsewhere = Join();
  EXPECT_EQ(Must(elsewhere.board->GetElection().ReadLeadership(election_ + "-2", Now())).holder,
            Holder::kNobody);
  EXPECT_TRUE(Announce(elsewhere, {"another cluster"}));

  other.Woken();
  holder.head.reset();
  holder.board->GetElection().Resign();
  EXPECT_TRUE(
      Eventually([&] { return other.Woken() && LeadershipFor(other).holder == Holder::kNobody; }));
  EXPECT_TRUE(Announce(other, {"next"}));
}

TEST_F(BoardContract, AFrozenAgentLosesRecordAndLeadershipAndGetsOnlyTheRecordBack) {
  Member& frozen = Join();
  Member& other = Join();
  Record quiet = Wanting(1);
  quiet.application.id += "-quiet";
  Publish(other, quiet);
  Publish(frozen, Wanting(3));
  const policy::Millis silent_at = Now() + kSilenceLimit;
  ASSERT_TRUE(Announce(frozen, {"old", "old body"}));
  frozen.frozen = true;
  ASSERT_TRUE(Eventually([&] { return Wanted(other) == 3 && LeadershipFor(other).head == "old"; }));
  EXPECT_TRUE(Eventually([&] { return LeadershipFor(other).age > 2s; }));
  ASSERT_TRUE(Eventually(
      [&] { return !LiveRecord(other) && LeadershipFor(other).holder == Holder::kNobody; }));
  ASSERT_TRUE(Announce(other, {"new", "new body"}));
  ASSERT_TRUE(Eventually([&] { return Now() > silent_at; }));
  Member& late = Join();
  EXPECT_FALSE(LiveRecord(late));
  EXPECT_TRUE(Must(late.board->Read({quiet.application}, Now())).at(quiet.application.id).live);

  EXPECT_FALSE(Announce(frozen, {"old", "older body"}));
  frozen.head.reset();
  frozen.frozen = false;
  EXPECT_TRUE(
      Eventually([&] { return Wanted(other) == 3 && LeadershipFor(frozen).head == "new"; }));
  EXPECT_EQ(Must(frozen.board->GetElection().ReadBody()), "new body");
}

TEST_F(BoardContract, TheRecordOfAVeryLargeApplicationFits) {
  Record record = Wanting(5000);
  for (int i = 0; i < 5000; ++i) {
    record.application.executors.push_back(
        {.id = std::to_string(i), .facts = policy::ExecutorFacts{.age = policy::Millis(i * 7)}});
  }
  Publish(Join(), record);
  EXPECT_EQ(LiveRecord(Join()).value().application.executors.size(), 5000);
}

TEST_F(BoardContract, ABodyArrivesWholeOrIsRefusedAndLeadershipIsKept) {
  Member& holder = Join();
  ASSERT_TRUE(Announce(holder, {"small"}));
  const std::string body = Noise(2'200'000);
  const auto announced = holder.board->GetElection().Announce({"large", body}, Now());
  Member& reader = Join();
  if (announced) {
    EXPECT_TRUE(Must(reader.board->GetElection().ReadBody()) == body);
  } else {
    EXPECT_THAT(announced.error().message, ::testing::HasSubstr("takes up to"));
    EXPECT_EQ(LeadershipFor(reader).head, "small");
  }
  EXPECT_TRUE(Announce(holder, {"small"}));
}

}  // namespace
}  // namespace giveway::board
