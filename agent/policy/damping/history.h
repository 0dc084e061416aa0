// The part of a decision that depends on the past: how long demand has lasted, who has left room
// unused, and how much each application has had.
#pragma once

#include <optional>
#include <vector>

#include "agent/policy/memory.h"
#include "agent/policy/state/cluster.h"

namespace giveway::policy {

// The soonest moment at which the same facts would give another decision.
class Timer {
 public:
  void SetWithin(Millis delay) {
    if (delay > Millis{0} && (!soonest_ || delay < *soonest_)) soonest_ = delay;
  }
  [[nodiscard]] std::optional<Millis> Soonest() const { return soonest_; }

 private:
  std::optional<Millis> soonest_;
};

class History {
 public:
  // Fills in what the applications of `cluster` have from the memory and the board.
  History(const Settings& settings, const Snapshot& snapshot, const Memory& memory,
          Cluster& cluster, Timer& timer);

  // Notes for whom the finished decision has room.
  void NoteOffers();

  [[nodiscard]] Notice ToPublish() const;
  [[nodiscard]] Memory ToRemember() const;

 private:
  void RememberUse(const Memory& memory);
  void TimeDemand(ApplicationState& application, PastDemand& past);
  void TimeOffer(ApplicationState& application, PastDemand& past);
  void PassOver();

  const Settings& settings_;
  const Snapshot& snapshot_;
  Cluster& cluster_;
  Timer& timer_;
  int self_;
  std::int64_t past_use_ = 0;
  std::vector<PastDemand> demands_;  // by application
};

}  // namespace giveway::policy
