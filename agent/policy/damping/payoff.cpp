#include "agent/policy/damping/payoff.h"

#include <algorithm>

namespace giveway::policy {
namespace {

using Seconds = std::chrono::duration<double>;

// Until a task has ended, or has run for longer.
constexpr Seconds kShortestGuess{1};
// Of a start's time: what one more executor must save, if it works for less than that.
constexpr double kLeastSaving = 0.25;
// A job of many short stages never has much pending. Work that has gone on for this many starts is
// expected to go on.
constexpr int kStartsToLast = 4;

}  // namespace

std::optional<Millis> PaysWithin(const Cluster& cluster, const ApplicationState& taker) {
  if (taker.work == nullptr || cluster.first_rules) return std::nullopt;
  // A driver may wait for its minimum before it has any task.
  if (taker.Planned() < taker.source->min_executors) return std::nullopt;
  const Work& work = *taker.work;
  double slots = 0;
  double running = 0;
  Seconds spent{0};
  for (const ExecutorState& executor : cluster.ExecutorsOf(taker)) {
    if (!executor.counted || executor.leaving) continue;
    const ExecutorFacts* facts = executor.data.facts;
    slots += facts == nullptr ? work.executor_slots : facts->slots + facts->borrowed_slots;
    if (facts == nullptr) continue;
    running += facts->running_tasks;
    spent += facts->task_time_spent;
  }
  const double coming = (taker.Planned() - taker.kept + 1.0) * work.executor_slots;
  const Seconds task = work.task_time ? Seconds(*work.task_time)
                                      : std::max(spent / std::max(running, 1.0), kShortestGuess);
  const Seconds backlog = (work.pending_tasks + running / 2) * task;
  const Seconds start = cluster.start_time;
  const double present = std::max(slots, 1.0);
  const Seconds left = backlog - present * start;  // once the new executor is up
  const Seconds its_work = left / (present + coming);
  const Seconds saved = left / (present + coming - work.executor_slots) - its_work;
  const bool worth_a_start = its_work >= start || saved >= start * kLeastSaving;
  const Seconds by_backlog = worth_a_start ? left / present : -kShortestGuess;
  const Seconds by_past = work.busy_for - kStartsToLast * start;
  constexpr Seconds kNoLimit = std::chrono::years(100);
  return std::chrono::floor<Millis>(std::min(std::max(by_backlog, by_past), kNoLimit));
}

Millis SpareAfter(const Cluster& cluster, const ApplicationState& donor) {
  const Millis timeout = donor.Configured().idle_timeout;
  if (donor.work == nullptr || cluster.first_rules || !donor.source->idle_for) return timeout;
  const Millis pause = donor.work->pause;
  const bool too_short = pause > timeout && pause - timeout < 2 * cluster.start_time;
  return too_short ? pause + cluster.start_time : timeout;
}

}  // namespace giveway::policy
