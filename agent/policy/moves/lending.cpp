#include "agent/policy/moves/lending.h"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

namespace giveway::policy {
namespace {

struct Borrower {
  const ExecutorState* executor = nullptr;
  int most = 0;      // by max_slots
  int in_use = 0;    // its tasks beyond its own slots
  int entitled = 0;  // by the shares so far
  bool satisfied = false;
};

// The cores that one node can lend, in thousandths.
struct Loans {
  std::int64_t undivided = 0;
  std::int64_t unused = 0;  // also by tasks from earlier loans, which run to their end
  std::vector<Borrower> borrowers;
};

class Lending {
 public:
  Lending(Cluster& cluster, Timer& timer, std::vector<Standing>& standings)
      : cluster_(cluster), timer_(timer), standings_(standings), backlog_(standings.size()) {}

  void Run(bool single_look) {
    std::map<int, Loans> by_node;
    for (int index = 0; index < std::ssize(cluster_.applications); ++index) {
      if (single_look || MaxSlots(cluster_.applications[index]) > 0) ListBorrowers(index, by_node);
    }
    for (auto& [node, loans] : by_node) {
      MeasureIdleCores(node, loans);
      Divide(loans, [this](const Borrower& borrower, bool free) {
        const ExecutorState& executor = *borrower.executor;
        if (free) ++standings_[executor.application].borrowed_slots[executor.source->id];
      });
    }
    if (!single_look) return;
    for (auto& [node, loans] : by_node) {
      for (Borrower& borrower : loans.borrowers) {
        borrower.most = std::numeric_limits<int>::max();
        borrower.satisfied = false;
      }
      Divide(loans, [this](const Borrower& borrower, bool /*free*/) {
        standings_[borrower.executor->application].borrowable_millicores +=
            WorkOf(*borrower.executor).task_millicores;
      });
    }
  }

 private:
  [[nodiscard]] static int MaxSlots(const ApplicationState& application) {
    const bool own = application.work != nullptr && application.work->max_slots > 0;
    return own ? application.work->max_slots : application.Configured().max_slots;
  }

  [[nodiscard]] const Work& WorkOf(const ExecutorState& executor) const {
    return *cluster_.applications[executor.application].work;
  }

  [[nodiscard]] ShareTree& TreeOf(const ExecutorState& executor) {
    return cluster_.pools[cluster_.nodes[executor.node].pool].tree;
  }

  [[nodiscard]] bool HasKnownSlots(const ExecutorState& executor) const {
    return executor.counted && executor.data.facts != nullptr && executor.data.facts->slots > 0 &&
           cluster_.applications[executor.application].work != nullptr;
  }

  void ListBorrowers(int index, std::map<int, Loans>& by_node) {
    const ApplicationState& application = cluster_.applications[index];
    if (!application.movable || application.work == nullptr ||
        !application.work->cannot_borrow.empty()) {
      return;
    }
    backlog_[index] = application.work->pending_tasks;
    if (backlog_[index] == 0) return;
    for (const ExecutorState& executor : cluster_.ExecutorsOf(application)) {
      if (executor.leaving || !HasKnownSlots(executor)) continue;
      const ExecutorFacts& facts = *executor.data.facts;
      backlog_[index] -= std::max(facts.slots - facts.running_tasks, 0);
      by_node[executor.node].borrowers.push_back(
          {.executor = &executor,
           .most = MaxSlots(application) - facts.slots,
           .in_use = std::max(facts.running_tasks - facts.slots, 0)});
    }
  }

  void MeasureIdleCores(int node, Loans& loans) {
    const NodeState& host = cluster_.nodes[node];
    if (host.overcommitted) return;
    // Room that would hold an executor is left for one, and so for the limits on executors.
    const Amount free = Least(host.free, host.free_now);
    const auto fits = [&](const Borrower& borrower) {
      const int shape = cluster_.applications[borrower.executor->application].shape;
      return cluster_.shapes[shape].size.FitsIn(free);
    };
    if (!cluster_.pools[host.pool].tree.Withholds(ShareTree::kRoot) &&
        std::none_of(loans.borrowers.begin(), loans.borrowers.end(), fits)) {
      loans.undivided = std::max<std::int64_t>(free.of[kCores], 0);
    }
    for (const int resident : cluster_.Residents(node)) {
      const ExecutorState& executor = cluster_.executors[resident];
      if (!HasKnownSlots(executor)) continue;
      const ExecutorFacts& facts = *executor.data.facts;
      loans.undivided += Lendable(executor);
      loans.unused -=
          std::max(facts.running_tasks - facts.slots, 0) * WorkOf(executor).task_millicores;
    }
    loans.unused += loans.undivided;
  }

  [[nodiscard]] std::int64_t Lendable(const ExecutorState& executor) {
    const ApplicationState& lender = cluster_.applications[executor.application];
    const ExecutorFacts& facts = *executor.data.facts;
    const int slots = facts.slots - facts.running_tasks - lender.Configured().reserve_slots;
    if (slots <= 0 || !lender.movable || lender.work->pending_tasks > 0 || executor.leaving ||
        TreeOf(executor).Withholds(cluster_.LeafOf(executor))) {
      return 0;
    }
    const Millis wait =
        lender.Configured().lend_after - (executor.busy ? facts.free_for : facts.idle_for);
    timer_.SetWithin(wait);
    if (wait > Millis{0}) return 0;
    // A pod may be booked fewer cores than its tasks count on, and YARN may book none.
    const std::int64_t booked = executor.size.of[kCores] * slots / facts.slots;
    const std::int64_t counted = slots * lender.work->task_millicores;
    return executor.size.of[kCores] > 0 ? std::min(booked, counted) : counted;
  }

  // A slot counts in the shares as that part of its executor, so that it counts wherever memory is
  // the larger part, or the only one.
  [[nodiscard]] static Amount SlotOf(const ExecutorState& executor) {
    const int slots = executor.data.facts->slots;
    return {{executor.size.of[kCores] / slots, executor.size.of[kMemory] / slots}};
  }

  [[nodiscard]] bool Needier(const Borrower& one, const Borrower& other) {
    const ExecutorState& a = *one.executor;
    const ExecutorState& b = *other.executor;
    const auto order = TreeOf(a).CompareNeed(cluster_.LeafOf(a), cluster_.LeafOf(b), SlotOf(a));
    if (std::is_neq(order)) return std::is_lt(order);
    return std::tie(one.entitled, a.application, a.source->id) <
           std::tie(other.entitled, b.application, b.source->id);
  }

  // Calls `lend(borrower, free)` for each slot, the neediest first. A slot is not free while
  // another's task from an earlier loan still has its core.
  void Divide(Loans& loans, const auto& lend) {
    while (true) {
      Borrower* next = nullptr;
      for (Borrower& borrower : loans.borrowers) {
        if (!borrower.satisfied && (next == nullptr || Needier(borrower, *next))) next = &borrower;
      }
      if (next == nullptr) return;
      const ExecutorState& executor = *next->executor;
      const std::int64_t cores = WorkOf(executor).task_millicores;
      const int leaf = cluster_.LeafOf(executor);
      const bool in_use = next->entitled < next->in_use;
      // The root's limit is what owners withhold, and none of that is among these cores.
      next->satisfied = next->entitled >= next->most || cores > loans.undivided ||
                        (!in_use && backlog_[executor.application] <= 0) ||
                        TreeOf(executor).Limit(leaf, {{cores}}) > ShareTree::kRoot;
      if (next->satisfied) continue;
      ++next->entitled;
      loans.undivided -= cores;
      TreeOf(executor).Add(leaf, SlotOf(executor));
      const bool free = in_use || cores <= loans.unused;
      if (free && !in_use) {
        loans.unused -= cores;
        --backlog_[executor.application];
      }
      lend(*next, free);
    }
  }

  Cluster& cluster_;
  Timer& timer_;
  std::vector<Standing>& standings_;
  std::vector<std::int64_t> backlog_;  // by application: pending tasks that have no slot
};

}  // namespace

void LendSlots(Cluster& cluster, bool single_look, Timer& timer, std::vector<Standing>& standings) {
  Lending(cluster, timer, standings).Run(single_look);
}

}  // namespace giveway::policy
