#include "agent/policy/moves/reasons.h"

#include <algorithm>

namespace giveway::policy {
namespace {

// Another application of its user's that holds something or is about to, or kNone.
int SiblingOf(int index, const Cluster& cluster) {
  for (const int other : cluster.users[cluster.applications[index].user].applications) {
    const ApplicationState& sibling = cluster.applications[other];
    const bool gets = sibling.kept > 0 || (sibling.Planned() > 0 && sibling.wanted > 0);
    if (other != index && (gets || sibling.other_load != Amount{})) return other;
  }
  return kNone;
}

bool StaysBelowItsFloor(const ApplicationState& application, const Cluster& cluster) {
  return std::ranges::any_of(application.memberships, [&](const Membership& membership) {
    return membership.can_run &&
           !cluster.pools[membership.pool].tree.Exceeds(&ShareTree::Branch::floor, membership.leaf,
                                                        cluster.shapes[application.shape].largest);
  });
}

// The planner tells what its searches met. They meet nothing for one that gave way in this very
// decision, and they share what they find between takers.
Obstacle ObstacleTo(int index, Obstacle obstacle, const Settings& settings,
                    const Cluster& cluster) {
  using enum Obstacle::Kind;
  const ApplicationState& taker = cluster.applications[index];
  if (obstacle.application == index) obstacle = {};
  if (obstacle.kind == kNoNode && std::ranges::none_of(taker.memberships, &Membership::can_run)) {
    return obstacle;
  }
  obstacle.Raise({kHasItsShare});
  // None of these keeps a first executor from anybody.
  const bool only_for_holders = obstacle.kind == kHasItsShare || obstacle.kind == kWouldNotPay ||
                                obstacle.kind == kDemandIsNew;
  if (only_for_holders && taker.Planned() == 0) obstacle = {kOwnApplications};
  if (obstacle.kind == kHasItsShare && StaysBelowItsFloor(taker, cluster)) obstacle = {kNoDonor};
  if (obstacle.kind == kOwnApplications && obstacle.application != kNone &&
      cluster.applications[obstacle.application].user != taker.user) {
    obstacle = {kOwnApplications};
  }
  if (obstacle.kind == kOwnApplications && obstacle.application == kNone) {
    obstacle.application = SiblingOf(index, cluster);
    if (obstacle.application == kNone) obstacle.kind = kLastExecutors;
  }
  if (obstacle.kind == kDemandIsNew) {
    obstacle.lasts = settings.DelayOfCostlyMoves() - taker.short_for;
    if (settings.node_wait > Millis{0}) obstacle.kind = kNodeMayCome;
  }
  if (obstacle.kind == kPassedOver) obstacle.lasts = taker.passed_over_for;
  return obstacle;
}

// An executor on a leaving node would free no room, so any other one says more.
auto Severity(const Obstacle& obstacle) {
  return std::pair(obstacle.kind == Obstacle::Kind::kLeavingNode, obstacle.kind);
}

// Empty if it is no rule about the holder that keeps its executors where they are.
std::string WhyItKeeps(int index, const VictimRules& rules, const Settings& settings,
                       const Cluster& cluster) {
  const ApplicationState& holder = cluster.applications[index];
  if (!holder.movable) return WhyFixed(*holder.source);
  std::optional<Obstacle> mildest;
  bool one_is_free = false;
  bool all_are_busy = true;
  for (int i = holder.first_executor; i < holder.first_executor + holder.executors; ++i) {
    if (cluster.executors[i].leaving || !cluster.executors[i].counted) continue;
    const std::optional<Obstacle> obstacle = rules.WhyItStays(i);
    if (obstacle && (!mildest || Severity(*obstacle) < Severity(*mildest))) mildest = obstacle;
    if (obstacle) continue;
    one_is_free = true;
    all_are_busy &= cluster.executors[i].busy;
  }
  if (one_is_free && all_are_busy && VictimRules::HasSurplus(holder)) {
    return "tasks still run on executors that it no longer needs";
  }
  if (one_is_free) {
    mildest.reset();
    if (!holder.refuses.empty()) mildest = {Obstacle::Kind::kInVain, index};
  }
  return mildest ? Describe(*mildest, index, settings, cluster).clause : "";
}

}  // namespace

void GiveReasons(const Settings& settings, const Snapshot& snapshot, const Cluster& cluster,
                 const Moves& moves, std::vector<Standing>& standings) {
  Timer ignored;
  const VictimRules rules(cluster, settings, !snapshot.single_look, ignored);
  for (int index = 0; index < std::ssize(standings); ++index) {
    const ApplicationState& application = cluster.applications[index];
    Standing& standing = standings[index];
    standing.free_room_for = application.granted_now;
    for (const int executor : moves.outcomes[index].awaited) {
      const ExecutorState& state = cluster.executors[executor];
      // A drain that was promised may have been called off later in this decision.
      if (state.application == index || !state.leaving) continue;
      standing.awaits.push_back(
          {cluster.applications[state.application].source->id, state.source->id});
    }
    if (application.kept > 0 && (snapshot.single_look || standing.application == snapshot.self)) {
      standing.keeping = WhyItKeeps(index, rules, settings, cluster);
    }
    if (standing.target >= standing.wanted) continue;
    if (!application.source->held_back.empty()) {
      standing.waiting = application.source->held_back;
      standing.cause = cause::kHeldBack;
      continue;
    }
    const Obstacle obstacle = ObstacleTo(index, moves.outcomes[index].obstacle, settings, cluster);
    Description description = Describe(obstacle, index, settings, cluster);
    standing.waiting = std::move(description.clause);
    standing.cause = description.cause;
    if (obstacle.lasts > Millis{0}) standing.lasts = obstacle.lasts;
    if (obstacle.application != kNone) {
      standing.behind = {cluster.applications[obstacle.application].source->id};
    }
  }
}

}  // namespace giveway::policy
