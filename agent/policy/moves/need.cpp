#include "agent/policy/moves/need.h"

#include <algorithm>
#include <cmath>

#include "agent/policy/damping/payoff.h"
#include "agent/policy/state/users.h"

namespace giveway::policy {
namespace {

// Claims to a turn: with the first a user has waited for as long as their share asks, and with the
// second so much longer that no ordinary turn is likely to come.
constexpr double kDue = 1;
constexpr double kOverdue = 2;

Displacing ByTheUsersWait(const ApplicationState& taker, int pool, const Settings& settings,
                          const Cluster& cluster, Timer& timer) {
  const TurnClaim claim = ClaimToATurn(cluster, taker, pool, settings.turn);
  if (claim.now >= kOverdue) return Displacing::kAnything;
  const double next = claim.now < kDue ? kDue : kOverdue;
  timer.SetWithin(Millis(std::llround((next - claim.now) / claim.per_millisecond) + 1));
  return claim.now < kDue ? Displacing::kNothing : Displacing::kNeighbours;
}

// An application gets its turn in the place of another of its user's. If none of those has such a
// place, it takes one from others, who are then repaid from its user's other executors. That is
// rare enough to add at most half to the user's share, however many applications they run.
bool NeedsAPlaceOfItsOwn(const ApplicationState& taker, const ShareTree& tree, int leaf,
                         const Settings& settings, const Cluster& cluster) {
  const Shape& shape = cluster.shapes[taker.shape];
  const ShareTree::Branch& user = tree[tree[leaf].parent];
  int waiting = 0;
  Millis task{0};
  for (const int sibling : user.children) {
    const ApplicationState& other = cluster.applications[tree[sibling].application];
    waiting += other.held == 0 && other.wanted > 0 ? 1 : 0;
    if (other.work != nullptr) task = std::max(task, other.work->task_time.value_or(task));
  }
  const Millis stay = std::max(settings.turn, task) + task;
  const double share = TimeShare(tree, leaf, shape.largest);
  const double stays = std::chrono::duration<double>(settings.turn * taker.turns_waited) / stay;
  const double seldom = kOverdue * waiting / share;
  if (stays < (share < 1 ? seldom : 1)) return false;
  // By now its turn would have come, unless the others' executors cannot be reclaimed.
  if (stays >= seldom + 1) return true;
  if (tree.Part(user.usage) >= user.share + tree.Part(shape.largest)) return false;
  return std::ranges::none_of(user.children, [&](int sibling) {
    const ApplicationState& other = cluster.applications[tree[sibling].application];
    const Shape& others = cluster.shapes[other.shape];
    return other.movable && other.Planned() + other.drains > other.LeastKept() &&
           shape.size.FitsIn(others.size) && (!shape.nodes || shape.nodes == others.nodes);
  });
}

}  // namespace

Need NeedOf(int application, int pool, const Settings& settings, const Cluster& cluster,
            Timer& timer) {
  const ApplicationState& taker = cluster.applications[application];
  const bool first = taker.Planned() == 0;
  const bool other_plan = taker.source->other_plan;
  Need need{.application = application,
            .leaf = taker.MembershipIn(pool)->leaf,
            .shape = taker.shape,
            .first = first,
            .owed = IsOwedAFirst(cluster, taker),
            .turn = first && taker.turns_waited > 0 && !other_plan,
            .new_demand = !first && taker.short_for < settings.DelayOfCostlyMoves(),
            .other_plan = other_plan,
            .pays_within = first ? std::nullopt : PaysWithin(cluster, taker),
            .due_in = first ? DueIn(taker) : std::nullopt};
  if (cluster.first_rules || other_plan) return need;

  const ShareTree& tree = cluster.pools[pool].tree;
  const Amount& size = cluster.shapes[taker.shape].largest;
  // One whose own executor still drains could not use the room yet.
  need.turn &= std::ranges::none_of(cluster.ExecutorsOf(taker), &ExecutorState::leaving) &&
               !IsOneDriverTooMany(cluster, taker);
  if (need.owed && need.turn && !taker.excluded) {
    const Millis left = settings.turn - cluster.users[taker.user].last_turn.waited;
    timer.SetWithin(left);
    need.turn = left <= Millis{0};
  }
  need.below_floor = !tree.Exceeds(&ShareTree::Branch::floor, need.leaf, size);
  if (need.below_floor ||
      (need.owed && tree.Part(size) <= cluster.pools[pool].slack + ShareTree::kRounding)) {
    need.displaces = Displacing::kSmaller;
  } else if (need.owed && cluster.users[taker.user].last_turn.size == 0 &&
             TimeShare(tree, need.leaf, size) >= kRoundsUpFrom) {
    need.displaces = Displacing::kSmallerButNoLast;
  }
  if (need.turn && need.owed) {
    need.displaces =
        std::max(need.displaces, ByTheUsersWait(taker, pool, settings, cluster, timer));
  }
  // Its user's smaller applications may take all of their turns, so that the user is never overdue.
  if (need.turn && NeedsAPlaceOfItsOwn(taker, tree, need.leaf, settings, cluster)) {
    need.displaces = Displacing::kAnything;
  }
  return need;
}

std::optional<Millis> DueIn(const ApplicationState& taker) {
  const Millis bound = taker.Configured().first_executor_within;
  if (bound == Millis{0} || taker.kept > 0 || taker.source->other_plan) return std::nullopt;
  return std::max(bound - taker.unserved_for, Millis{0});
}

}  // namespace giveway::policy
