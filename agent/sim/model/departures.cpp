// How a driver's executors go: drained by the plugin, or killed by the manager.
#include <algorithm>
#include <string>

#include "agent/sim/model/driver.h"

namespace giveway::sim {
namespace {

constexpr std::int64_t kNetworkBytesPerMillisecond = 100'000;
constexpr std::int64_t kDiskBytesPerMillisecond = 200'000;
constexpr Millis kExitTime{100};

}  // namespace

bool Driver::IsHeld(int id) const { return std::ranges::count(holds_, std::to_string(id)) > 0; }

std::optional<policy::Draining> Driver::MarkOf(int id) const {
  const std::optional<Departure>& departure = executors_.at(id).departure;
  if (!departure) return std::nullopt;
  policy::Draining mark{.beneficiary = departure->order.beneficiary,
                        .elapsed = clock_.Now() - departure->since,
                        .recallable = !departure->moving || departure->ready_since,
                        .copying = departure->moving && !departure->ready_since,
                        .held = IsHeld(id)};
  if (departure->ready_since) mark.ready_for = clock_.Now() - *departure->ready_since;
  return mark;
}

void Driver::Drain(const policy::Drain& order) {
  Depart(order, false, order.kill_after_grace ? std::optional(order.grace) : std::nullopt);
}

void Driver::KillAfter(const policy::Drain& order, Millis warning) { Depart(order, true, warning); }

void Driver::Depart(const policy::Drain& order, bool blind, std::optional<Millis> deadline) {
  const int id = std::stoi(order.executor);
  const auto found = executors_.find(id);
  if (found == executors_.end() || found->second.departure) return;
  if (!blind && !found->second.ready_since) return;
  found->second.departure = {order, ++departures_, clock_.Now(), blind};
  tally_.last_drain = clock_.Now();
  if (!blind) ledger_.push_back({{.number = departures_, .order = order}, clock_.Now()});
  listener_.HasNews(*this);
  if (!blind && found->second.tasks.empty()) {
    MoveData(id);
  } else if (deadline) {
    clock_.After(*deadline, [this, id, number = departures_] {
      const auto late = executors_.find(id);
      if (late == executors_.end()) return;
      Executor& executor = late->second;
      if (!executor.departure || executor.departure->number != number ||
          executor.departure->moving) {
        return;
      }
      if (!executor.departure->blind && std::ranges::any_of(executor.tasks, &Task::rerun)) {
        return;
      }
      KillTasks(executor);
      executor.departure->blind ? FinishDrain(id) : MoveData(id);
      Dispatch();
    });
  }
}

void Driver::Kill(int id) {
  const auto found = executors_.find(id);
  if (found == executors_.end()) return;
  Executor& executor = found->second;
  if (!executor.departure || executor.departure->moving ||
      std::ranges::any_of(executor.tasks, &Task::rerun)) {
    return;
  }
  KillTasks(executor);
  MoveData(id);
  Dispatch();
}

void Driver::Recall(int id) {
  const auto found = executors_.find(id);
  if (found == executors_.end() || !found->second.departure) return;
  NoteInLedger(*found->second.departure, policy::ReclaimState::kRecalled);
  found->second.departure.reset();
  CheckIdlenessSoon();
  Dispatch();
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
  NoteInLedger(*executor.departure, policy::ReclaimState::kSaving);
  const Evacuation evacuation = EvacuationOf(executor);
  const Millis time{(evacuation.to_memory + evacuation.to_disk + evacuation.shuffle) /
                        kNetworkBytesPerMillisecond +
                    evacuation.parked / kDiskBytesPerMillisecond};
  clock_.After(time + kExitTime, [this, id, number = executor.departure->number] {
    const auto found = executors_.find(id);
    if (found == executors_.end()) return;
    std::optional<Departure>& departure = found->second.departure;
    if (!departure || departure->number != number) return;
    if (!IsHeld(id)) return FinishDrain(id);
    departure->ready_since = clock_.Now();
    listener_.HasNews(*this);
  });
}

void Driver::FinishDrain(int id) {
  Executor& executor = executors_.at(id);
  const Departure& departure = *executor.departure;
  const Evacuation evacuation = EvacuationOf(executor);
  if (evacuation.Loses() && !departure.order.may_lose && !departure.blind) {
    NoteInLedger(departure, policy::ReclaimState::kRefused);
    executor.departure.reset();
    executor.pinned_until = clock_.Now() + kAftermath;
    ++tally_.called_off;
    CheckIdlenessSoon();
    Dispatch();
    return;
  }
  if (!executor.storage.Empty()) Evacuate(evacuation, Peers());
  tally_.moved_bytes += evacuation.to_memory + evacuation.to_disk + evacuation.shuffle;
  tally_.parked_bytes += evacuation.parked;
  bytes_lost_ += evacuation.lost_cache + evacuation.lost_shuffle;
  tally_.lost_bytes += evacuation.lost_cache + evacuation.lost_shuffle;
  NoteInLedger(departure, policy::ReclaimState::kDone);
  tally_.reclaims.push_back({departure.since, clock_.Now(), departure.order.reason});
  Remove(id);
}

void Driver::KillTasks(Executor& executor) {
  for (const Task& task : executor.tasks) {
    tally_.lost_work += executor.WorkDone(task);
    ++pending_reruns_;
    ++tally_.killed_tasks;
    tally_.killed_again += task.rerun ? 1 : 0;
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
  listener_.HasNews(*this);
}

}  // namespace giveway::sim
