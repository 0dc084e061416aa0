#include "agent/policy/moves/victim_rules.h"

#include <algorithm>
#include <tuple>

#include "agent/policy/damping/payoff.h"

namespace giveway::policy {
namespace {

using enum Obstacle::Kind;

constexpr Millis kAssumedTaskTime{10'000};
constexpr Millis kNegligibleDelay{2000};
constexpr std::int64_t kBytesMovedPerMillisecond = 100'000;
constexpr Millis kTimeToEnd{1000};
// Spark's own default for an idle executor. One that is idle for longer will hardly be missed.
constexpr Millis kLongIdle{60'000};

std::int64_t BytesToSave(const ExecutorFacts& facts, const Keeps& keeps) {
  return facts.spillable_bytes + facts.memory_only_bytes +
         (keeps.disk_blocks ? 0 : facts.disk_bytes) + (keeps.shuffle ? 0 : facts.shuffle_bytes) +
         facts.state_bytes;
}

}  // namespace

void Cost::Add(const Cost& other) {
  last |= other.last;
  lost_bytes += other.lost_bytes;
  harm = std::max(harm, other.harm);
  lost_work += other.lost_work;
  reach = std::max(reach, other.reach);
  warm_left = std::max(warm_left, other.warm_left);
  busy += other.busy;
  delay = std::max(delay, other.delay);
  bytes += other.bytes;
  age += other.age;
}

bool ClearlyCheaper(Cost one, Cost other) {
  one.age = other.age;
  if (4 * std::chrono::abs(one.lost_work - other.lost_work) <= other.lost_work) {
    one.lost_work = other.lost_work;
  }
  if (one.busy > 0 && std::chrono::abs(one.delay - other.delay) <= kNegligibleDelay) {
    one.delay = other.delay;
    one.bytes = other.bytes;
  }
  return one < other;
}

Cost VictimRules::CostOf(int executor, std::optional<Millis> due_in) const {
  const ExecutorState& state = cluster_.executors[executor];
  if (state.data.facts == nullptr) return {.last = true};
  const ExecutorFacts& facts = *state.data.facts;
  const ApplicationState& donor = cluster_.applications[state.application];
  const bool busy = state.busy;
  const std::int64_t bytes = BytesToSave(facts, donor.source->keeps);
  constexpr Millis kForEver = std::chrono::years(100);
  const Millis wait = busy ? facts.task_time_left.value_or(kAssumedTaskTime) : Millis{0};
  Cost cost{.warm_left = donor.kept == 1 ? donor.warm_left : Millis{0},
            .busy = busy ? 1 : 0,
            .delay = std::min(wait, kForEver) + Millis{bytes / kBytesMovedPerMillisecond},
            .bytes = bytes,
            .age = std::min(facts.age, kForEver)};
  if (!busy || !due_in) return cost;
  const Millis grace = GraceWithin(executor, *due_in);
  if (facts.task_time_left && *facts.task_time_left <= grace) return cost;
  cost.harm = facts.rerun_tasks > 0    ? Harm::kComesLate
              : facts.result_tasks > 0 ? Harm::kKillsResultTasks
                                       : Harm::kKillsMapTasks;
  cost.lost_work = facts.task_time_spent + facts.running_tasks * grace;
  return cost;
}

Millis VictimRules::GraceWithin(int executor, Millis due_in) const {
  const ExecutorState& state = cluster_.executors[executor];
  const Keeps& keeps = cluster_.applications[state.application].source->keeps;
  const Millis saving{BytesToSave(*state.data.facts, keeps) / kBytesMovedPerMillisecond};
  return std::max(due_in - saving - kTimeToEnd, Millis{0});
}

void VictimRules::SortCheapestFirst(std::vector<int>& executors,
                                    std::optional<Millis> due_in) const {
  std::vector<std::pair<Cost, int>> priced;
  priced.reserve(executors.size());
  for (const int executor : executors) priced.emplace_back(CostOf(executor, due_in), executor);
  std::sort(priced.begin(), priced.end(), [&](const auto& a, const auto& b) {
    if (const auto order = a.first <=> b.first; std::is_neq(order)) return std::is_lt(order);
    const ExecutorState& one = cluster_.executors[a.second];
    const ExecutorState& other = cluster_.executors[b.second];
    return std::tie(one.application, one.source->id) <
           std::tie(other.application, other.source->id);
  });
  for (std::size_t i = 0; i < priced.size(); ++i) executors[i] = priced[i].second;
}

bool VictimRules::HasSurplus(const ApplicationState& application) {
  return application.movable &&
         application.kept > std::max(application.lately_wanted, application.Configured().reserve);
}

bool VictimRules::MayLose(const ApplicationState& donor) {
  return donor.Configured().lose_cache && !donor.source->keeps.irreplaceable_cache;
}

bool VictimRules::AtDrainBound(const ApplicationState& donor) const {
  return paced_ && donor.drains >= donor.Configured().max_drains;
}

bool VictimRules::HadItsTurn(int executor) const {
  const ExecutorFacts* facts = cluster_.executors[executor].data.facts;
  return facts != nullptr && facts->age >= settings_.turn;
}

std::optional<Victim> VictimRules::IfIdle(const Need& need, int executor,
                                          Obstacle& obstacle) const {
  const ExecutorState& state = cluster_.executors[executor];
  const ApplicationState& donor = cluster_.applications[state.application];
  const ExecutorFacts* facts = state.data.facts;
  if (state.busy || facts == nullptr || !HasSurplus(donor)) return std::nullopt;
  const Millis all_idle = std::max(donor.source->idle_for.value_or(Millis{0}), Millis{0});
  Millis left = (need.first ? donor.Configured().idle_timeout : SpareAfter(cluster_, donor)) -
                std::max(facts->idle_for, all_idle);
  bool warm = false;
  if (donor.kept == 1) {
    if (!donor.source->idle_for) return std::nullopt;
    warm = donor.warm_left > Millis{0};
    left = std::max(
        {left, donor.Configured().park_after - all_idle, need.first ? Millis{0} : donor.warm_left});
  }
  if (left <= Millis{0}) {
    return Victim{.reason = need.application == kNone ? Reason::kHeadroom : Reason::kIdle,
                  .reach = warm ? Reach::kWarm : Reach::kSpare};
  }
  timer_.SetWithin(left);
  obstacle.Raise({warm && !need.first ? kWarm : kIdleTimeout, state.application});
  return std::nullopt;
}

std::optional<Victim> VictimRules::ByShare(const Need& need, const Amount& gain, int pool, int leaf,
                                           const Amount& loss, Obstacle& obstacle) const {
  if (need.application == kNone || (need.other_plan && !need.first)) return std::nullopt;
  const ShareTree& tree = cluster_.pools[pool].tree;
  const Verdict verdict = tree.Judge(need.leaf, gain, leaf, loss);
  if (verdict == Verdict::kProtected) {
    if (need.first && tree.BorrowsAt(need.leaf, gain) == kNone) obstacle.Raise({kGuarantees});
    return std::nullopt;
  }
  if (verdict == Verdict::kBelowShare && !need.first) return std::nullopt;

  const bool last = cluster_.applications[tree[leaf].application].kept == 1;
  const bool outranked = verdict >= Verdict::kBorrowed && !need.other_plan;
  if (verdict == Verdict::kBelowShare || (last && !outranked)) {
    // These exemptions are not for a borrower, except among its like.
    const int borrows_at = tree.BorrowsAt(need.leaf, gain);
    if (!need.first) return std::nullopt;
    if (borrows_at != kNone && !tree.IsUnder(leaf, tree[borrows_at].parent)) return std::nullopt;
  }
  if (last && !outranked) {
    if (need.turn) return Victim{.reason = Reason::kTurn, .reach = Reach::kLast};
    obstacle.Raise({kLastExecutors});
    return std::nullopt;
  }
  Victim victim{.reason = need.first ? Reason::kFirstExecutor : Reason::kFairShare};
  if (verdict == Verdict::kOwed) victim.reason = Reason::kOwned;
  if (verdict == Verdict::kBelowShare) victim.reach = Reach::kBelowShare;
  if (last) victim.reach = Reach::kLast;
  return victim;
}

bool VictimRules::Considers(const Need& need, const Amount& gain, int pool, int leaf,
                            Obstacle& obstacle) const {
  const int index = cluster_.pools[pool].tree[leaf].application;
  const ApplicationState& donor = cluster_.applications[index];
  // Nobody grows and shrinks in one step.
  if (index == need.application || donor.kept == 0 || donor.granted_now > 0) return false;
  if (!HasSurplus(donor) && !ByShare(need, gain, pool, leaf, donor.smallest, obstacle)) {
    return false;
  }
  if (!donor.movable) obstacle.Raise({kFixedDonor, index});
  return donor.movable;
}

bool VictimRules::CanDrain(int executor, Obstacle& obstacle) const {
  const ExecutorState& state = cluster_.executors[executor];
  const ApplicationState& donor = cluster_.applications[state.application];
  if (state.leaving || state.marked || !state.counted || !donor.movable ||
      cluster_.nodes[state.node].overcommitted) {
    return false;
  }
  if (donor.kept <= donor.source->min_executors) {
    obstacle.Raise({kDonorMinimum, state.application});
  } else if (state.data.facts == nullptr) {
    obstacle.Raise({kNoFacts, state.application});
  } else if (state.pinned) {
    obstacle.Raise({kPinned, state.application, state.data.facts->pinned});
  } else {
    return true;
  }
  return false;
}

std::optional<Victim> VictimRules::Permit(const Need& need, const Amount& gain, int executor,
                                          Obstacle& obstacle) const {
  const ExecutorState& state = cluster_.executors[executor];
  const ApplicationState& donor = cluster_.applications[state.application];
  if (state.leaving || state.application == need.application || donor.granted_now > 0) {
    return std::nullopt;
  }
  std::optional<Victim> victim = IfIdle(need, executor, obstacle);
  if (!victim) {
    victim = ByShare(need, gain, cluster_.nodes[state.node].pool, cluster_.LeafOf(state),
                     state.size, obstacle);
  }
  if (!victim || !CanDrain(executor, obstacle)) return std::nullopt;
  victim->executor = executor;

  if (!need.turn && donor.Refuses(need.application)) {
    obstacle.Raise({kInVain, state.application});
    return std::nullopt;
  }

  if (!need.first && !need.faster_than && AtDrainBound(donor)) {
    obstacle.Raise({kDrainBound});
    return std::nullopt;
  }
  const Cost cost = CostOf(executor);
  if (need.faster_than) {
    const bool killed_in_time = state.busy && need.due_in && *need.due_in < *need.faster_than &&
                                state.data.facts->rerun_tasks == 0;
    // A guess is no reason to start again: tasks of unknown length may be as long as the others.
    const bool guessed = state.busy && !state.data.facts->task_time_left;
    const bool quicker = killed_in_time || (!guessed && cost.delay < *need.faster_than);
    // Nor is speed a reason to stop a donor's work while its other executors still start.
    const bool only_worker =
        state.busy &&
        std::ranges::none_of(cluster_.ExecutorsOf(donor), [&](const ExecutorState& other) {
          return &other != &state && !other.leaving && other.data.facts != nullptr;
        });
    if (!quicker || (only_worker && donor.kept > 1) || state.application == need.not_from) {
      return std::nullopt;
    }
  }
  if (need.new_demand && victim->reason != Reason::kOwned && (cost.busy > 0 || cost.bytes > 0)) {
    obstacle.Raise({kDemandIsNew});
    return std::nullopt;
  }
  const DrainSettings& configured = donor.Configured();
  const Millis delay =
      configured.kill_after_grace ? std::min(cost.delay, configured.grace) : cost.delay;
  const bool exempt = victim->reason == Reason::kOwned ||
                      (victim->reason == Reason::kIdle && state.data.facts->idle_for >= kLongIdle);
  if (need.pays_within && !exempt && delay > *need.pays_within) {
    obstacle.Raise({kWouldNotPay});
    return std::nullopt;
  }
  return victim;
}

}  // namespace giveway::policy
