#include "agent/policy/moves/caps.h"

#include <algorithm>
#include <set>

namespace giveway::policy {
namespace {

// What the applications of one pool are after.
struct Pressure {
  bool lacks_room = false;
  bool room_changes_hands = false;
  int waiting = 0;
  int beneficiaries = 0;  // of drains
  bool uncappable_waits = false;
  bool first_executor_waits = false;  // for a drain
  std::set<int> awaited_shapes;       // likewise
};

bool Waits(const ApplicationState& application, const Outcome& outcome) {
  return !application.passed_over &&
         (outcome.lacks_room || application.Planned() > application.kept);
}

Pressure PressureIn(const Cluster& cluster, int pool, const std::vector<Outcome>& outcomes) {
  Pressure pressure;
  for (const int index : cluster.pools[pool].applications) {
    const ApplicationState& application = cluster.applications[index];
    pressure.room_changes_hands |=
        !application.passed_over && application.Planned() > application.kept;
    if (!application.MembershipIn(pool)->can_run || !Waits(application, outcomes[index])) continue;
    ++pressure.waiting;
    pressure.lacks_room |= outcomes[index].lacks_room;
    pressure.uncappable_waits |= application.Uncappable() > application.Planned();
    if (application.granted_later > 0) {
      ++pressure.beneficiaries;
      pressure.first_executor_waits |= application.kept + application.granted_now == 0;
      pressure.awaited_shapes.insert(application.shape);
    }
  }
  return pressure;
}

bool FitsInAnothersRoom(int shape, const Pressure& pressure, const Cluster& cluster) {
  return std::any_of(
      pressure.awaited_shapes.begin(), pressure.awaited_shapes.end(), [&](int other) {
        return other != shape && cluster.shapes[shape].size.FitsIn(cluster.shapes[other].size);
      });
}

}  // namespace

std::vector<std::optional<int>> ChooseCaps(const Cluster& cluster, const Moves& moves,
                                           bool may_grow) {
  const std::vector<Outcome>& outcomes = moves.outcomes;
  std::vector<Pressure> pressures;
  pressures.reserve(cluster.pools.size());
  for (int pool = 0; pool < std::ssize(cluster.pools); ++pool) {
    pressures.push_back(PressureIn(cluster, pool, outcomes));
  }
  std::vector<std::optional<int>> caps(cluster.applications.size());
  for (std::size_t index = 0; index < caps.size(); ++index) {
    const ApplicationState& application = cluster.applications[index];
    const Outcome& outcome = outcomes[index];
    if (!application.movable) continue;
    bool would_spoil = false;
    bool capped = outcome.limited || outcome.leaving > 0 || outcome.granted_over_limit > 0;
    for (const PromisedRoom& room : moves.promised) {
      if (!room.CouldBeSpoiltBy(application, cluster)) continue;
      would_spoil = true;
      capped |= room.handover && application.wanted > application.kept;
    }
    // Asking early for room that a drain will free saves a round of decisions. But the manager
    // would hand it any room, so it is done only where that cannot rob another beneficiary.
    bool asks_early = true;
    int too_early = 0;
    // With no request waiting there would be no new node, and so it might never start.
    bool asks_for_a_node =
        may_grow && outcome.lacks_room && !outcome.limited && application.kept == 0;
    for (const Membership& membership : application.memberships) {
      if (!membership.can_run) continue;
      const Pressure& pressure = pressures[membership.pool];
      capped |= pressure.lacks_room && pressure.waiting > (Waits(application, outcome) ? 1 : 0);
      if (pressure.beneficiaries > 1 && !pressure.uncappable_waits)
        too_early = outcome.granted_slowly;
      asks_for_a_node &= !pressure.room_changes_hands;
      asks_early &=
          pressure.uncappable_waits || (!pressure.first_executor_waits &&
                                        !FitsInAnothersRoom(application.shape, pressure, cluster));
    }
    if (!capped) continue;
    const int sure = application.kept + application.granted_now;
    const int awaited =
        std::max(application.granted_later - outcome.granted_over_limit - too_early, 0);
    const int early = asks_early ? awaited : std::min(awaited, sure == 0 ? 1 : 0);
    // The manager counts a leaving executor as held. A cap with room to replace it would be used
    // the moment that it has gone, and on the room that it freed.
    const bool only_replaces = sure + early <= application.kept + outcome.leaving;
    const int handed =
        outcome.handovers > 0 ? application.kept + outcome.leaving + outcome.handovers : 0;
    caps[index] = std::max({only_replaces || would_spoil ? application.kept : sure + early, handed,
                            application.source->min_executors, asks_for_a_node ? 1 : 0});
  }
  return caps;
}

}  // namespace giveway::policy
