// What `giveway ui` remembers: the chart, the ledger, and the counts of reclaims.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/status/history.h"
#include "agent/status/ledger.h"
#include "agent/status/metrics.h"
#include "agent/status/reader.h"

namespace giveway::status {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

// Application n is user n's, and holds `cores[n]` against a share of 1.
Status Holding(const std::vector<double>& cores) {
  Status status{.capacity = {.millicores = 4'000'000}};
  for (const double held : cores) {
    const std::string id = std::to_string(status.applications.size());
    status.applications.push_back({.application = {.id = id, .user = id},
                                   .standing = {.consumer = "all"},
                                   .share = 1,
                                   .holds = {{"cores", held}},
                                   .due = {{"cores", 1}}});
  }
  return status;
}

double SumAtTheEnd(const Chart& chart) {
  double sum = 0;
  for (const Series& series : chart.series) sum += series.held.back();
  return sum;
}

TEST(History, FillsTheTimeBetweenReadingsButNotAnOutage) {
  History history;
  history.Add(Holding({2}), 0s);
  history.Add(Holding({4}), 2s);
  history.Add(Holding({8}), 2500ms);
  history.Interrupt();
  history.Add(Holding({1}), 5s);
  const Chart chart = history.Draw({}, 6s);
  EXPECT_THAT(chart.series.at(0).held, ElementsAre(2, 4, (4 + 8) / 2, 0, 0, 1));
  EXPECT_THAT(chart.capacity, ElementsAre(4000, 4000, 4000, std::nullopt, std::nullopt, 4000));
}

TEST(History, KeepsEachRangeAndNoMore) {
  History history;
  for (auto now = 0min; now <= 48h; now += 4min) history.Add(Holding({now < 47h ? 2.0 : 6.0}), now);
  for (const auto& [range, length] :
       {std::pair(Range::kMinutes, 5min), {Range::kHour, 60min}, {Range::kDay, 1440min}}) {
    const Chart chart = history.Draw({.range = range}, 48h);
    EXPECT_THAT(chart.capacity, SizeIs(History::kSteps));
    EXPECT_EQ(chart.start, 48h - length + chart.step);
    EXPECT_EQ(chart.series.at(0).held.front(), range == Range::kDay ? 2 : 6);
  }
  history.Interrupt();
  EXPECT_THAT(history.Draw({.range = Range::kDay}, 100h).series, SizeIs(0));
}

TEST(History, ShowsTheLargestAndStillAddsUp) {
  for (const int applications : {200, 3000}) {
    std::vector<double> cores(applications, 1);
    cores[150] = 100;
    History history;
    history.Add(Holding(cores), 0s);
    history.Add(Holding(cores), 500ms);
    const Chart chart = history.Draw({.by = Grouping::kApplication}, 1s);
    ASSERT_THAT(chart.series, SizeIs(History::kMostSeries + 1));
    EXPECT_THAT(chart.series, testing::Contains(testing::Field(&Series::key, "150")));
    EXPECT_EQ(chart.series.back().name, applications == 200 ? "192 more" : "all others");
    EXPECT_EQ(SumAtTheEnd(chart), applications + 99);
    EXPECT_EQ(history.Draw({}, 1s).by, Grouping::kConsumer);
  }
}

snapshot::DecisionInput InputWithReclaims(int count, policy::ReclaimState state) {
  snapshot::DecisionInput input{.snapshot = {.applications = {{.id = "1", .name = "etl"}}},
                                .agents = {{"1", snapshot::AgentState::kLive}}};
  for (int number = 1; number <= count; ++number) {
    input.reclaims.push_back({.number = number,
                              .order = {.application = "1"},
                              .state = state,
                              .started_at_ms = number,
                              .lost_bytes = 1});
  }
  return input;
}

TEST(Ledger, KeepsTheLatestRowsAfterTheDonorHasEnded) {
  Ledger ledger;
  for (const int count : {900, 1500, 1500, 0}) {
    ledger.Note(Summarize(Replay(InputWithReclaims(count, policy::ReclaimState::kDone))).reclaims);
  }
  const LedgerPage page = ledger.Latest(2);
  EXPECT_EQ(page.total, Ledger::kMostRows);
  EXPECT_EQ(page.lost_bytes, Ledger::kMostRows);
  ASSERT_THAT(page.rows, SizeIs(2));
  EXPECT_EQ(page.rows[0].reclaim.started_at_ms, 1500);
  EXPECT_EQ(page.rows[0].donor, "etl");
  EXPECT_FALSE(page.rows[0].out_of_sight);
}

TEST(Ledger, DoesNotShowAReclaimAsUnderWayForEver) {
  Ledger ledger;
  ledger.Note(Summarize(Replay(InputWithReclaims(1, policy::ReclaimState::kSaving))).reclaims);
  EXPECT_FALSE(ledger.Latest(1).rows.at(0).out_of_sight);
  ledger.Note({});
  EXPECT_TRUE(ledger.Latest(1).rows.at(0).out_of_sight);
}

TEST(ReclaimTally, CountsOnceAlthoughTheRecordGoesAndReturns) {
  const auto done = InputWithReclaims(2, policy::ReclaimState::kDone).reclaims;
  ReclaimTally tally;
  tally.Note(InputWithReclaims(2, policy::ReclaimState::kSaving).reclaims, 0s);
  tally.Note(done, 1s);
  tally.Note({}, 1min);
  tally.Note(done, 1h);
  Exposition out("");
  tally.Export(out);
  EXPECT_THAT(out.Reply().body, HasSubstr("reclaim_bytes_total{fate=\"lost\"} 2\n"));
}

TEST(ReclaimTally, CountsWhatIsLostAfterTheEnd) {
  auto done = InputWithReclaims(2, policy::ReclaimState::kDone).reclaims;
  ReclaimTally tally;
  tally.Note(done, 0s);
  done[0].lost_bytes += 40;
  tally.Note(done, 1s);
  tally.Note(done, 2s);
  Exposition out("");
  tally.Export(out);
  EXPECT_THAT(out.Reply().body, HasSubstr("reclaim_bytes_total{fate=\"lost\"} 40\n"));
}

}  // namespace
}  // namespace giveway::status
