// The applications of one pool that want more, the neediest first.
#pragma once

#include <vector>

#include "agent/policy/state/cluster.h"

namespace giveway::policy {

// From the root down, the branch that comes first is the one with
//   1. an executor that it owns, then one within its minimum;
//   2. a user below their floor, and then one with no executor, unless that is borrow-only;
//   3. a weight, before a borrow-only one;
//   4. the best claim to a turn;
//   5. the lowest share for its weight;
//   6. a drain of its own to call off;
//   7. the least use in the past;
//   8. the older application.
// Among one user's applications, 2 is the one with no executor, and 4 the most turns waited.
class NeedQueue {
 public:
  NeedQueue(const Cluster& cluster, int pool, const std::vector<int>& leaves);

  [[nodiscard]] bool Empty() const { return heaps_[ShareTree::kRoot].empty(); }
  [[nodiscard]] int Neediest() const { return heaps_[ShareTree::kRoot].front().waiter.leaf; }

  void Requeue() { Advance(true); }  // the neediest got an executor and wants another
  void Drop() { Advance(false); }

 private:
  // All together, so that none has to be fetched from memory by way of another.
  struct Waiter {
    int leaf = kNone;
    int application = kNone;
    int shape = kNone;
    bool below_floor = false;
    bool first = false;
    double claim = 0;
  };
  struct Entry {
    int urgency = 0;
    Rank rank;
    bool can_recall = false;
    std::int64_t past_use = 0;
    int arrival = 0;
    Waiter waiter;
  };

  static bool Later(const Entry& a, const Entry& b);
  // With the urgency that it has among the siblings of `branch`.
  [[nodiscard]] Waiter SeenAt(int branch, Waiter waiter) const;
  [[nodiscard]] Entry EntryOf(int branch, Waiter waiter) const;
  void Push(int branch, Waiter waiter);
  void ReplaceFirst(int branch, Waiter waiter);
  void Advance(bool stays);

  const Cluster& cluster_;
  int pool_;
  const ShareTree& tree_;
  std::vector<std::vector<Entry>> heaps_;  // by branch: its children's neediest leaves
};

}  // namespace giveway::policy
