// The parts of a board over a store.
#include "agent/board/store/store.h"

#include <gmock/gmock.h>

#include "agent/board/etcd/gateway.h"
#include "agent/board/store/ageing.h"
#include "agent/board/store/keys.h"
#include "agent/board/store/packing.h"
#include "agent/board/store/watch_cache.h"
#include "common/json_fields.h"

namespace giveway::board {
namespace {

using namespace std::chrono_literals;

// One executor is idle and one is busy.
Record TwoExecutors(int wanted) {
  const policy::ExecutorFacts idle{.age = 60s, .idle_for = 20s};
  const policy::ExecutorFacts busy{.age = 60s, .running_tasks = 2, .task_time_left = 9s};
  return {.application = {.id = "a",
                          .wanted = wanted,
                          .executors = {{.id = "0", .facts = idle}, {.id = "1", .facts = busy}}}};
}

TEST(Ageing, WindsClocksOnAndForgetsTasksThatAreLongOver) {
  const auto executors = Aged(TwoExecutors(1), 5s).application.executors;
  EXPECT_EQ(executors[0].facts->idle_for, 25s);
  EXPECT_EQ(executors[1].facts->age, 65s);
  EXPECT_EQ(executors[1].facts->idle_for, 0s);
  EXPECT_EQ(executors[1].facts->task_time_left, 4s);
  EXPECT_FALSE(Aged(TwoExecutors(1), 11s).application.executors[1].facts->task_time_left);
}

TEST(Ageing, TellsWhatCanWaitFromWhatCannot) {
  using enum Difference;
  using App = policy::Application;
  struct Case {
    const char* rule;
    int wanted;
    void (*change)(App&);
    Difference want;
  };
  const Case cases[] = {
      {"clocks a little off", 1, [](App& a) { a.executors[0].facts->idle_for += 300ms; }, kNone},
      {"a spare executor ran a task", 1, [](App& a) { a.executors[0].facts->idle_for = 0s; },
       kSubstance},
      {"a needed one did", 9, [](App& a) { a.executors[0].facts->idle_for = 0s; }, kDrift},
      {"one more is idle", 1, [](App& a) { a.executors[1].facts->running_tasks = 0; }, kSubstance},
      {"other tasks", 9, [](App& a) { a.executors[1].facts->task_time_left = 1s; }, kDrift},
      {"a long queue shrinks", 100, [](App& a) { a.wanted = 90; }, kDrift},
      {"by a third", 100, [](App& a) { a.wanted = 66; }, kSubstance},
      {"a short one", 5, [](App& a) { a.wanted = 4; }, kSubstance},
      {"a cap that holds back", 9, [](App& a) { a.cap = 2; }, kSubstance},
      {"one that does not", 2, [](App& a) { a.cap = 2; }, kDrift},
      {"pinned", 9, [](App& a) { a.executors[0].facts->pinned = "x"; }, kSubstance},
      {"past use", 9, [](App& a) { a.notice.past_use = 1; }, kDrift},
      {"a back-off", 9, [](App& a) { a.notice.passed_over = {"b"}; }, kSubstance},
  };
  for (const auto& [rule, wanted, change, want] : cases) {
    Record actual = TwoExecutors(wanted);
    change(actual.application);
    EXPECT_EQ(Compare(TwoExecutors(wanted), actual), want) << rule;
  }
}

TEST(Ageing, ALenderSaysAtOnceThatItUsesAFreeSlotAgain) {
  Record lender = TwoExecutors(2);
  Record busier = lender;
  busier.application.executors[1].facts->running_tasks = 3;
  EXPECT_EQ(Compare(lender, busier), Difference::kDrift);
  lender.application.executors[1].facts->free_for = 5s;
  EXPECT_EQ(Compare(lender, busier), Difference::kSubstance);
}

TEST(Ageing, ANewCauseOfAWaitIsToldButItsCountdownIsNot) {
  Record before = TwoExecutors(9);
  before.lasts = 30s;
  Record after = Aged(before, 10s);
  EXPECT_EQ(after.lasts, 20s);
  after = before;
  after.lasts = 21s;
  EXPECT_EQ(Compare(before, after), Difference::kNone);
  after.cause = "drain_bound";
  EXPECT_EQ(Compare(before, after), Difference::kCause);
}

TEST(Packing, RoundTripsAndStopsAtTheLimit) {
  for (const std::string& text :
       {std::string(), std::string("\0\xff", 2), std::string(1 << 20, 'x')}) {
    EXPECT_TRUE(Unpack(Pack(text), 1 << 20) == text);
    EXPECT_TRUE(FromBase64(ToBase64(text)) == text);
  }
  EXPECT_EQ(Unpack(Pack(std::string(1 << 20, 'x')), 1000).error().message, "it is too large");
  for (const char* bad : {"", "=", "????", "AAAA"}) EXPECT_FALSE(Unpack(bad, 1000)) << bad;
}

TEST(WatchCache, OnlyABulletinThatMayConcernUsRingsAndLaterOnesDoNotHideIt) {
  using enum Leadership::Concern;
  using Names = std::vector<std::string>;
  WatchCache cache(SystemClock());
  cache.Attend({.own_id = "a", .leadership = "seat-x"});
  std::ignore = cache.TakeConcern();
  std::int64_t written_ms = 0;
  const auto rings_for = [&](std::optional<Names> names) {
    const Envelope envelope{Envelope::kVersion, News::kUrgent, ++written_ms, "", std::move(names)};
    cache.Set("seat-x", json::Encode(envelope), Instant::clock::now());
    return cache.TakeNews();
  };
  EXPECT_FALSE(rings_for(Names{"b"}));
  EXPECT_EQ(cache.TakeConcern(), kOthersOnly);
  EXPECT_TRUE(rings_for(std::nullopt));
  EXPECT_EQ(cache.TakeConcern(), kUnknown);
  EXPECT_TRUE(rings_for(Names{"b", "a"}));
  EXPECT_FALSE(rings_for(Names{}));
  EXPECT_EQ(cache.TakeConcern(), kUs);
}

TEST(Keys, NoAccountsFolderLiesWithinAnothers) {
  const auto key = [](std::string_view account) { return RecordKey({}, account); };
  EXPECT_THAT(key("alice"), ::testing::StartsWith("accounts/alice/record-"));
  EXPECT_THAT(key("alice/host"), ::testing::StartsWith("accounts/alice%2Fhost/record-"));
  EXPECT_NE(key("alice/host"), key("alice%2Fhost"));
  EXPECT_TRUE(IsRecordKey(key("marker-")));
  EXPECT_FALSE(IsMarkerKey(key("marker-")));
}

TEST(EtcdVersion, RolesHoldFromEachLinesFixOn) {
  for (const char* sound : {"3.4.44", "3.5.30", "3.6.11", "3.7.0", "4.0.0"}) {
    EXPECT_TRUE(EnforcesRoles(sound)) << sound;
  }
  for (const char* open : {"3.3.99", "3.4.43", "3.5.29", "3.6.10", "3.6.0-rc.1", "what"}) {
    EXPECT_FALSE(EnforcesRoles(open)) << open;
  }
}

struct Shelf {
  std::map<std::string, std::string> keys;
  policy::Millis lag{0};
};

class ShelfStore final : public Store {
 public:
  explicit ShelfStore(Shelf& shelf) : shelf_(shelf) {}

  Result<> Sync(Mirror& mirror) override {
    mirror.Replace(shelf_.keys);
    mirror.Confirm(std::chrono::steady_clock::now() - shelf_.lag);
    return {};
  }
  Result<> Put(const std::string& key, const std::string& value) override {
    shelf_.keys[key] = value;
    return {};
  }
  Result<bool> Claim(const std::string& key, const std::string& value) override {
    return Put(key, value).map([] { return true; });
  }
  void Release(const std::string& key) override { shelf_.keys.erase(key); }
  Result<> Keep(const std::string& key, const std::optional<std::string>& value) override {
    if (value) return Put(key, *value);
    Release(key);
    return {};
  }
  [[nodiscard]] std::size_t MostValueBytes() const override { return 1 << 20; }
  [[nodiscard]] std::string Name() const override { return "the shelf"; }

 private:
  Shelf& shelf_;
};

class BoardOverStore : public ::testing::Test {
 protected:
  std::unique_ptr<Board> Join() { return OverStore(std::make_unique<ShelfStore>(shelf_)); }

  Shelf shelf_;
};

TEST_F(BoardOverStore, AMirrorThatIsNotConfirmedIsNotRead) {
  shelf_.lag = kSilenceLimit + 1ms;
  const auto board = Join();
  EXPECT_EQ(board->Refresh().error().message, "news from the shelf is late");
  EXPECT_FALSE(board->Read({}, 0s));
  EXPECT_FALSE(board->GetElection().ReadLeadership("x", 0s));
}

TEST_F(BoardOverStore, AHeadThatWasThereBeforeTheReaderHasNoKnownAge) {
  const auto holder = Join();
  ASSERT_TRUE(holder->GetElection().ReadLeadership("x", 0s) &&
              holder->GetElection().Announce({"head"}, 0s));
  const Leadership leadership = Join()->GetElection().ReadLeadership("x", 0s).value();
  EXPECT_EQ(leadership.head, "head");
  EXPECT_FALSE(leadership.age);
}

TEST_F(BoardOverStore, Version1StillOpensAndIsAgedFromItsWriting) {
  shelf_.keys["record-app-1-98fdc4664094d06c"] =
      R"({"version":1,"news":"none","written_ms":1,"packed":)"
      R"("eJyrVipLLSrOzM9TsjLUUUosKMjJTE4sAfOrlTJTlKyUHAsK4g2VdJSKS5Ny)"
      R"(M0tKUlPic4uVrMx1gLI5qfFp+UVgvkFtLQDESRly"})";
  const Entries entries = Join()->Read({{.id = "App_1", .submitted_ms = 7}}, 0s).value();
  EXPECT_GT(entries.at("App_1").record.application.idle_for, 24h);
}

}  // namespace
}  // namespace giveway::board
