#include "agent/policy/moves/queue.h"

#include <algorithm>

#include "agent/policy/state/users.h"

namespace giveway::policy {

NeedQueue::NeedQueue(const Cluster& cluster, int pool, const std::vector<int>& leaves)
    : cluster_(cluster), pool_(pool), tree_(cluster.pools[pool].tree), heaps_(tree_.Size()) {
  for (const int leaf : leaves) {
    const int application = tree_[leaf].application;
    Push(leaf, {leaf, application, cluster.applications[application].shape});
  }
  // A branch's index is above its parent's.
  for (int branch = tree_.Size() - 1; branch > ShareTree::kRoot; --branch) {
    if (!heaps_[branch].empty()) Push(branch, heaps_[branch].front().waiter);
  }
}

inline bool NeedQueue::Later(const Entry& a, const Entry& b) {
  if (a.urgency != b.urgency) return a.urgency > b.urgency;
  if (a.waiter.claim != b.waiter.claim) return a.waiter.claim < b.waiter.claim;
  if (const auto order = a.rank <=> b.rank; std::is_neq(order)) return std::is_gt(order);
  if (a.can_recall != b.can_recall) return b.can_recall;
  if (a.past_use != b.past_use) return a.past_use > b.past_use;
  return a.arrival > b.arrival;
}

NeedQueue::Waiter NeedQueue::SeenAt(int branch, Waiter waiter) const {
  const ApplicationState& application = cluster_.applications[waiter.application];
  if (branch == waiter.leaf) {
    waiter.below_floor = false;
    waiter.first = application.Planned() == 0;
    waiter.claim = waiter.first ? application.turns_waited : 0;
  } else if (branch == tree_[waiter.leaf].parent && !cluster_.first_rules) {
    waiter.below_floor =
        !application.source->other_plan && !tree_.Exceeds(&ShareTree::Branch::floor, waiter.leaf,
                                                          cluster_.shapes[waiter.shape].largest);
    waiter.first = IsOwedAFirst(cluster_, application);
    waiter.claim =
        waiter.first && !waiter.below_floor ? ClaimToATurn(cluster_, application, pool_).now : 0;
  }
  return waiter;
}

NeedQueue::Entry NeedQueue::EntryOf(int branch, Waiter waiter) const {
  const int leaf = waiter.leaf;
  const ApplicationState& application = cluster_.applications[waiter.application];
  const Amount& size = cluster_.shapes[waiter.shape].size;
  const Rank rank = tree_.RankBefore(leaf, branch, size);
  int urgency = 4 * static_cast<int>(rank.tier) - (waiter.below_floor ? 2 : 0);
  if (waiter.first) {
    const int borrows_at = tree_.BorrowsAt(leaf, size);
    if (borrows_at == kNone || tree_[borrows_at].depth <= tree_[branch].depth) --urgency;
  }
  return {.urgency = urgency,
          .rank = rank,
          .can_recall = !application.unclaimed.empty(),
          .past_use = tree_[branch].past_use,
          .arrival = application.arrival,
          .waiter = waiter};
}

void NeedQueue::Push(int branch, Waiter waiter) {
  std::vector<Entry>& heap = heaps_[tree_[branch].parent];
  heap.push_back(EntryOf(branch, SeenAt(branch, waiter)));
  std::push_heap(heap.begin(), heap.end(), Later);
}

// In one pass, where a pop and a push would take two. Filling an empty cluster is mostly this.
void NeedQueue::ReplaceFirst(int branch, Waiter waiter) {
  std::vector<Entry>& heap = heaps_[tree_[branch].parent];
  waiter = SeenAt(branch, waiter);
  if (heap.size() == 1) {
    heap.front().waiter = waiter;
    return;
  }
  const Entry entry = EntryOf(branch, waiter);
  std::size_t at = 0;
  for (std::size_t child = 1; child < heap.size(); child = 2 * at + 1) {
    if (child + 1 < heap.size()) child += Later(heap[child], heap[child + 1]) ? 1 : 0;
    heap[at] = heap[child];
    at = child;
  }
  // The one just served mostly belongs at the bottom, so its place is sought from there.
  for (; at > 0 && Later(heap[(at - 1) / 2], entry); at = (at - 1) / 2)
    heap[at] = heap[(at - 1) / 2];
  heap[at] = entry;
}

void NeedQueue::Advance(bool stays) {
  const Waiter served = heaps_[ShareTree::kRoot].front().waiter;
  Waiter next = stays ? served : Waiter{};  // the neediest under `branch`
  for (int branch = served.leaf; branch != ShareTree::kRoot; branch = tree_[branch].parent) {
    std::vector<Entry>& heap = heaps_[tree_[branch].parent];
    if (next.leaf != kNone) {
      ReplaceFirst(branch, next);
    } else {
      std::pop_heap(heap.begin(), heap.end(), Later);
      heap.pop_back();
    }
    next = heap.empty() ? Waiter{} : heap.front().waiter;
  }
}

}  // namespace giveway::policy
