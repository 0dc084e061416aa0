#include "agent/policy/moves/controls.h"

#include <algorithm>

#include "agent/policy/moves/preemption.h"

namespace giveway::policy {

const Control* FindPause(const std::vector<Control>& controls) {
  const auto found = std::ranges::find(controls, Control::Kind::kPause, &Control::kind);
  return found == controls.end() ? nullptr : &*found;
}

std::vector<Recall> RecallsForPause(const Snapshot& snapshot) {
  std::vector<Recall> recalls;
  for (const Application& application : snapshot.applications) {
    for (const Executor& executor : application.executors) {
      if (!executor.draining) continue;
      recalls.push_back({application.id, executor.id, false, "sharing was paused"});
    }
  }
  return recalls;
}

void RecallTheProtected(Draft& draft) {
  Cluster& cluster = draft.cluster;
  for (const ApplicationState& owner : cluster.applications) {
    if (owner.protection == nullptr || !owner.movable) continue;
    std::vector<ExecutorState*> draining;
    for (int i = 0; i < owner.executors; ++i) {
      ExecutorState& executor = cluster.executors[owner.first_executor + i];
      if (!executor.marked || !executor.counted || executor.data.node_leaves) continue;
      const Draining& mark = *executor.source->draining;
      if ((mark.recallable || mark.copying) && !IsOwed(*owner.source, executor.source->id)) {
        draining.push_back(&executor);
      }
    }
    std::ranges::sort(draining, {}, [](const auto* executor) { return executor->source->id; });
    draining.resize(std::clamp<std::ptrdiff_t>(owner.protection->executors - owner.held, 0,
                                               std::ssize(draining)));
    for (ExecutorState* executor : draining) {
      draft.moves.recalls.push_back(
          {owner.source->id, executor->source->id, false, "its application was protected"});
      executor->marked = false;
    }
  }
}

}  // namespace giveway::policy
