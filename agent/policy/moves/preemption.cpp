#include "agent/policy/moves/preemption.h"

#include <algorithm>

namespace giveway::policy {
namespace {

// Left for saving blocks and for exiting, after the tasks.
constexpr Millis kTimeToSave{5000};

}  // namespace

bool IsNamed(const Application& application, const std::string& executor) {
  if (!application.preemption_request) return false;
  const std::vector<std::string>& named = application.preemption_request->executors;
  return std::find(named.begin(), named.end(), executor) != named.end();
}

bool IsOwed(const Application& application, const std::string& executor) {
  return application.preemption_request &&
         (application.preemption_request->amount != Resources{} || IsNamed(application, executor));
}

std::vector<int> NamedForPreemption(const Cluster& cluster, int application) {
  const ApplicationState& donor = cluster.applications[application];
  std::vector<int> named;
  for (int index = donor.first_executor; index < donor.first_executor + donor.executors; ++index) {
    const ExecutorState& executor = cluster.executors[index];
    if (!executor.leaving && executor.counted && executor.data.facts != nullptr &&
        !executor.pinned && IsNamed(*donor.source, executor.source->id)) {
      named.push_back(index);
    }
  }
  std::sort(named.begin(), named.end(), [&](int a, int b) {
    return cluster.executors[a].source->id < cluster.executors[b].source->id;
  });
  return named;
}

int NextForPreemption(Cluster& cluster, const VictimRules& rules, int application) {
  const ApplicationState& donor = cluster.applications[application];
  const bool predicted =
      donor.source->preemption_request && donor.source->preemption_request->predicted;
  // A prediction may be wrong: it never takes a last executor, nor goes on giving in vain.
  if (predicted && (donor.kept <= 1 || donor.Refuses(kNone))) return kNone;
  Amount owed = donor.ordered_back;
  std::vector<int> candidates;
  Obstacle ignored;
  for (int index = donor.first_executor; index < donor.first_executor + donor.executors; ++index) {
    const ExecutorState& executor = cluster.executors[index];
    if (executor.leaving && !IsNamed(*donor.source, executor.source->id)) owed -= executor.size;
    if (rules.CanDrain(index, ignored)) candidates.push_back(index);
  }
  if (owed.FitsIn({}) || rules.AtDrainBound(donor)) return kNone;
  rules.SortCheapestFirst(candidates);
  for (const int executor : candidates) {
    const bool loses = cluster.Release(executor).lost_bytes > 0;
    cluster.Restore(executor);
    if (!loses) return executor;
  }
  return VictimRules::MayLose(donor) && !candidates.empty() ? candidates.front() : kNone;
}

std::vector<std::string> Overdue(const Application& application) {
  std::vector<std::string> overdue;
  const auto& preemption_request = application.preemption_request;
  if (!preemption_request || preemption_request->predicted ||
      preemption_request->within > kTimeToSave)
    return overdue;
  Resources owed = preemption_request->amount;
  // Those that wait for no task go by themselves, so they count first.
  for (const bool busy : {false, true}) {
    for (const Executor& executor : application.executors) {
      if (!executor.draining) continue;
      const bool runs_tasks = executor.facts && executor.facts->running_tasks > 0;
      if (busy != (runs_tasks || executor.draining->emptied)) continue;
      const bool named = IsNamed(application, executor.id);
      if (busy && (named || !owed.FitsIn({}))) overdue.push_back(executor.id);
      if (!named) owed -= executor.size;
    }
  }
  return overdue;
}

}  // namespace giveway::policy
