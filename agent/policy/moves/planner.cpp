#include "agent/policy/moves/planner.h"

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>

#include "agent/policy/damping/payoff.h"
#include "agent/policy/moves/preemption.h"
#include "agent/policy/moves/queue.h"
#include "agent/policy/moves/room.h"
#include "agent/policy/moves/victim_rules.h"
#include "agent/policy/moves/victims.h"

namespace giveway::policy {
namespace {

// Bounds the cost of one decision. The next one goes on from there.
constexpr std::size_t kMostDrainsPerDecision = 256;
// After this long, a drain that still waits for tasks may be exchanged for a quicker one.
constexpr Millis kSlowDrain{5000};
// After this long, a drain no longer keeps its application's others from starting.
constexpr Millis kStuckDrain{60'000};

class Planner {
 public:
  Planner(const Settings& settings, bool single_look, Cluster& cluster, Alarm& alarm)
      : settings_(settings),
        paced_(!single_look),
        cluster_(cluster),
        alarm_(alarm),
        rules_(cluster, settings, paced_, alarm) {
    moves_.outcomes.resize(cluster.applications.size());
  }

  Moves Run() && {
    const std::vector<Underway> underway = CountDrainsAsGone();
    for (int pool = 0; pool < std::ssize(cluster_.pools); ++pool) {
      rooms_.emplace_back(cluster_, pool);
    }
    const std::vector<Promise> promises = KeepPromises(underway);
    for (int pool = 0; pool < std::ssize(cluster_.pools); ++pool) {
      cluster_.pools[pool].tree.SortByWealth();
      searches_.emplace_back(cluster_, pool, rooms_[pool], rules_);
    }
    for (const Promise& promise : promises) {
      ExchangeIfSlow(promise);
      if (!promise.first) continue;
      for (const int executor : promise.victims) {
        KillIfDue(executor, cluster_.applications[promise.beneficiary]);
      }
    }
    const std::vector<int> ordered = HeedPreemptionRequests();
    for (int pool = 0; pool < std::ssize(cluster_.pools); ++pool) {
      EnforceLimits(pool);
      Serve(pool);
    }
    // What they gave for others' fair shares counts, so only the rest is without a beneficiary.
    for (const int index : ordered) {
      for (int executor = 0; (executor = NextForPreemption(cluster_, rules_, index)) != kNone;) {
        StartDrain({executor, Reason::kPreemption}, kNone);
      }
    }
    ServePassedOver();
    RecallTheUnneeded();
    for (int pool = 0; pool < std::ssize(cluster_.pools); ++pool) KeepHeadroom(pool);
    return std::move(moves_);
  }

 private:
  struct Underway {
    int executor;
    int beneficiary;
  };
  // Room on one node that drains under way make for one executor.
  struct Promise {
    int beneficiary;
    int node;
    Amount size;
    std::vector<int> victims;
    bool first;  // of the beneficiary's executors
  };

  [[nodiscard]] const Draining& MarkOf(int executor) const {
    return *cluster_.executors[executor].source->draining;
  }
  [[nodiscard]] ShareTree& TreeAt(int node) {
    return cluster_.pools[cluster_.nodes[node].pool].tree;
  }
  [[nodiscard]] int LeafAt(int application, int node) const {
    return cluster_.applications[application].MembershipIn(cluster_.nodes[node].pool)->leaf;
  }
  [[nodiscard]] bool CanRecall(int executor) const {
    const ExecutorState& state = cluster_.executors[executor];
    const ApplicationState& donor = cluster_.applications[state.application];
    // A notebook that is back while it is being parked would wait for that, and then for a start.
    const bool needed_again = MarkOf(executor).copying && donor.held == 0 && donor.wanted > 0;
    return (MarkOf(executor).recallable || needed_again) && state.counted && donor.movable &&
           !IsOwed(*donor.source, state.source->id);
  }

  // In the order in which they are honoured: those that cannot be called off come first.
  std::vector<Underway> CountDrainsAsGone() {
    std::vector<Underway> underway;
    for (int executor = 0; executor < std::ssize(cluster_.executors); ++executor) {
      if (cluster_.executors[executor].marked) {
        underway.push_back({executor, cluster_.Find(MarkOf(executor).beneficiary)});
      }
    }
    const auto order = [&](const Underway& drain) {
      const ExecutorState& state = cluster_.executors[drain.executor];
      return std::tuple(drain.beneficiary, CanRecall(drain.executor), state.node, state.application,
                        std::string_view(state.source->id));
    };
    std::sort(underway.begin(), underway.end(),
              [&](const Underway& a, const Underway& b) { return order(a) < order(b); });
    for (const Underway& drain : underway) {
      const ExecutorState& state = cluster_.executors[drain.executor];
      cluster_.Release(drain.executor);
      TreeAt(state.node).AddLeaving(cluster_.LeafOf(state), state.size);
      ++moves_.outcomes[state.application].leaving;
      if (MarkOf(drain.executor).elapsed < kStuckDrain) {
        ++cluster_.applications[state.application].drains;
      }
    }
    return underway;
  }

  // The room that a drain frees is its beneficiary's, so planning again adds no drain for it.
  std::vector<Promise> KeepPromises(const std::vector<Underway>& underway) {
    // Each drain's room is handed out only when its turn comes.
    for (const Underway& drain : underway) {
      const ExecutorState& state = cluster_.executors[drain.executor];
      cluster_.nodes[state.node].free -= state.size;
    }
    std::vector<Promise> promises;
    std::map<std::pair<int, int>, std::vector<int>> gathered;  // by beneficiary and node
    for (const auto& [executor, beneficiary] : underway) {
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
          TreeAt(state.node).Limit(LeafAt(beneficiary, state.node), size) != kNone) {
        continue;
      }
      if (!size.FitsIn(node.free_now) && cluster_.HasRoom(node.free_now) &&
          MarkOf(executor).elapsed < 2 * kSlowDrain && !size.FitsIn(freed)) {
        moves_.half_made.push_back({beneficiary, state.node, node.free_now});
      }
      node.free += freed;
      const bool first = cluster_.applications[beneficiary].Planned() == 0;
      const bool now = Grant(beneficiary, state.node, size);
      if (!now) promises.push_back({beneficiary, state.node, size, victims, first});
      victims.clear();
    }
    for (const auto& [key, victims] : gathered) {
      for (const int executor : victims) {
        const ExecutorState& state = cluster_.executors[executor];
        cluster_.nodes[state.node].free += state.size;
        unpromised_.emplace(state.node, executor);
        if (CanRecall(executor))
          cluster_.applications[state.application].unclaimed.push_back(executor);
      }
    }
    return promises;
  }

  bool StillWanted(int executor, int beneficiary) {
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
    ShareTree& tree = TreeAt(state.node);
    const int leaf = cluster_.LeafOf(state);
    tree.Add(leaf, state.size);
    const Verdict verdict = tree.Judge(LeafAt(beneficiary, state.node),
                                       cluster_.shapes[taker.shape].size, leaf, state.size);
    tree.Remove(leaf, state.size);
    return verdict >= (donor.kept == 0 ? Verdict::kBorrowed : Verdict::kFair);
  }

  // Of a drain under way. With nothing to go by, it is as long again as it has taken.
  [[nodiscard]] Millis TimeLeft(int executor, std::optional<Millis> due_in) const {
    const ExecutorState& state = cluster_.executors[executor];
    const Millis elapsed = MarkOf(executor).elapsed;
    Millis left = rules_.CostOf(executor).delay;
    if (!state.busy || !state.data.facts->task_time_left) left = std::max(left, elapsed);
    const auto& treatment = cluster_.applications[state.application].Treatment();
    if (!state.busy) return left;
    if (treatment.kill_after_grace) left = std::clamp(treatment.grace - elapsed, Millis{0}, left);
    return due_in && state.data.facts->rerun_tasks == 0 ? std::min(left, *due_in) : left;
  }

  // For a drain under way whose room is to be the taker's first executor.
  void KillIfDue(int executor, const ApplicationState& taker) {
    const ExecutorState& state = cluster_.executors[executor];
    const std::optional<Millis> due_in = DueIn(taker);
    if (!due_in || !state.leaving || !state.busy || state.data.facts->rerun_tasks > 0) return;
    const Millis grace = rules_.GraceWithin(executor, *due_in);
    alarm_.SetWithin(grace);
    if (grace > Millis{0}) return;
    moves_.kills.push_back({cluster_.applications[state.application].source->id, state.source->id});
  }

  // The time that its bound leaves for a first executor, if it has a bound and no executor.
  [[nodiscard]] static std::optional<Millis> DueIn(const ApplicationState& taker) {
    const Millis bound = taker.Treatment().first_executor_within;
    if (bound == Millis{0} || taker.kept > 0 || taker.source->other_plan) return std::nullopt;
    return std::max(bound - taker.unserved_for, Millis{0});
  }

  // A drain is exchanged once it has taken as long as its beneficiary had waited before it, so
  // that wrong estimates make exchanges ever rarer instead of endless.
  void ExchangeIfSlow(const Promise& promise) {
    ApplicationState& taker = cluster_.applications[promise.beneficiary];
    Millis expected{0};
    int emptied_by = kNone;
    for (const int executor : promise.victims) {
      const Draining& mark = MarkOf(executor);
      const Millis patience = mark.emptied ? kStuckDrain : kSlowDrain;
      if (!CanRecall(executor) || mark.elapsed < std::max(patience, taker.unserved_for / 2)) return;
      // Its peers have its data now, and run the tasks that it waits for.
      if (mark.emptied) emptied_by = cluster_.executors[executor].application;
      expected = std::max(expected, TimeLeft(executor, DueIn(taker)));
    }
    const int pool = cluster_.nodes[promise.node].pool;
    ShareTree& tree = cluster_.pools[pool].tree;
    const int leaf = LeafAt(promise.beneficiary, promise.node);
    if (tree.Limit(leaf, promise.size, ShareTree::Counting::kLeavingToo) != kNone) return;

    cluster_.nodes[promise.node].free += promise.size;
    tree.Remove(leaf, promise.size);
    --taker.granted_later;
    for (const int executor : promise.victims) cluster_.Restore(executor);
    Need need = NeedOf(promise.beneficiary, leaf);
    need.faster_than = expected / 2;
    need.not_from = emptied_by;
    Obstacle unheard;
    const bool intact = Amount{}.FitsIn(cluster_.nodes[promise.node].free);
    const std::optional<Move> move = intact ? searches_[pool].For(need, unheard) : std::nullopt;
    if (move) {
      for (const int executor : promise.victims) NoteRecall(executor).exchanged = true;
      Carry(*move, need);
      return;
    }
    for (const int executor : promise.victims) cluster_.Release(executor);
    cluster_.nodes[promise.node].free -= promise.size;
    tree.Add(leaf, promise.size);
    ++taker.granted_later;
  }

  // Drains the executors that the manager names. Returns the applications that have an ultimatum,
  // none of which may grow.
  std::vector<int> HeedPreemptionRequests() {
    std::vector<int> ordered;
    for (int index = 0; index < std::ssize(cluster_.applications); ++index) {
      ApplicationState& donor = cluster_.applications[index];
      if (!donor.movable || !donor.source->preemption_request) continue;
      ordered.push_back(index);
      for (const int executor : NamedForPreemption(cluster_, index))
        StartDrain({executor, Reason::kPreemption}, kNone);
      donor.wanted = std::min(donor.wanted, donor.kept);
      donor.lately_wanted = std::min(donor.lately_wanted, donor.kept);
      moves_.outcomes[index].limited = true;
      moves_.outcomes[index].obstacle.Raise({Obstacle::Kind::kPreemptionRequest});
    }
    return ordered;
  }

  void EnforceLimits(int pool) {
    const ShareTree& tree = cluster_.pools[pool].tree;
    if (!tree.HasLimits()) return;
    for (int branch = tree.Size() - 1; branch >= ShareTree::kRoot; --branch) {
      while (!OutOfDrains()) {
        const std::optional<Victim> victim = searches_[pool].OverLimit(branch);
        if (!victim) break;
        StartDrain(*victim, kNone);
      }
    }
  }

  void Serve(int pool) {
    newcomer_is_next_ = false;
    std::vector<int> leaves;
    for (const int index : cluster_.pools[pool].applications) {
      const ApplicationState& application = cluster_.applications[index];
      const Membership& membership = *application.MembershipIn(pool);
      if (membership.can_run && !application.passed_over &&
          application.Planned() < application.lately_wanted) {
        leaves.push_back(membership.leaf);
      }
    }
    for (NeedQueue queue(cluster_, pool, leaves); !queue.Empty();) {
      const int leaf = queue.Neediest();
      const int index = cluster_.pools[pool].tree[leaf].application;
      const ApplicationState& application = cluster_.applications[index];
      const bool served =
          TakeBack(index, pool) || TakeFreeRoom(index, pool) || MakeRoom(index, pool);
      if (served && application.Planned() < application.lately_wanted) {
        queue.Requeue();
      } else {
        queue.Drop();
      }
    }
  }

  // They may still have what nobody else wants.
  void ServePassedOver() {
    for (int index = 0; index < std::ssize(cluster_.applications); ++index) {
      const ApplicationState& application = cluster_.applications[index];
      if (!application.passed_over) continue;
      moves_.outcomes[index].obstacle = {Obstacle::Kind::kPassedOver};
      for (const Membership& membership : application.memberships) {
        while (application.Planned() < application.wanted && TakeFreeRoom(index, membership.pool)) {
        }
      }
    }
  }

  // Calls off one of its own drains whose room nobody needier has taken.
  bool TakeBack(int application, int pool) {
    std::vector<int>& drains = cluster_.applications[application].unclaimed;
    const auto found = std::find_if(drains.begin(), drains.end(), [&](int executor) {
      const ExecutorState& state = cluster_.executors[executor];
      const NodeState& node = cluster_.nodes[state.node];
      return node.pool == pool && state.size.FitsIn(node.free) &&
             TreeAt(state.node).Limit(cluster_.LeafOf(state), state.size) == kNone;
    });
    if (found == drains.end()) return false;
    cluster_.Restore(*found);
    NoteRecall(*found);
    drains.erase(found);
    return true;
  }

  void RecallTheUnneeded() {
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

  Recall& NoteRecall(int executor) {
    const ExecutorState& state = cluster_.executors[executor];
    TreeAt(state.node).AddLeaving(cluster_.LeafOf(state), Amount{} - state.size);
    --moves_.outcomes[state.application].leaving;
    return moves_.recalls.emplace_back(
        Recall{cluster_.applications[state.application].source->id, state.source->id});
  }

  // A first executor that takes every free core may pass a limit, or it might never start.
  [[nodiscard]] Amount SizeAgainstLimits(const ApplicationState& taker, const Amount& size) const {
    return taker.Planned() == 0 ? cluster_.shapes[taker.shape].size : size;
  }

  // A node with room for it within its limits, or kNone.
  int FreeRoom(int application, int pool) {
    const ApplicationState& state = cluster_.applications[application];
    const Shape& shape = cluster_.shapes[state.shape];
    int node = rooms_[pool].Find(state.shape);
    const ShareTree& tree = cluster_.pools[pool].tree;
    if (!tree.HasLimits()) return node;
    if (node != kNone && shape.takes_all_cores) node = rooms_[pool].Emptiest(state.shape);
    const Amount size = node == kNone ? shape.size : shape.SizeIn(cluster_.nodes[node].free);
    const int limit = tree.Limit(state.MembershipIn(pool)->leaf, SizeAgainstLimits(state, size));
    if (limit == kNone) return node;
    Outcome& outcome = moves_.outcomes[application];
    outcome.limited = true;
    if (node != kNone || limit != ShareTree::kRoot) {
      outcome.obstacle.Raise({.kind = Obstacle::Kind::kLimit, .detail = tree[limit].name});
    }
    return kNone;
  }

  bool TakeFreeRoom(int application, int pool) {
    const int node = FreeRoom(application, pool);
    if (node == kNone) return false;
    const ApplicationState& taker = cluster_.applications[application];
    const Amount size = cluster_.shapes[taker.shape].SizeIn(cluster_.nodes[node].free);
    const bool first = taker.Planned() == 0;
    Amount room = cluster_.nodes[node].free_now;
    if (Grant(application, node, size) || !first) return true;
    // It waits for drains that were begun for somebody else.
    for (auto drain = unpromised_.find(node); drain != unpromised_.end() && !size.FitsIn(room);
         drain = unpromised_.find(node)) {
      KillIfDue(drain->second, taker);
      room += cluster_.executors[drain->second].size;
      unpromised_.erase(drain);
    }
    return true;
  }

  // True if the room is free already.
  bool Grant(int application, int node, const Amount& size) {
    ApplicationState& taker = cluster_.applications[application];
    Outcome& outcome = moves_.outcomes[application];
    NodeState& host = cluster_.nodes[node];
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
      outcome.lacks_room = true;
      // Only room that is free already could be taken too early.
      if (over_limit && rooms_[host.pool].HasRoomNow(taker.shape)) ++outcome.granted_over_limit;
    }
    host.free -= size;
    host.free_now = Least(host.free_now, host.free);
    tree.Add(leaf, size);
    return now;
  }

  [[nodiscard]] Need NeedOf(int application, int leaf) const {
    const ApplicationState& taker = cluster_.applications[application];
    const bool first = taker.Planned() == 0;
    return {.application = application,
            .leaf = leaf,
            .shape = taker.shape,
            .first = first,
            .turn = first && taker.turns_waited > 0 && !taker.source->other_plan,
            .new_demand = !first && taker.short_for < settings_.demand_delay,
            .other_plan = taker.source->other_plan,
            .pays_within = first ? std::nullopt : PaysWithin(cluster_, taker),
            .due_in = first ? DueIn(taker) : std::nullopt};
  }

  bool MakeRoom(int application, int pool) {
    using enum Obstacle::Kind;
    const ApplicationState& taker = cluster_.applications[application];
    Outcome& outcome = moves_.outcomes[application];
    const ShareTree& tree = cluster_.pools[pool].tree;
    const int leaf = taker.MembershipIn(pool)->leaf;
    const Amount& size = cluster_.shapes[taker.shape].size;
    const int limit = tree.Limit(leaf, size);
    outcome.lacks_room |= limit == kNone || limit == ShareTree::kRoot;
    outcome.obstacle.Raise({tree.BorrowsAt(leaf, size) == kNone ? kHasItsShare : kBorrowOnly});
    if (taker.source->other_plan) outcome.obstacle.Raise({kOtherPlan});
    if (taker.Planned() >= taker.wanted) return false;
    for (const Membership& membership : taker.memberships) {
      if (membership.pool > pool && FreeRoom(application, membership.pool) != kNone) return false;
    }
    if (OutOfDrains() || (newcomer_is_next_ && taker.Planned() > 0)) {
      outcome.obstacle.Raise({kDrainBound});
      return false;
    }

    const Need need = NeedOf(application, leaf);
    if (need.new_demand) alarm_.SetWithin(settings_.demand_delay - taker.short_for);
    const std::optional<Move> move = searches_[pool].For(need, outcome.obstacle);
    if (!move) return false;
    // Until it has shown that it can use room, one release is all that may be in vain.
    if (paced_ && (taker.held == 0 || taker.in_doubt) && taker.Planned() > taker.kept) {
      outcome.obstacle.Raise({kOneAtATime});
      newcomer_is_next_ |= !taker.in_doubt && taker.unserved_for < kSlowDrain;
      return false;
    }
    Carry(*move, need);
    return true;
  }

  void KeepHeadroom(int index) {
    const Pool& pool = cluster_.pools[index];
    if (pool.headroom_shape == kNone ||
        std::any_of(pool.applications.begin(), pool.applications.end(),
                    [&](int application) { return moves_.outcomes[application].lacks_room; })) {
      return;
    }
    for (int kept = 0; kept < pool.group->headroom.executors && !OutOfDrains(); ++kept) {
      int node = rooms_[index].Find(pool.headroom_shape);
      if (node == kNone) {
        Obstacle unheard;
        const auto move = searches_[index].For({.shape = pool.headroom_shape}, unheard);
        if (!move) return;
        for (const Victim& victim : move->victims) StartDrain(victim, kNone);
        node = move->node;
      }
      cluster_.nodes[node].free -= cluster_.shapes[pool.headroom_shape].size;
    }
  }

  [[nodiscard]] bool OutOfDrains() const {
    return paced_ && moves_.drains.size() >= kMostDrainsPerDecision;
  }

  void Carry(const Move& move, const Need& need) {
    for (const Victim& victim : move.victims) {
      Drain& drain = StartDrain(victim, need.application);
      if (need.due_in) drain.kill_in = rules_.GraceWithin(victim.executor, *need.due_in);
    }
    Grant(need.application, move.node,
          cluster_.shapes[need.shape].SizeIn(cluster_.nodes[move.node].free));
  }

  Drain& StartDrain(const Victim& victim, int beneficiary) {
    const ExecutorState& state = cluster_.executors[victim.executor];
    ApplicationState& donor = cluster_.applications[state.application];
    const Price price = cluster_.Release(victim.executor);
    ++donor.drains;
    ++moves_.outcomes[state.application].leaving;
    TreeAt(state.node).AddLeaving(cluster_.LeafOf(state), state.size);
    TreeAt(state.node).SinkByWealth(cluster_.LeafOf(state));
    rooms_[cluster_.nodes[state.node].pool].Reopen(state.node);
    moves_.drains.push_back(
        {.application = donor.source->id,
         .executor = state.source->id,
         .node = state.source->node,
         .beneficiary = beneficiary == kNone ? "" : cluster_.applications[beneficiary].source->id,
         .reason = victim.reason,
         .price = price,
         .migrate = donor.peers.Migrates(state.data),
         .may_lose = (price.lost_bytes > 0 && VictimRules::MayLose(donor)) ||
                     IsNamed(*donor.source, state.source->id),
         .grace = donor.Treatment().grace,
         .kill_after_grace = donor.Treatment().kill_after_grace});
    return moves_.drains.back();
  }

  const Settings& settings_;
  bool paced_;
  Cluster& cluster_;
  Alarm& alarm_;
  VictimRules rules_;
  std::deque<RoomFinder> rooms_;        // by pool
  std::deque<VictimSearch> searches_;   // by pool
  std::multimap<int, int> unpromised_;  // draining executors, by node

  // A needier application is about to ask for more. What others took now, they would give to it.
  bool newcomer_is_next_ = false;
  Moves moves_;
};

}  // namespace

Moves PlanMoves(const Settings& settings, bool single_look, Cluster& cluster, Alarm& alarm) {
  return Planner(settings, single_look, cluster, alarm).Run();
}

}  // namespace giveway::policy
