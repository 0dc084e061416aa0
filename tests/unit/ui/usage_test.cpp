// The usage report's sums, against scenes that can be worked out by hand.
#include <random>

#include "agent/history/moments.h"
#include "agent/status/reader.h"
#include "tests/unit/policy/world.h"
#include "tests/unit/ui/recording.h"

namespace giveway::history {
namespace {

using policy::World;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

void Enter(const World& world, Recording& history) {
  const status::Reading reading =
      status::Replay({.settings = world.settings, .snapshot = world.snapshot});
  history.cluster = Summarize(reading);
  history.loans = FindLoans(reading.input, history.cluster);
}

// "name held/lent/borrowed" in core-hours, for each row.
std::vector<std::string> CoreHours(const Usage& usage) {
  std::vector<std::string> rows;
  rows.reserve(usage.rows.size());
  for (const UsageRow& row : usage.rows) {
    rows.push_back(fmt::format("{} {:g}/{:g}/{:g}", row.name, row.held_core_hours,
                               row.lent_core_hours, row.borrowed_core_hours));
  }
  return rows;
}

Usage HourOf(const World& world, const std::string& by) {
  Recording history;
  Enter(world, history);
  history.Keep(65min, 5min);
  return history.Ask<Usage>("usage", {{"by", by}});
}

TEST(Usage, AddsUpOverAMorning) {
  // Of 20 cores, production owns 12 and lends them, and 8 are nobody's.
  World world(20);
  world.Join(World::Give(world.Add("etl", 2), 2), "production").owned = policy::Cores(12);
  policy::Application& model = World::Give(world.Add("model", 6), 6);
  world.Join(model, "research");
  policy::Application& notebook = World::Give(world.Add("notebook", 2), 2);
  Recording history;
  // For 2 h the others hold 16, of which 8 are borrowed: half of what each holds.
  Enter(world, history);
  history.Keep(2h + 5min, 5min);
  history.Fail();
  history.Pass(55min);
  // For 1 h the model holds 8, which are nobody's, and the notebook waits.
  model.executors.resize(4);
  model.wanted = 4;
  notebook.executors.clear();
  Enter(world, history);
  history.Keep(65min, 5min);

  const auto report = [&](const char* by) {
    return history.Ask<Usage>("usage", {{"since", "2027-01-16T00:00Z"}, {"by", by}});
  };
  EXPECT_THAT(CoreHours(report("consumer")),
              ElementsAre("research 32/0/12", "production 12/16/0", " 8/0/4"));
  for (const char* by : {"user", "application"}) {
    EXPECT_THAT(CoreHours(report(by)),
                ElementsAre("model 32/0/12", "etl 12/0/0", "notebook 8/0/4", " 0/16/0"));
  }
  const Usage usage = report("user");
  EXPECT_EQ(usage.total.held_gib_hours, 26);
  EXPECT_EQ(usage.total.lent_core_hours, usage.total.borrowed_core_hours);
  EXPECT_EQ(usage.total.applications, 3);
  EXPECT_EQ(usage.rows[2].waited_ms, 3'600'000);
  EXPECT_EQ(usage.total.short_ms, 3'600'000);
  EXPECT_EQ(usage.observed_ms, 3 * 3'600'000);
  EXPECT_EQ(usage.unobserved_ms, 3'600'000);
  EXPECT_THAT(usage.gaps, ElementsAre(FieldsAre(At(2h), At(3h), "not_seen", testing::_)));
  for (const char* by : {"user", "application"}) {
    const auto cut = history.Ask<Usage>("usage", {{"by", by}, {"rows", "1"}});
    EXPECT_EQ(cut.others->held_core_hours, 20);
    EXPECT_EQ(cut.others->applications, 2);
    EXPECT_EQ(cut.total.held_core_hours, 52);
  }
  EXPECT_THAT(CoreHours(history.Ask<Usage>("usage", {{"consumer", "research"}})),
              ElementsAre("model 32/0/12"));
}

TEST(Usage, TakesALoanFromTheNearestOwnerThatLends) {
  World world(20);
  world.Join(World::Give(world.Add("a", 5), 5), "lab/a").owned = policy::Cores(4);
  world.Join(World::Give(world.Add("guest", 2), 2), "guest");
  auto& shares = world.settings.ungrouped.shares;
  world.settings.consumers["lab"];
  shares["lab"].owned = policy::Cores(16);
  shares["lab/b"].owned = policy::Cores(10);
  shares["closed"].owned = shares["closed"].unlent = policy::Cores(4);
  // a has its own 4, the lab's common 2, and 4 of b's. The guest has 4 more of b's.
  EXPECT_THAT(CoreHours(HourOf(world, "consumer")),
              ElementsAre("lab/a 10/0/4", "guest 4/0/4", "lab/b 0/8/0"));
}

TEST(Usage, WithNoOwnersCountsLoansBetweenEqualUsers) {
  World world(26);
  world.snapshot.nodes[0].other_load = policy::Size(2);
  World::Give(world.Add("etl", 9), 9);
  World::Give(world.Add("report", 2), 2);
  World::Give(world.Add("active", 1), 1).user = "alice";
  world.Add("parked", 0).user = "alice";
  // Each user's part of the 24 cores is 8. Each of alice's notebooks has half of hers.
  EXPECT_THAT(CoreHours(HourOf(world, "user")),
              ElementsAre("etl 18/0/10", "report 4/4/0", "alice 2/6/0"));
  EXPECT_THAT(CoreHours(HourOf(world, "application")),
              ElementsAre("etl 18/0/10", "report 4/4/0", "active 2/2/0", "parked 0/4/0"));
}

TEST(Usage, WithNoOwnersCountsOnlyWhatOthersHeldOfAPartByWeight) {
  World world(20);
  world.Join(World::Give(world.Add("etl", 2), 2), "production").weight = 3 * policy::kUnitWeight;
  world.Join(World::Give(world.Add("model", 4), 4), "research");
  world.Join(World::Give(world.Add("spare", 1), 1), "backfill").weight = 0;
  world.settings.ungrouped.shares["absent"];
  // The parts are 15, 5 and 0. Of the 11 that production leaves, 6 stay free.
  EXPECT_THAT(CoreHours(HourOf(world, "consumer")),
              ElementsAre("research 8/0/3", "production 4/5/0", "backfill 2/0/2"));
}

TEST(Usage, CountsBorrowedSlotsApartFromWhatIsHeld) {
  World world(9);
  World::Give(world.Add("busy", 9, 4), 1, {.running_tasks = 7, .slots = 4}).work = {.pending_tasks =
                                                                                        9};
  World::Give(world.Add("idle", 0, 4), 1, {.slots = 4}).work.emplace();
  // One of its three extra tasks runs on the core that nobody holds.
  const Usage usage = HourOf(world, "user");
  EXPECT_THAT(CoreHours(usage), ElementsAre("busy 4/0/0", "idle 4/0/0"));
  EXPECT_EQ(usage.rows[0].slots_borrowed_core_hours, 3);
  EXPECT_EQ(usage.rows[1].slots_lent_core_hours, 2);
}

TEST(Usage, OfAnyPeriodIsWhatWasHeldInItWhicheverTiersAreLeft) {
  std::mt19937 random(1);
  Recording history("", {std::chrono::days(9), {20min, 2h, 8h}});
  std::vector<std::pair<Span, int>> held;
  while (history.now.steady < 26h) {
    const Millis lasts(1 + random() % 600'000);
    held.push_back(
        {{history.now.wall, history.now.wall + lasts.count()}, static_cast<int>(random() % 9)});
    history.cluster.applications = {Running("a", "alice", held.back().second, 4, 0)};
    history.Keep(lasts, lasts);
  }
  history.Keep(1s);
  for (int trial = 0; trial < 100; ++trial) {
    const Time ago = 2 + static_cast<Time>(random() % (27 * 3'600'000 >> trial % 8));
    const Time since = history.now.wall - ago;
    const Time until = since + static_cast<Time>(random() % ago);
    const auto usage = history.Ask<Usage>(
        "usage", {{"since", std::to_string(since)}, {"until", std::to_string(until)}});
    double expected = 0;
    for (const auto& [span, executors] : held) {
      expected +=
          2.0 * executors * static_cast<double>(span.Overlap({usage.since_ms, usage.until_ms}));
    }
    EXPECT_NEAR(usage.total.held_core_hours, expected / 3'600'000, 1e-6) << trial;
    EXPECT_LT(since - usage.since_ms, ago < 15 * 60'000 ? 1000 : 300'000) << trial;
  }
}

TEST(Usage, InCsvKeepsNamesAsText) {
  Recording history;
  for (const char* user : {"=1+1", " @a", "-2", "a,\"b\"\n", "'x"}) {
    history.cluster.applications.push_back(Running(user, user, 1, 1, 0));
  }
  history.Keep(65min, 5min);
  const std::string csv = history.Get("usage", {{"format", "csv"}, {"since", "65min"}}).body;
  EXPECT_THAT(csv, testing::StartsWith("user,applications,held_core_hours,held_gib_hours,"));
  for (const std::string cell :
       {R"("'=1+1")", R"("' @a")", R"("'-2")", R"("a,""b""\n")", R"("''x")"}) {
    EXPECT_THAT(csv, HasSubstr("\r\n" + cell + ",1,2.000000,4.000000,"));
  }
  EXPECT_THAT(csv, testing::EndsWith(",2027-01-16T00:00:00Z,2027-01-16T01:00:00Z,0.000000\r\n"));
}

TEST(ParseMoment, TakesDurationsAndDates) {
  for (const char* text :
       {"90m", "1h30m", "2027-01-16T00:30Z", "2027-01-16 01:30:00+01:00", "1800059400000"}) {
    EXPECT_EQ(ParseMoment("since", text, At(2h)).value_or(-1), At(30min)) << text;
  }
  EXPECT_EQ(FormatLocal(ParseMoment("since", "2027-07-01", 0).value()), "2027-07-01 00:00:00");
  for (const char* text :
       {"7", "-1d", "2027-02-30", "27-01-16", "2027-01-16T25:00", "2027-01-16x", "never"}) {
    EXPECT_FALSE(ParseMoment("since", text, At(2h))) << text;
  }
}

}  // namespace
}  // namespace giveway::history
