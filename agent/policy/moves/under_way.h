// What a decision does about the drains that earlier ones began: it keeps their room for their
// beneficiaries, exchanges the slow ones, and calls off those that nobody needs.
#pragma once

#include <map>

#include "agent/policy/moves/draft.h"

namespace giveway::policy {

// After this long, a drain that still waits for tasks may be exchanged for a quicker one.
inline constexpr Millis kSlowDrain{5000};

class DrainsUnderWay {
 public:
  // Counts their executors as gone.
  explicit DrainsUnderWay(Draft& draft);

  // The room that a drain frees is its beneficiary's, so deciding again adds no drain for it.
  void KeepPromises();
  // Exchanges slow drains, and kills the tasks that hold up a first executor that is due.
  void Hasten();
  // Drains what is still in the way on a node where executors are held. Each donor starts only its
  // own part of a move, and the manager may have put something new there.
  void CompleteHeldMoves();
  // For an executor in room that drains for somebody else are still making, beside `free` room.
  void Adopt(Promise promise, Amount free);
  // Calls off one of its own drains whose room nobody needier has taken.
  bool TakeBack(int application, int pool);
  void RecallTheUnneeded();
  // Counts each beneficiary's promises that will not be kept within seconds.
  void CountSlowPromises();

 private:
  struct Underway {
    int executor;
    int beneficiary;
  };

  [[nodiscard]] const Draining& MarkOf(int executor) const;
  [[nodiscard]] bool CanRecall(int executor) const;
  bool StillWanted(int executor, int beneficiary);
  [[nodiscard]] Millis TimeLeft(int executor, std::optional<Millis> due_in) const;
  void KillIfDue(int executor, const ApplicationState& taker);
  [[nodiscard]] bool ExchangeIfSlow(const Promise& promise);
  [[nodiscard]] bool Complete(int beneficiary, int node, const std::vector<int>& victims);
  void Unpromise(int executor);

  Draft& draft_;
  Cluster& cluster_;
  std::vector<Underway> underway_;  // as they are honoured: first those that cannot be called off
  // By beneficiary and node: held drains that do not add up to its executor.
  std::map<std::pair<int, int>, std::vector<int>> incomplete_;
  std::multimap<int, int> unpromised_;  // draining executors, by node
};

}  // namespace giveway::policy
