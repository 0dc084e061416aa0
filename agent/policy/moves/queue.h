// The applications of one pool that want more, the neediest first.
#pragma once

#include <vector>

#include "agent/policy/state/cluster.h"

namespace giveway::policy {

// From the root down, the branch that comes first is the one with
//   1. an executor that it owns, then one within its minimum;
//   2. an application with no executor, unless that is borrow-only;
//   3. a weight, before a borrow-only one;
//   4. the most turns waited;
//   5. the lowest share for its weight;
//   6. a drain of its own to call off;
//   7. the least use in the past;
//   8. the older application.
class NeedQueue {
 public:
  NeedQueue(const Cluster& cluster, int pool, const std::vector<int>& leaves);

  [[nodiscard]] bool Empty() const { return heaps_[ShareTree::kRoot].empty(); }
  [[nodiscard]] int Neediest() const { return heaps_[ShareTree::kRoot].front().waiter.leaf; }

  void Requeue() { Advance(true); }  // the neediest got an executor and wants another
  void Drop() { Advance(false); }

 private:
  // All three, so that none has to be fetched from memory by way of another.
  struct Waiter {
    int leaf = kNone;
    int application = kNone;
    int shape = kNone;
  };
  struct Entry {
    int urgency = 0;
    int turns_waited = 0;
    Rank rank;
    bool can_recall = false;
    std::int64_t past_use = 0;
    int arrival = 0;
    Waiter waiter;
  };

  static bool Later(const Entry& a, const Entry& b);
  [[nodiscard]] Entry EntryOf(int branch, Waiter waiter) const;
  void Push(int branch, Waiter waiter);
  void ReplaceFirst(int branch, Waiter waiter);
  void Advance(bool stays);

  const Cluster& cluster_;
  const ShareTree& tree_;
  std::vector<std::vector<Entry>> heaps_;  // by branch: its children's neediest leaves
};

}  // namespace giveway::policy
