// Plans the moves: who takes free room, who gives way to whom, and which drains are called off.
#pragma once

#include <vector>

#include "agent/policy/damping/history.h"
#include "agent/policy/decision.h"
#include "agent/policy/moves/obstacle.h"
#include "agent/policy/state/cluster.h"

namespace giveway::policy {

// What the plan means for one application, beyond the counts in its ApplicationState.
struct Outcome {
  Obstacle obstacle;
  bool limited = false;        // a limit of the plan holds it back
  int leaving = 0;             // its executors that drain, or are about to
  bool lacks_room = false;     // the room that is free now does not meet its demand
  int granted_over_limit = 0;  // of granted_later: over a limit until drains have ended
};

// Free room that is promised, together with what drains beside it are about to free.
struct HalfMadeRoom {
  int beneficiary = kNone;
  int node = kNone;
  Amount free;
};

struct Moves {
  std::vector<Drain> drains;
  std::vector<Recall> recalls;
  std::vector<Kill> kills;
  std::vector<HalfMadeRoom> half_made;
  std::vector<Outcome> outcomes;  // by application
};

// Leaves `cluster` as it will be once the moves are done.
[[nodiscard]] Moves PlanMoves(const Settings& settings, bool single_look, Cluster& cluster,
                              Alarm& alarm);

}  // namespace giveway::policy
