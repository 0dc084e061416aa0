#include "agent/board/store/ageing.h"

#include <algorithm>
#include <bit>

#include "common/digest.h"

namespace giveway::board {
namespace {

using policy::Millis;

constexpr Millis kClockTolerance{1000};

// Visits the clocks that count up.
void EachRunningClock(Record& record, auto&& visit) {
  if (record.application.idle_for) visit(*record.application.idle_for);
  for (policy::Executor& executor : record.application.executors) {
    if (executor.draining) visit(executor.draining->elapsed);
    if (executor.draining && executor.draining->ready_for) visit(*executor.draining->ready_for);
    if (!executor.facts) continue;
    visit(executor.facts->age);
    if (executor.facts->running_tasks == 0) visit(executor.facts->idle_for);
  }
  for (policy::Reclaim& reclaim : record.reclaims) {
    if (reclaim.UnderWay()) visit(reclaim.elapsed);
  }
}

std::vector<Millis> TakeOutClocks(Record& record) {
  std::vector<Millis> clocks;
  EachRunningClock(record, [&](Millis& clock) { clocks.push_back(std::exchange(clock, {})); });
  return clocks;
}

bool Agree(const std::vector<Millis>& some, const std::vector<Millis>& others) {
  return std::equal(some.begin(), some.end(), others.begin(), others.end(),
                    [](Millis a, Millis b) { return std::chrono::abs(a - b) <= kClockTolerance; });
}

int Shortfall(const policy::Application& application) {
  return application.wanted.value_or(0) - static_cast<int>(application.executors.size());
}

std::int64_t Magnitude(std::int64_t bytes) {
  return static_cast<std::int64_t>(std::bit_width(static_cast<std::uint64_t>(bytes >> 20)));
}

// Until others hear of it, they go on filling the slot that they have borrowed.
bool TakesASlotBack(const policy::Application& before, const policy::Application& after) {
  return std::mismatch(before.executors.begin(), before.executors.end(), after.executors.begin(),
                       after.executors.end(),
                       [](const auto& was, const auto& is) {
                         return !was.facts || !is.facts || was.facts->free_for < kClockTolerance ||
                                is.facts->running_tasks <= was.facts->running_tasks;
                       })
             .first != before.executors.end();
}

// Which executors are idle, and roughly what they hold, matters only where some are to spare.
void TakeOutDrift(Record& record) {
  policy::Application& application = record.application;
  const int shortfall = Shortfall(application);
  for (policy::Executor& executor : application.executors) {
    if (!executor.facts) continue;
    const policy::ExecutorFacts facts = *executor.facts;
    executor.facts = {.excluded = facts.excluded, .pinned = facts.pinned};
    if (shortfall >= 0) continue;
    executor.facts->running_tasks = std::min(facts.running_tasks, 1);
    executor.facts->disk_bytes = Magnitude(facts.spillable_bytes + facts.memory_only_bytes +
                                           facts.disk_bytes + facts.shuffle_bytes);
  }
  if (shortfall <= 0) application.cap.reset();
  if (shortfall > 0) application.wanted.reset();
  if (application.preemption_request) application.preemption_request->within = {};
  if (application.work) {
    application.work = {.busy_for = std::min(application.work->busy_for, Millis{1}),
                        .cannot_borrow = application.work->cannot_borrow};
  }
  application.notice.past_use = 0;
  for (policy::Turn& turn : application.notice.turns) turn.length = turn.waited = {};
  record.waiting.clear();
  record.cause.clear();
  record.behind.clear();
  record.prices.clear();
  for (policy::Reclaim& reclaim : record.reclaims) {
    reclaim = {.number = reclaim.number, .state = reclaim.state, .lost_bytes = reclaim.lost_bytes};
  }
}

}  // namespace

Record Aged(Record record, Millis elapsed) {
  EachRunningClock(record, [&](Millis& clock) { clock += elapsed; });
  for (policy::Executor& executor : record.application.executors) {
    if (!executor.facts) continue;
    if (!executor.facts->task_time_left) {
      // None of their stage has ended, so they are most likely the same tasks still.
      executor.facts->task_time_spent += executor.facts->running_tasks * elapsed;
      continue;
    }
    std::optional<Millis>& left = executor.facts->task_time_left;
    // Once those tasks are long over, nothing is known of the ones that run now.
    left = *left + kClockTolerance < elapsed ? std::optional<Millis>()
                                             : std::max(*left - elapsed, Millis{0});
  }
  for (policy::Turn& turn : record.application.notice.turns) {
    if (turn.ended) turn.waited += elapsed;
  }
  if (auto& work = record.application.work; work && work->busy_for > Millis{0}) {
    work->busy_for += elapsed;
  }
  if (auto& preemption_request = record.application.preemption_request) {
    preemption_request->within = std::max(preemption_request->within - elapsed, Millis{0});
  }
  if (record.lasts) record.lasts = std::max(*record.lasts - elapsed, Millis{0});
  return record;
}

Difference Compare(Record before, Record after) {
  before.sequence = after.sequence;
  before.lasts = after.lasts;
  const bool on_time = Agree(TakeOutClocks(before), TakeOutClocks(after));
  if (on_time && DigestOf(before) == DigestOf(after)) return Difference::kNone;

  const int was_short = Shortfall(before.application);
  const int is_short = Shortfall(after.application);
  if (4 * std::abs(is_short - was_short) > std::abs(was_short) || (is_short < 0 && !on_time) ||
      TakesASlotBack(before.application, after.application)) {
    return Difference::kSubstance;
  }
  const bool same_cause = before.cause == after.cause;
  TakeOutDrift(before);
  TakeOutDrift(after);
  if (DigestOf(before) != DigestOf(after)) return Difference::kSubstance;
  return same_cause ? Difference::kDrift : Difference::kCause;
}

}  // namespace giveway::board
