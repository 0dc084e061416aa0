// How a driver's executors go: drained by the plugin, or killed by the manager.
#include <algorithm>
#include <string>

#include "agent/sim/model/driver.h"

namespace giveway::sim {
namespace {

constexpr std::int64_t kNetworkBytesPerMillisecond = 100'000;
constexpr std::int64_t kDiskBytesPerMillisecond = 200'000;
constexpr Millis kExitTime{100};
constexpr Millis kPinnedFor{60'000};

}  // namespace

std::optional<policy::Draining> Driver::MarkOf(const Executor& executor) const {
  if (!executor.departure) return std::nullopt;
  return policy::Draining{.beneficiary = executor.departure->order.beneficiary,
                          .elapsed = clock_.Now() - executor.departure->since,
                          .recallable = !executor.departure->moving,
                          .copying = executor.departure->moving};
}

void Driver::Drain(const policy::Drain& order) {
  Depart(order, false, order.kill_after_grace ? std::optional(order.grace) : std::nullopt);
}

void Driver::KillAfter(const policy::Drain& order, Millis warning) { Depart(order, true, warning); }

void Driver::Depart(const policy::Drain& order, bool blind, std::optional<Millis> deadline) {
  const int id = std::stoi(order.executor);
  const auto found = executors_.find(id);
  if (found == executors_.end() || found->second.departure) return;
  found->second.departure = {.order = order, .since = clock_.Now(), .blind = blind};
  listener_.Stirred();
  if (!blind && found->second.tasks.empty()) {
    MoveData(id);
  } else if (deadline) {
    clock_.After(*deadline, [this, id, since = clock_.Now()] {
      const auto late = executors_.find(id);
      if (late == executors_.end()) return;
      Executor& executor = late->second;
      if (!executor.departure || executor.departure->since != since || executor.departure->moving) {
        return;
      }
      KillTasks(executor);
      executor.departure->blind ? FinishDrain(id) : MoveData(id);
      Dispatch();
    });
  }
}

void Driver::Kill(const policy::Kill& kill) {
  const auto found = executors_.find(std::stoi(kill.executor));
  if (found == executors_.end()) return;
  Executor& executor = found->second;
  if (!executor.departure || executor.departure->moving ||
      std::ranges::any_of(executor.tasks, &Task::rerun)) {
    return;
  }
  KillTasks(executor);
  MoveData(found->first);
  Dispatch();
}

void Driver::Recall(const policy::Recall& recall) {
  const auto found = executors_.find(std::stoi(recall.executor));
  if (found == executors_.end() || !found->second.departure) return;
  found->second.departure.reset();
  Dispatch();
  listener_.Stirred();
}

std::vector<Storage*> Driver::Peers() {
  std::vector<Storage*> peers;
  for (auto& [id, executor] : executors_) {
    if (executor.ready_since && !executor.departure) peers.push_back(&executor.storage);
  }
  return peers;
}

Evacuation Driver::EvacuationOf(const Executor& executor) {
  const Storage& storage = executor.storage;
  const policy::Keeps& keeps = workload_.identity.keeps;
  if (storage.Empty()) return {};
  if (executor.departure->blind) {
    return {.lost_cache = storage.memory + (keeps.disk_blocks ? 0 : storage.disk),
            .lost_shuffle = storage.shuffle};
  }
  return PlanEvacuation(storage, Peers(),
                        {keeps, workload_.memory_only, executor.departure->order.migrate});
}

void Driver::MoveData(int id) {
  Executor& executor = executors_.at(id);
  executor.departure->moving = true;
  const Evacuation decision = EvacuationOf(executor);
  const Millis time{(decision.to_memory + decision.to_disk + decision.shuffle) /
                        kNetworkBytesPerMillisecond +
                    decision.parked / kDiskBytesPerMillisecond};
  clock_.After(time + kExitTime, [this, id, since = executor.departure->since] {
    const auto found = executors_.find(id);
    if (found == executors_.end()) return;
    const std::optional<Departure>& departure = found->second.departure;
    if (departure && departure->since == since) FinishDrain(id);
  });
}

void Driver::FinishDrain(int id) {
  Executor& executor = executors_.at(id);
  const Departure& departure = *executor.departure;
  const Evacuation evacuation = EvacuationOf(executor);
  if (evacuation.Loses() && !departure.order.may_lose && !departure.blind) {
    executor.departure.reset();
    executor.pinned_until = clock_.Now() + kPinnedFor;
    ++tally_.called_off;
    Dispatch();
    listener_.Stirred();
    return;
  }
  if (!executor.storage.Empty()) Evacuate(evacuation, Peers());
  tally_.moved_bytes += evacuation.to_memory + evacuation.to_disk + evacuation.shuffle;
  tally_.parked_bytes += evacuation.parked;
  bytes_lost_ += evacuation.lost_cache + evacuation.lost_shuffle;
  tally_.reclaims.push_back({departure.since, clock_.Now(), departure.order.reason});
  Remove(id);
}

void Driver::KillTasks(Executor& executor) {
  for (const Task& task : executor.tasks) {
    tally_.lost_work += executor.WorkDone(task);
    ++pending_reruns_;
    ++tally_.killed_tasks;
    --running_tasks_;
    if (!Steady()) ++(task.recomputes ? pending_recomputes_ : pending_tasks_);
  }
  executor.processor->AddTasks(-static_cast<int>(executor.tasks.size()));
  executor.tasks.clear();
}

void Driver::Remove(int id) {
  const auto gone = executors_.extract(id);
  gone.mapped().processor->AddTasks(-static_cast<int>(gone.mapped().tasks.size()));
  Review();
  listener_.ExecutorLeft(gone.mapped());
}

}  // namespace giveway::sim
