// The moves of one decision so far, and the steps that add to them.
#pragma once

#include <deque>

#include "agent/policy/decision.h"
#include "agent/policy/moves/victims.h"

namespace giveway::policy {

// What the decision means for one application, beyond the counts in its ApplicationState.
struct Outcome {
  Obstacle obstacle;
  bool limited = false;        // a limit of the configuration holds it back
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

// Each step leaves `cluster` as it will be once the moves so far are done.
struct Draft {
  [[nodiscard]] ShareTree& TreeAt(int node);
  [[nodiscard]] int LeafAt(int application, int node) const;
  // A first executor that takes every free core may pass a limit, or it might never start.
  [[nodiscard]] Amount SizeAgainstLimits(const ApplicationState& taker, const Amount& size) const;
  // True if the room is free already.
  bool Grant(int application, int node, const Amount& size);
  [[nodiscard]] Need NeedOf(int application, int leaf) const;
  // The time that its bound leaves for a first executor, if it has a bound and no executor.
  [[nodiscard]] static std::optional<Millis> DueIn(const ApplicationState& taker);
  void Carry(const Move& move, const Need& need);
  Drain& StartDrain(const Victim& victim, int beneficiary);
  Recall& NoteRecall(int executor);

  const Settings& settings;
  bool paced;
  Cluster& cluster;
  Timer& timer;
  VictimRules rules{cluster, settings, paced, timer};
  std::deque<RoomFinder> rooms;       // by pool
  std::deque<VictimSearch> searches;  // by pool
  Moves moves{.outcomes = std::vector<Outcome>(cluster.applications.size())};
};

}  // namespace giveway::policy
