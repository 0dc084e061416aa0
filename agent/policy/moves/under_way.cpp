#include "agent/policy/moves/under_way.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "agent/policy/moves/preemption.h"

namespace giveway::policy {
namespace {

// After this long, a drain no longer keeps its application's others from starting.
constexpr Millis kStuckDrain{60'000};
constexpr Millis kQuickDrain{15'000};

}  // namespace

const Draining& DrainsUnderWay::MarkOf(int executor) const {
  return *cluster_.executors[executor].source->draining;
}

bool DrainsUnderWay::CanRecall(int executor) const {
  const ExecutorState& state = cluster_.executors[executor];
  const ApplicationState& donor = cluster_.applications[state.application];
  // A notebook that is back while it is being parked would wait for that, and then for a start.
  const bool needed_again = MarkOf(executor).copying && donor.held == 0 && donor.wanted > 0;
  return (MarkOf(executor).recallable || needed_again) && state.counted && donor.movable &&
         !IsOwed(*donor.source, state.source->id);
}

DrainsUnderWay::DrainsUnderWay(Draft& draft) : draft_(draft), cluster_(draft.cluster) {
  for (int executor = 0; executor < std::ssize(cluster_.executors); ++executor) {
    if (cluster_.executors[executor].marked) {
      underway_.push_back({executor, cluster_.Find(MarkOf(executor).beneficiary)});
    }
  }
  const auto order = [&](const Underway& drain) {
    const ExecutorState& state = cluster_.executors[drain.executor];
    return std::tuple(drain.beneficiary, CanRecall(drain.executor),
                      !MarkOf(drain.executor).ready_for, state.node, state.application,
                      std::string_view(state.source->id));
  };
  std::sort(underway_.begin(), underway_.end(),
            [&](const Underway& a, const Underway& b) { return order(a) < order(b); });
  for (const Underway& drain : underway_) {
    const ExecutorState& state = cluster_.executors[drain.executor];
    cluster_.Release(drain.executor);
    draft_.TreeAt(state.node).AddLeaving(cluster_.LeafOf(state), state.size);
    ++draft_.moves.outcomes[state.application].leaving;
    if (MarkOf(drain.executor).elapsed < kStuckDrain) {
      ++cluster_.applications[state.application].drains;
    }
  }
}

void DrainsUnderWay::KeepPromises() {
  // Each drain's room is handed out only when its turn comes.
  for (const Underway& drain : underway_) {
    const ExecutorState& state = cluster_.executors[drain.executor];
    cluster_.nodes[state.node].free -= state.size;
  }
  std::map<std::pair<int, int>, std::vector<int>> gathered;  // by beneficiary and node
  for (const auto& [executor, beneficiary] : underway_) {
    const ExecutorState& state = cluster_.executors[executor];
    NodeState& node = cluster_.nodes[state.node];
    std::vector<int>& victims = gathered[{beneficiary, state.node}];
    victims.push_back(executor);
    if (beneficiary == kNone || !StillWanted(executor, beneficiary)) continue;
    Amount freed;
    for (const int victim : victims) freed += cluster_.executors[victim].size;
    const Shape& shape = cluster_.shapes[cluster_.applications[beneficiary].shape];
    const Amount size = shape.SizeIn(node.free + freed);
    if (!size.FitsIn(node.free + freed) || !shape.Allows(state.node) ||
        draft_.TreeAt(state.node).Limit(draft_.LeafAt(beneficiary, state.node), size) != kNone) {
      continue;
    }
    if (!size.FitsIn(node.free_now) && cluster_.HasRoom(node.free_now) &&
        MarkOf(executor).elapsed < 2 * kSlowDrain && !size.FitsIn(freed)) {
      draft_.moves.promised.push_back({beneficiary, state.node, node.free_now});
    }
    node.free += freed;
    const bool first = cluster_.applications[beneficiary].Planned() == 0;
    const bool now = draft_.Grant(beneficiary, state.node, size);
    if (!now) draft_.promises.push_back({beneficiary, state.node, size, victims, first});
    victims.clear();
  }
  for (const auto& [key, victims] : gathered) {
    const int beneficiary = key.first;
    if (beneficiary != kNone && std::ranges::any_of(victims, [&](int executor) {
          return MarkOf(executor).held && StillWanted(executor, beneficiary);
        })) {
      incomplete_[key] = victims;
      continue;
    }
    for (const int executor : victims) {
      cluster_.nodes[key.second].free += cluster_.executors[executor].size;
      Unpromise(executor);
    }
  }
}

void DrainsUnderWay::Unpromise(int executor) {
  const ExecutorState& state = cluster_.executors[executor];
  unpromised_.emplace(state.node, executor);
  draft_.rooms[cluster_.nodes[state.node].pool].Reopen(state.node);
  if (CanRecall(executor)) cluster_.applications[state.application].unclaimed.push_back(executor);
}

void DrainsUnderWay::Hasten() {
  for (const Promise& promise : std::exchange(draft_.promises, {})) {
    // An exchange makes a new promise in its place.
    if (ExchangeIfSlow(promise)) continue;
    draft_.promises.push_back(promise);
    if (!promise.first) continue;
    for (const int executor : promise.victims) {
      KillIfDue(executor, cluster_.applications[promise.beneficiary]);
    }
  }
}

void DrainsUnderWay::CompleteHeldMoves() {
  for (const auto& [key, victims] : incomplete_) {
    const auto [beneficiary, node] = key;
    for (const int executor : victims)
      cluster_.nodes[node].free += cluster_.executors[executor].size;
    if (Complete(beneficiary, node, victims)) continue;
    for (const int executor : victims) Unpromise(executor);
  }
}

bool DrainsUnderWay::Complete(int beneficiary, int node, const std::vector<int>& victims) {
  const ApplicationState& taker = cluster_.applications[beneficiary];
  if (taker.Planned() >= taker.wanted || (taker.held == 0 && taker.Planned() > taker.kept)) {
    return false;
  }
  const int pool = cluster_.nodes[node].pool;
  const Need need = draft_.NeedOf(beneficiary, pool);
  if (const std::optional<Move> move = draft_.searches[pool].Complete(need, node)) {
    draft_.Carry(*move, need, victims);
    return true;
  }
  // An executor that has just been put there can go as soon as it has started.
  const bool one_starts = std::ranges::any_of(cluster_.Residents(node), [&](int executor) {
    const ExecutorState& state = cluster_.executors[executor];
    return !state.leaving && state.data.facts == nullptr && state.application != beneficiary &&
           cluster_.applications[state.application].movable;
  });
  if (!one_starts || std::ranges::all_of(victims, [&](int executor) {
        return MarkOf(executor).ready_for >= kStuckDrain;
      })) {
    return false;
  }
  for (const int executor : victims) {
    cluster_.nodes[node].free -= cluster_.executors[executor].size;
    draft_.moves.holds.push_back(executor);
  }
  draft_.moves.outcomes[beneficiary].mid_move = true;
  return true;
}

void DrainsUnderWay::Adopt(Promise promise, Amount free) {
  for (auto drain = unpromised_.find(promise.node);
       drain != unpromised_.end() && !promise.size.FitsIn(free);
       drain = unpromised_.find(promise.node)) {
    const int executor = unpromised_.extract(drain).mapped();
    if (!cluster_.executors[executor].leaving) continue;
    if (promise.first) KillIfDue(executor, cluster_.applications[promise.beneficiary]);
    free += cluster_.executors[executor].size;
    promise.victims.push_back(executor);
  }
  if (!promise.victims.empty()) draft_.promises.push_back(std::move(promise));
}

bool DrainsUnderWay::StillWanted(int executor, int beneficiary) {
  const ExecutorState& state = cluster_.executors[executor];
  const ApplicationState& taker = cluster_.applications[beneficiary];
  const ApplicationState& donor = cluster_.applications[state.application];
  if (beneficiary == state.application || taker.passed_over ||
      taker.Planned() >= taker.lately_wanted ||
      taker.MembershipIn(cluster_.nodes[state.node].pool) == nullptr) {
    return false;
  }
  if (!CanRecall(executor) || taker.Planned() == 0 || donor.kept >= donor.wanted) return true;
  // The taker may have found room elsewhere since.
  ShareTree& tree = draft_.TreeAt(state.node);
  const int leaf = cluster_.LeafOf(state);
  const int takers_leaf = draft_.LeafAt(beneficiary, state.node);
  const Amount& gain = cluster_.shapes[taker.shape].size;
  constexpr auto kShare = &ShareTree::Branch::share;
  tree.Add(leaf, state.size);
  const Verdict verdict = tree.Judge(takers_leaf, gain, leaf, state.size);
  const bool donor_has_more = tree.Exceeds(kShare, leaf);
  tree.Remove(leaf, state.size);
  const bool same_user = donor.user == taker.user;
  const bool last = (same_user ? donor.kept : cluster_.users[donor.user].kept) == 0;
  if (verdict >= (last ? Verdict::kBorrowed : Verdict::kFair)) return true;
  // It began below the taker's floor. Up to the share it goes on, since demand never stands still.
  return verdict != Verdict::kProtected && !same_user && !tree.Exceeds(kShare, takers_leaf, gain) &&
         (donor_has_more || MarkOf(executor).held);
}

// With nothing to go by, it is as long again as the drain has taken.
Millis DrainsUnderWay::TimeLeft(int executor, std::optional<Millis> due_in) const {
  const ExecutorState& state = cluster_.executors[executor];
  const Millis elapsed = MarkOf(executor).elapsed;
  Millis left = draft_.rules.CostOf(executor).delay;
  if (!state.busy || !state.data.facts->task_time_left) left = std::max(left, elapsed);
  const auto& configured = cluster_.applications[state.application].Configured();
  if (!state.busy) return left;
  if (state.data.facts->rerun_tasks > 0) return left;
  if (configured.kill_after_grace) left = std::clamp(configured.grace - elapsed, Millis{0}, left);
  return std::min(left, due_in.value_or(left));
}

void DrainsUnderWay::KillIfDue(int executor, const ApplicationState& taker) {
  const ExecutorState& state = cluster_.executors[executor];
  const std::optional<Millis> due_in = DueIn(taker);
  if (!due_in || !state.leaving || !state.busy || state.data.facts->rerun_tasks > 0) return;
  const Millis grace = draft_.rules.GraceWithin(executor, *due_in);
  draft_.timer.SetWithin(grace);
  if (grace > Millis{0}) return;
  draft_.moves.kills.push_back(
      {cluster_.applications[state.application].source->id, state.source->id});
}

// A drain is exchanged once it has taken as long as its beneficiary had waited before it, so
// that wrong estimates make exchanges ever rarer instead of endless.
bool DrainsUnderWay::ExchangeIfSlow(const Promise& promise) {
  ApplicationState& taker = cluster_.applications[promise.beneficiary];
  Millis expected{0};
  Millis longest{0};
  int emptied_by = kNone;
  for (const int executor : promise.victims) {
    const Draining& mark = MarkOf(executor);
    const Millis patience = mark.emptied ? kStuckDrain : kSlowDrain;
    if (!CanRecall(executor) || mark.elapsed < std::max(patience, taker.unserved_for / 2))
      return false;
    longest = std::max(longest, mark.elapsed);
    if (mark.ready_for) continue;
    // Its peers have its data now, and run the tasks that it waits for.
    if (mark.emptied) emptied_by = cluster_.executors[executor].application;
    expected = std::max(expected, TimeLeft(executor, DueIn(taker)));
  }
  // Those that are held have stopped work for this move. It is left only for one that is far
  // quicker than it has been itself.
  if (promise.victims.size() > 1 && !cluster_.first_rules) {
    expected = std::min(expected, std::max(kSlowDrain, longest / 2));
  }
  if (expected == Millis{0}) return false;
  const int pool = cluster_.nodes[promise.node].pool;
  ShareTree& tree = cluster_.pools[pool].tree;
  const int leaf = draft_.LeafAt(promise.beneficiary, promise.node);
  if (tree.Limit(leaf, promise.size, ShareTree::Counting::kLeavingToo) != kNone) return false;

  cluster_.nodes[promise.node].free += promise.size;
  tree.Remove(leaf, promise.size);
  tree.AddComing(leaf, Amount{} - promise.size);
  --taker.granted_later;
  --cluster_.users[taker.user].granted;
  for (const int executor : promise.victims) cluster_.Restore(executor);
  Need need = draft_.NeedOf(promise.beneficiary, pool);
  need.faster_than = expected / 2;
  need.not_from = emptied_by;
  Obstacle ignored;
  const bool intact = Amount{}.FitsIn(cluster_.nodes[promise.node].free);
  const std::optional<Move> move = intact ? draft_.searches[pool].For(need, ignored) : std::nullopt;
  if (move) {
    for (const int executor : promise.victims) draft_.NoteRecall(executor).exchanged = true;
    draft_.Carry(*move, need);
    return true;
  }
  for (const int executor : promise.victims) cluster_.Release(executor);
  cluster_.nodes[promise.node].free -= promise.size;
  tree.Add(leaf, promise.size);
  tree.AddComing(leaf, promise.size);
  ++taker.granted_later;
  ++cluster_.users[taker.user].granted;
  return false;
}

bool DrainsUnderWay::TakeBack(int application, int pool) {
  std::vector<int>& drains = cluster_.applications[application].unclaimed;
  const auto found = std::find_if(drains.begin(), drains.end(), [&](int executor) {
    const ExecutorState& state = cluster_.executors[executor];
    const NodeState& node = cluster_.nodes[state.node];
    return node.pool == pool && state.size.FitsIn(node.free) &&
           draft_.TreeAt(state.node).Limit(cluster_.LeafOf(state), state.size) == kNone;
  });
  if (found == drains.end()) return false;
  cluster_.Restore(*found);
  draft_.NoteRecall(*found);
  drains.erase(found);
  return true;
}

void DrainsUnderWay::RecallTheUnneeded() {
  for (int index = 0; index < std::ssize(cluster_.applications); ++index) {
    // Drains for headroom have no beneficiary that could go away.
    std::erase_if(cluster_.applications[index].unclaimed,
                  [&](int executor) { return MarkOf(executor).beneficiary.empty(); });
    for (const Membership& membership : cluster_.applications[index].memberships) {
      while (TakeBack(index, membership.pool)) {
      }
    }
  }
}

void DrainsUnderWay::CountSlowPromises() {
  if (cluster_.first_rules) return;
  for (const Promise& promise : draft_.promises) {
    const bool slow = std::ranges::any_of(promise.victims, [&](int executor) {
      const ExecutorState& state = cluster_.executors[executor];
      const Millis elapsed = state.marked ? MarkOf(executor).elapsed : Millis{0};
      const Millis spare = kQuickDrain - elapsed - draft_.rules.CostOf(executor).delay;
      if (state.busy) draft_.timer.SetWithin(spare);
      return state.busy && spare <= Millis{0};
    });
    if (slow) ++draft_.moves.outcomes[promise.beneficiary].granted_slowly;
  }
}

}  // namespace giveway::policy
