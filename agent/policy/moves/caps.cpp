#include "agent/policy/moves/caps.h"

#include <algorithm>

namespace giveway::policy {
namespace {

// What the applications of one pool are after.
struct Pressure {
  bool lacks_room = false;
  bool room_changes_hands = false;
  int waiting = 0;
  bool uncappable_waits = false;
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
  }
  return pressure;
}

// The manager might put its next executor there, and the larger one would need another drain.
bool WouldSpoil(int index, const Cluster& cluster, const Moves& moves) {
  const ApplicationState& application = cluster.applications[index];
  const Shape& shape = cluster.shapes[application.shape];
  return application.kept > 0 &&
         std::any_of(moves.half_made.begin(), moves.half_made.end(), [&](const HalfMadeRoom& room) {
           return room.beneficiary != index && shape.size.FitsIn(room.free) &&
                  shape.Allows(room.node);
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
    bool capped = outcome.limited || outcome.leaving > 0 || outcome.granted_over_limit > 0;
    // Room that a drain has yet to free is asked for only for a first executor, since the manager
    // would hand over any room, another beneficiary's too. But an application with no cap is asking
    // already, and would be first.
    bool asks_early = false;
    // With no request waiting there would be no new node, and so it might never start.
    bool asks_for_a_node =
        may_grow && outcome.lacks_room && !outcome.limited && application.kept == 0;
    for (const Membership& membership : application.memberships) {
      if (!membership.can_run) continue;
      const Pressure& pressure = pressures[membership.pool];
      capped |= pressure.lacks_room && pressure.waiting > (Waits(application, outcome) ? 1 : 0);
      asks_for_a_node &= !pressure.room_changes_hands;
      asks_early |= pressure.uncappable_waits;
    }
    if (!capped) continue;
    const int sure = application.kept + application.granted_now;
    const int awaited = std::max(application.granted_later - outcome.granted_over_limit, 0);
    const int early = asks_early ? awaited : std::min(awaited, sure == 0 ? 1 : 0);
    // The manager counts a leaving executor as held. A cap with room to replace it would be used
    // the moment that it has gone, and on the room that it freed.
    const bool only_replaces = sure + early <= application.kept + outcome.leaving;
    const bool pauses = only_replaces || WouldSpoil(static_cast<int>(index), cluster, moves);
    caps[index] = std::max({pauses ? application.kept : sure + early,
                            application.source->min_executors, asks_for_a_node ? 1 : 0});
  }
  return caps;
}

}  // namespace giveway::policy
