#include "agent/sim/model/ideal_tree.h"

#include <utility>

namespace giveway::sim::ideal {
namespace {

// How much of one more executor lies within a guarantee, from 0 to 1. None of it does if it uses
// none of the guaranteed resources.
double PartWithin(const Amount& guarantee, const Amount& used, const Amount& executor) {
  bool concerned = false;
  double part = 1;
  for (std::size_t kind = 0; kind < kKinds; ++kind) {
    if (guarantee[kind] == 0 || executor[kind] == 0) continue;
    concerned = true;
    part = std::min(part, (guarantee[kind] - used[kind]) / executor[kind]);
  }
  return concerned ? std::max(part, 0.0) : 0;
}

// Half of the next executor counts, so that rounding favours neither small nor large shares. A
// named resource counts only for an executor that uses it.
double Level(const Amount& whole, Amount held, const Amount& executor) {
  Add(held, executor, 0.5);
  for (std::size_t kind = kFirstNamed; kind < kKinds; ++kind) {
    if (executor[kind] == 0) held[kind] = 0;
  }
  return PartOf(whole, held);
}

// Owned cores bring their executors' memory with them, and the reverse. An owned GPU brings
// nothing.
Amount BeyondOwned(const Amount& owned, const Amount& used, Amount executor) {
  const double beyond = 1 - PartWithin(owned, used, executor);
  for (std::size_t kind = 0; kind < kKinds; ++kind) {
    if (owned[0] > 0 || owned[1] > 0 || owned[kind] > 0) executor[kind] *= beyond;
  }
  return executor;
}

// What a consumer's parent feels of a gain: nothing of what was kept free for it anyway.
Amount BeyondUnlent(const Amount& unlent, const Amount& claimed, Amount gain) {
  for (std::size_t kind = 0; kind < kKinds; ++kind) {
    gain[kind] = std::max(gain[kind] - std::max(unlent[kind] - claimed[kind], 0.0), 0.0);
  }
  return gain;
}

}  // namespace

Tree::Tree(const Amount& capacity, const Terms& root) : capacity_(capacity) {
  AddConsumer(kNobody, root);
}

int Tree::Grow(Branch branch) {
  branches_.push_back(std::move(branch));
  return static_cast<int>(branches_.size()) - 1;
}

int Tree::AddConsumer(int parent, const Terms& terms) {
  accounts_.push_back({.terms = &terms});
  return Grow({.parent = parent, .account = static_cast<int>(accounts_.size()) - 1});
}

int Tree::AddBranch(int parent, std::int64_t precedence) {
  return Grow({.parent = parent, .precedence = precedence});
}

void Tree::AddClaim(int parent, int claim, const Amount& executor) {
  Grow({.parent = parent, .claim = claim, .executor = &executor});
}

auto Tree::Later() const {
  return [this](int a, int b) {
    return std::tie(branches_[a].rank, a) > std::tie(branches_[b].rank, b);
  };
}

void Tree::BeginCopy() {
  for (Account& account : accounts_) account.used = account.claimed = {};
  for (Branch& branch : branches_) branch.waiting.clear();
  for (int at = static_cast<int>(branches_.size()) - 1; at != kRoot; --at) {
    Branch& branch = branches_[at];
    Branch& parent = branches_[branch.parent];
    if (branch.account != kNobody) {
      const Account& account = accounts_[branch.account];
      for (std::size_t kind = 0; kind < kKinds; ++kind) {
        accounts_[parent.account].claimed[kind] +=
            std::max(account.claimed[kind], account.terms->unlent[kind]);
      }
    }
    if (branch.claim == kNobody && branch.waiting.empty()) continue;
    Appraise(branch);
    parent.waiting.push_back(at);
    std::push_heap(parent.waiting.begin(), parent.waiting.end(), Later());
  }
}

// A branch ranks on behalf of its neediest child, whose guarantee counts for it too.
void Tree::Appraise(Branch& branch) const {
  const Branch* child = branch.claim == kNobody ? &branches_[branch.waiting.front()] : nullptr;
  if (child != nullptr) branch.executor = child->executor;
  const Amount& executor = *branch.executor;
  const Account* account = branch.account == kNobody ? nullptr : &accounts_[branch.account];
  const Tier below = child == nullptr ? Tier::kWeighted : std::get<Tier>(child->rank);
  const auto within = [&](Amount Terms::* guarantee) {
    return account != nullptr &&
           PartWithin(account->terms->*guarantee, account->used, executor) == 1;
  };

  if (within(&Terms::owned)) {
    branch.rank = {Tier::kOwned, 0, Level(account->terms->owned, account->dealt, executor)};
  } else if (below != Tier::kOwned && within(&Terms::min)) {
    branch.rank = {Tier::kMinimum, 0, Level(account->terms->min, account->dealt, executor)};
  } else if (below < Tier::kWeighted) {
    branch.rank = child->rank;
  } else {
    const double weight = account == nullptr ? 1 : account->terms->weight;
    const double level = Level(capacity_, branch.weighed, executor);
    branch.rank = weight > 0 ? Rank{Tier::kWeighted, branch.precedence, level / weight}
                             : Rank{Tier::kBorrowed, 0, level};
  }
}

int Tree::NextLeaf() const {
  int at = kRoot;
  while (!branches_[at].waiting.empty()) at = branches_[at].waiting.front();
  return at;
}

int Tree::Next() const { return branches_[NextLeaf()].claim; }

bool Tree::WithinLimits(Amount executor) const {
  for (int at = NextLeaf(); at != kNobody; at = branches_[at].parent) {
    if (branches_[at].account == kNobody) continue;
    const Account& account = accounts_[branches_[at].account];
    for (std::size_t kind = 0; kind < kKinds; ++kind) {
      if (executor[kind] > 0 && account.claimed[kind] + executor[kind] > account.terms->max[kind]) {
        return false;
      }
    }
    executor = BeyondUnlent(account.terms->unlent, account.claimed, executor);
  }
  return true;
}

void Tree::Give(const Amount& executor) {
  const int leaf = NextLeaf();
  Amount gain = executor;
  for (int at = leaf; at != kNobody; at = branches_[at].parent) {
    Branch& branch = branches_[at];
    if (branch.account == kNobody) {
      Add(branch.weighed, executor);
      continue;
    }
    Account& account = accounts_[branch.account];
    Add(branch.weighed, BeyondOwned(account.terms->owned, account.used, executor));
    Add(account.dealt, executor);
    Add(account.used, executor);
    const Amount above = BeyondUnlent(account.terms->unlent, account.claimed, gain);
    Add(account.claimed, std::exchange(gain, above));
  }
  Reorder(leaf, false);
}

void Tree::PassOver() { Reorder(NextLeaf(), true); }

// Each branch on the path is at the front of its parent's heap.
void Tree::Reorder(int leaf, bool passed_over) {
  for (int at = leaf; at != kRoot; at = branches_[at].parent) {
    std::vector<int>& siblings = branches_[branches_[at].parent].waiting;
    std::pop_heap(siblings.begin(), siblings.end(), Later());
    if (passed_over) {
      siblings.pop_back();
      passed_over = siblings.empty();
    } else {
      Appraise(branches_[at]);
      std::push_heap(siblings.begin(), siblings.end(), Later());
    }
  }
}

}  // namespace giveway::sim::ideal
