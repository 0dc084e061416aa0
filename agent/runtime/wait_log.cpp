#include "agent/runtime/wait_log.h"

#include <algorithm>

#include "agent/status/model.h"
#include "agent/status/waits.h"
#include "common/log.h"
#include "common/text.h"

namespace giveway::runtime {

void WaitLog::Note(const snapshot::DecisionInput& input, const policy::Decision& decision,
                   policy::Millis now) {
  const auto own =
      std::ranges::find(decision.standings, input.snapshot.self, &policy::Standing::application);
  if (own == decision.standings.end()) return;
  std::optional<Reason> reason;
  if (own->held < own->wanted) {
    status::Wait wait = status::DescribeWait(input, *own);
    reason.emplace(std::move(wait.cause), std::move(wait.behind));
    if (!wait_since_) wait_since_ = now;
  }
  if (std::exchange(present_, reason) != reason) present_since_ = now;
  if (!wait_since_) return;

  const bool settled = now - present_since_ >= kSettlesAfter;
  if (reason) {
    const bool overdue = !told_ && now - *wait_since_ >= kLongestSilentWait;
    if ((settled || overdue) && std::exchange(settled_, reason) != reason) Tell(input, decision);
  } else if (settled || !told_) {
    if (told_) {
      log::Info("no longer waiting, after {}: it holds {} and wants {}",
                FormatDuration(present_since_ - *wait_since_), Count(own->held, "executor"),
                own->wanted);
    }
    wait_since_.reset();
    settled_.reset();
    told_.reset();
  }
}

void WaitLog::Tell(const snapshot::DecisionInput& input, const policy::Decision& decision) {
  const status::Status all = status::Summarize({input, decision});
  for (const status::ApplicationRow& row : all.applications) {
    if (row.application.id != input.snapshot.self) continue;
    const Reason reason(row.cause, row.behind);
    if (std::exchange(told_, reason) == reason) return;
    log::Info("waiting: it {}; {}", row.sentences.holdings, row.sentences.waiting);
  }
}

}  // namespace giveway::runtime
