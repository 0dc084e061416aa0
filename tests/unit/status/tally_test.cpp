// The counts of reclaims in the metrics.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "agent/status/metrics.h"

namespace giveway::status {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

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
