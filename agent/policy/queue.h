// The applications of one pool that want more, the neediest first.
#pragma once

#include <vector>

#include "agent/policy/cluster.h"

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
  [[nodiscard]] int Neediest() const { return heaps_[ShareTree::kRoot].front().leaf; }

  void Requeue() { Advance(true); }  // the neediest got an executor and wants another
  void Drop() { Advance(false); }

 private:
  struct Entry {
    int urgency = 0;
    int turns_waited = 0;
    Rank rank;
    bool can_recall = false;
    std::int64_t past_use = 0;
    int arrival = 0;
    int leaf = kNone;
  };

  static bool Later(const Entry& a, const Entry& b);
  [[nodiscard]] Entry EntryOf(int branch, int leaf) const;
  void Push(int branch, int leaf);
  void ReplaceFirst(int branch, int leaf);
  void Advance(bool stays);

  const Cluster& cluster_;
  const ShareTree& tree_;
  std::vector<std::vector<Entry>> heaps_;  // by branch: its children's neediest leaves
};

}  // namespace giveway::policy
