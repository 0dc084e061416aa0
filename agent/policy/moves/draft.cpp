#include "agent/policy/moves/draft.h"

#include "agent/policy/moves/preemption.h"

namespace giveway::policy {

bool PromisedRoom::CouldBeSpoiltBy(const ApplicationState& other, const Cluster& cluster) const {
  const ApplicationState& taker = cluster.applications[beneficiary];
  const Shape& shape = cluster.shapes[other.shape];
  // A first executor is not held up for longer than a handover takes.
  const bool concerned = handover ? other.shape != taker.shape : other.kept > 0 && &other != &taker;
  return concerned && shape.size.FitsIn(free) && shape.Allows(node);
}

ShareTree& Draft::TreeAt(int node) { return cluster.pools[cluster.nodes[node].pool].tree; }

int Draft::LeafAt(int application, int node) const {
  return cluster.applications[application].MembershipIn(cluster.nodes[node].pool)->leaf;
}

Amount Draft::SizeAgainstLimits(const ApplicationState& taker, const Amount& size) const {
  return taker.Planned() == 0 ? cluster.shapes[taker.shape].size : size;
}

bool Draft::Grant(int application, int node, const Amount& size) {
  ApplicationState& taker = cluster.applications[application];
  Outcome& outcome = moves.outcomes[application];
  NodeState& host = cluster.nodes[node];
  ShareTree& tree = TreeAt(node);
  const int leaf = LeafAt(application, node);
  // Every grant is within the limits once the drains have ended.
  const bool over_limit =
      tree.AnyLeaving() &&
      tree.Limit(leaf, SizeAgainstLimits(taker, size), ShareTree::Counting::kLeavingToo) != kNone;
  const bool now = size.FitsIn(host.free_now) && !over_limit;
  if (now) {
    ++taker.granted_now;
    host.free_now -= size;
  } else {
    ++taker.granted_later;
    tree.AddComing(leaf, size);
    outcome.lacks_room = true;
    // Only room that is free already could be taken too early.
    if (over_limit && rooms[host.pool].HasRoomNow(taker.shape)) ++outcome.granted_over_limit;
  }
  ++cluster.users[taker.user].granted;
  host.free -= size;
  host.free_now = Least(host.free_now, host.free);
  tree.Add(leaf, size);
  return now;
}

void Draft::Carry(const Move& move, const Need& need, std::vector<int> begun) {
  for (const Victim& victim : move.victims) {
    Drain& drain = StartDrain(victim, need.application);
    if (need.due_in) drain.kill_in = rules.GraceWithin(victim.executor, *need.due_in);
    if (cluster.executors[victim.executor].node == move.node) begun.push_back(victim.executor);
  }
  const Amount size = cluster.shapes[need.shape].SizeIn(cluster.nodes[move.node].free);
  if (need.owed) {
    Pool& pool = cluster.pools[cluster.nodes[move.node].pool];
    pool.slack -= pool.tree.Part(size);
  }
  Grant(need.application, move.node, size);
  promises.push_back({need.application, move.node, size, std::move(begun), need.first});
}

Drain& Draft::StartDrain(const Victim& victim, int beneficiary) {
  const ExecutorState& state = cluster.executors[victim.executor];
  ApplicationState& donor = cluster.applications[state.application];
  const Price price = cluster.Release(victim.executor);
  ++donor.drains;
  ++moves.outcomes[state.application].leaving;
  TreeAt(state.node).AddLeaving(cluster.LeafOf(state), state.size);
  TreeAt(state.node).SinkByWealth(cluster.LeafOf(state));
  rooms[cluster.nodes[state.node].pool].Reopen(state.node);
  moves.drains.push_back(
      {.application = donor.source->id,
       .executor = state.source->id,
       .node = state.source->node,
       .beneficiary = beneficiary == kNone ? "" : cluster.applications[beneficiary].source->id,
       .reason = victim.reason,
       .price = price,
       .migrate = donor.peers.Migrates(state.data),
       .may_lose = (price.lost_bytes > 0 && VictimRules::MayLose(donor)) ||
                   IsNamed(*donor.source, state.source->id),
       .grace = donor.Configured().grace,
       // Turns repeat, so they would kill again and again.
       .kill_after_grace = donor.Configured().kill_after_grace && victim.reason != Reason::kTurn});
  return moves.drains.back();
}

Recall& Draft::NoteRecall(int executor) {
  const ExecutorState& state = cluster.executors[executor];
  TreeAt(state.node).AddLeaving(cluster.LeafOf(state), Amount{} - state.size);
  --moves.outcomes[state.application].leaving;
  return moves.recalls.emplace_back(
      Recall{cluster.applications[state.application].source->id, state.source->id});
}

}  // namespace giveway::policy
