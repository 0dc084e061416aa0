#include "agent/policy/moves/leaving_nodes.h"

#include <algorithm>
#include <tuple>

#include "agent/policy/cordon.h"
#include "agent/policy/moves/preemption.h"

namespace giveway::policy {
namespace {

// Like Spark's own idle time-out, it keeps a notebook from filling the host again for every cell.
constexpr Millis kHoldWhileIdle{60'000};

// Its beneficiary then gets room elsewhere, as if the drain had never begun.
void RecallIfForRoom(ExecutorState& executor, Draft& draft) {
  const ApplicationState& owner = draft.cluster.applications[executor.application];
  const Draining& mark = *executor.source->draining;
  if (mark.beneficiary.empty() || !(mark.recallable || mark.copying) || !owner.movable ||
      IsOwed(*owner.source, executor.source->id)) {
    return;
  }
  draft.moves.recalls.push_back({owner.source->id, executor.source->id});
  executor.marked = false;
}

// The plugin keeps the executor at work until there is a peer, and alive until its data is safe.
void SaveData(ExecutorState& executor, Draft& draft) {
  ApplicationState& owner = draft.cluster.applications[executor.application];
  const Node& node = *draft.cluster.nodes[executor.node].source;
  if (!MovesAwayFrom(*owner.source, node, draft.settings) || !owner.movable || executor.pinned) {
    return;
  }
  if (!IsNamed(*owner.source, executor.source->id)) owner.ordered_back -= executor.size;
  if (executor.data.facts == nullptr) return;
  // No other drain may count on the room that this data needs.
  const Price price = owner.peers.Leave(executor.data, 0);
  if (executor.source->draining) return;
  // What has no place yet is not given up: it waits for one.
  draft.moves.drains.push_back({.application = owner.source->id,
                                .executor = executor.source->id,
                                .node = executor.source->node,
                                .reason = Reason::kPreemption,
                                .price = {.task_wait = price.task_wait,
                                          .task_wait_unknown = price.task_wait_unknown,
                                          .moved_bytes = price.moved_bytes + price.lost_bytes,
                                          .reloaded_bytes = price.reloaded_bytes},
                                .node_leaves = true,
                                .cordoned = node.cordoned});
}

// The manager knows nothing of a cordon, and often prefers the emptiest node.
bool WouldBeStartedAgain(const Executor& executor, const ApplicationState& owner,
                         const Node& node) {
  const Application& application = *owner.source;
  if (!executor.size.FitsIn(node.capacity) || !MayRunOn(application, node)) return false;
  return owner.asks_for > owner.held || application.idle_for.value_or(Millis{0}) < kHoldWhileIdle;
}

}  // namespace

void GiveUpLeavingNodes(Draft& draft) {
  Cluster& cluster = draft.cluster;
  std::vector<ExecutorState*> concerned;
  for (int node = 0; node < std::ssize(cluster.nodes); ++node) {
    if (!cluster.nodes[node].source->leaving) continue;
    for (const int executor : cluster.Residents(node)) {
      concerned.push_back(&cluster.executors[executor]);
    }
  }
  const auto order = [](const ExecutorState& executor) {
    return std::tie(executor.application, executor.source->id);
  };
  std::ranges::sort(concerned, {}, [&](const ExecutorState* executor) { return order(*executor); });
  std::ranges::sort(cluster.written_off, {}, order);
  for (ExecutorState& executor : cluster.written_off) {
    SaveData(executor, draft);
    concerned.push_back(&executor);
  }
  for (ExecutorState* executor : concerned) {
    if (executor->marked) RecallIfForRoom(*executor, draft);
  }
}

void HoldOnCordonedNodes(const Cluster& cluster, std::vector<Standing>& standings) {
  for (const ExecutorState& state : cluster.written_off) {
    const Executor& executor = *state.source;
    const ApplicationState& owner = cluster.applications[state.application];
    const Node& node = *cluster.nodes[state.node].source;
    // The plugin asks for no replacement during a drain that began for another reason.
    if (!node.cordoned || !owner.movable ||
        (executor.draining && !executor.draining->node_leaves) ||
        IsOwed(*owner.source, executor.id) || !WouldBeStartedAgain(executor, owner, node)) {
      continue;
    }
    std::vector<std::string>& holds = standings[state.application].holds;
    holds.insert(std::ranges::lower_bound(holds, executor.id), executor.id);
  }
}

Amount ExcessThatStays(const Cluster& cluster, int pool, int branch) {
  const ShareTree& tree = cluster.pools[pool].tree;
  Amount excess = tree.Excess(branch);
  // The root's limit is raised by what those nodes hold.
  if (excess == Amount{} || branch == ShareTree::kRoot) return excess;
  for (const int node : cluster.pools[pool].nodes) {
    if (!cluster.nodes[node].source->leaving) continue;
    for (const int resident : cluster.Residents(node)) {
      const ExecutorState& executor = cluster.executors[resident];
      if (!executor.leaving && tree.IsUnder(cluster.LeafOf(executor), branch)) {
        excess -= executor.size;
      }
    }
  }
  return Most(excess, {});
}

}  // namespace giveway::policy
