#include "agent/policy/shares/tree.h"

#include <algorithm>
#include <tuple>

namespace giveway::policy {
namespace {

// An executor that uses none of the guaranteed resources is not covered by the guarantee.
bool Concerns(const Amount& guarantee, const Amount& size) {
  for (std::size_t kind = 0; kind < kKinds; ++kind) {
    if (guarantee.of[kind] > 0 && size.of[kind] > 0) return true;
  }
  return false;
}

constexpr Fraction kWhole{1, 1};

bool Covers(const Amount& guarantee, const Amount& size, const Amount& usage) {
  return Concerns(guarantee, size) && DominantShare(usage, guarantee) <= kWhole;
}

// What the weights divide. Owned cores bring their executors' memory with them, and the reverse.
Amount BeyondOwned(const Amount& usage, const Amount& owned) {
  const bool whole_executors = owned.of[kCores] > 0 || owned.of[kMemory] > 0;
  const Fraction used = std::max(DominantShare(usage, owned), kWhole);
  Amount beyond = usage;
  for (std::size_t kind = 0; kind < kKinds; ++kind) {
    if (owned.of[kind] > 0) {
      beyond.of[kind] -= std::min(owned.of[kind], usage.of[kind]);
    } else if (whole_executors) {
      beyond.of[kind] -= static_cast<std::int64_t>(usage.of[kind] * used.under / used.over);
    }
  }
  return beyond;
}

}  // namespace

ShareTree::ShareTree(const Amount& capacity, const Amount& usable) : capacity_(capacity) {
  for (std::size_t kind = 0; kind < kKinds; ++kind) {
    if (capacity.of[kind] > 0) part_of_one_[kind] = 1 / static_cast<double>(capacity.of[kind]);
  }
  branches_.push_back({.terms = 0});
  accounts_.push_back({.terms = {.max = usable}});
}

int ShareTree::Grow(Branch branch, const std::optional<Terms>& terms) {
  const int index = Size();
  const int parent = branch.parent;
  branch.depth = branches_[parent].depth + 1;
  branches_[parent].children.push_back(index);
  if (terms) branch.terms = static_cast<int>(accounts_.size());
  branches_.push_back(std::move(branch));
  if (terms) {
    accounts_.push_back(
        {.terms = *terms, .guarantees = Most(terms->owned, terms->min) != Amount{}});
    sets_aside_ |= terms->unlent != Amount{};
    has_limits_ |= sets_aside_ || terms->max != Terms{}.max;
    Claim(parent, terms->unlent);
  }
  return index;
}

std::optional<std::size_t> ShareTree::LendWhatCannotBeKeptFree() {
  std::optional<std::size_t> lent;
  for (std::size_t kind = 0; kind < kKinds; ++kind) {
    if (accounts_.front().claimed.of[kind] <= capacity_.of[kind]) continue;
    for (Account& account : accounts_) account.terms.unlent.of[kind] = account.claimed.of[kind] = 0;
    if (!lent) lent = kind;
  }
  return lent;
}

void ShareTree::AddPastUse(int leaf, std::int64_t use) {
  for (int at = leaf; at != kNone; at = branches_[at].parent) branches_[at].past_use += use;
}

void ShareTree::Add(int leaf, const Amount& amount) {
  for (int at = leaf; at != kNone; at = branches_[at].parent) {
    branches_[at].usage += amount;
    // Where nothing is kept free, what is claimed is what is used.
    if (!sets_aside_ && branches_[at].terms != kNone)
      accounts_[branches_[at].terms].claimed += amount;
  }
  if (sets_aside_) Claim(leaf, amount);
}

void ShareTree::AddOtherLoad(int leaf, const Amount& amount) {
  accounts_.front().terms.max += amount;
  Add(leaf, amount);
}

void ShareTree::Claim(int branch, Amount change) {
  for (int at = branch; at != kNone; at = branches_[at].parent) {
    if (branches_[at].terms == kNone) continue;
    Account& account = accounts_[branches_[at].terms];

    const Amount before = Most(account.claimed, account.terms.unlent);
    account.claimed += change;
    change = Most(account.claimed, account.terms.unlent) - before;
  }
}

void ShareTree::AddLeaving(int leaf, const Amount& amount) {
  for (int at = leaf; at != kNone; at = branches_[at].parent) {
    if (branches_[at].terms != kNone) accounts_[branches_[at].terms].leaving += amount;
  }
}

bool ShareTree::IsUnder(int branch, int ancestor) const {
  while (branches_[branch].depth > branches_[ancestor].depth) branch = branches_[branch].parent;
  return branch == ancestor;
}

void ShareTree::Appraise(int branch) {
  Branch& appraised = branches_[branch];
  appraised.wealth = RankAt(GroundOf(branch, branch, appraised.usage, {}), {});
}

bool ShareTree::Richer(int a, int b) const {
  return std::tie(branches_[a].wealth, branches_[a].past_use, a) >
         std::tie(branches_[b].wealth, branches_[b].past_use, b);
}

void ShareTree::SortByWealth() {
  for (int branch = 1; branch < Size(); ++branch) Appraise(branch);
  for (Branch& branch : branches_) {
    std::sort(branch.children.begin(), branch.children.end(),
              [this](int a, int b) { return Richer(a, b); });
  }
}

void ShareTree::SinkByWealth(int leaf) {
  for (int at = leaf; at != kRoot; at = branches_[at].parent) {
    std::vector<int>& siblings = branches_[branches_[at].parent].children;
    const auto richer = [this](int a, int b) { return Richer(a, b); };
    siblings.erase(std::lower_bound(siblings.begin(), siblings.end(), at, richer));
    Appraise(at);
    siblings.insert(std::lower_bound(siblings.begin(), siblings.end(), at, richer), at);
  }
}

ShareTree::Ground ShareTree::GroundOf(int leaf, int top, const Amount& size,
                                      const Amount& gain) const {
  Ground ground{branches_[top].weight == 0 ? Tier::kBorrowed : Tier::kWeighted, top, &size};
  for (int at = leaf; at != branches_[top].parent; at = branches_[at].parent) {
    if (branches_[at].terms == kNone) continue;
    const Terms& terms = accounts_[branches_[at].terms].terms;
    if (!accounts_[branches_[at].terms].guarantees) continue;
    const Amount usage = branches_[at].usage + gain;
    if (Covers(terms.owned, size, usage)) {
      ground = {Tier::kOwned, at, &size};
    } else if (ground.tier != Tier::kOwned && Covers(terms.min, size, usage)) {
      ground = {Tier::kMinimum, at, &size};
    }
  }
  return ground;
}

Rank ShareTree::RankAt(const Ground& ground, const Amount& change) const {
  const Branch& branch = branches_[ground.branch];
  Amount usage = branch.usage + change;
  if (branch.terms != kNone) {
    const Terms& terms = accounts_[branch.terms].terms;
    if (ground.tier == Tier::kOwned) return {ground.tier, 0, DominantShare(usage, terms.owned)};
    if (ground.tier == Tier::kMinimum) return {ground.tier, 0, DominantShare(usage, terms.min)};
    if (Concerns(terms.owned, usage)) usage = BeyondOwned(usage, terms.owned);
  }
  // Or a consumer that holds every GPU could claim no cores for its other work.
  for (std::size_t kind = kFirstNamed; kind < kKinds; ++kind) {
    if (ground.size->of[kind] == 0) usage.of[kind] = 0;
  }
  Fraction level = DominantShare(usage, capacity_);
  level.under *= std::max<std::int64_t>(branch.weight, 1);
  return {ground.tier, branch.precedence, level};
}

Rank ShareTree::RankBefore(int leaf, int top, const Amount& size) const {
  return RankAt(GroundOf(leaf, top, size, size), {});
}

Rank ShareTree::RankAfter(int leaf, int top, const Amount& size) const {
  return RankAt(GroundOf(leaf, top, size, size), size);
}

bool ShareTree::Breaks(Amount Terms::* guarantee, int leaf, int top, const Amount& loss) const {
  for (int at = leaf; at != branches_[top].parent; at = branches_[at].parent) {
    if (branches_[at].terms == kNone) continue;
    const Amount& amount = accounts_[branches_[at].terms].terms.*guarantee;
    if (Concerns(amount, loss) && DominantShare(branches_[at].usage - loss, amount) < kWhole) {
      return true;
    }
  }
  return false;
}

std::pair<int, int> ShareTree::Parting(int one, int other) const {
  while (branches_[one].parent != branches_[other].parent) {
    int& deeper = branches_[one].depth > branches_[other].depth ? one : other;
    deeper = branches_[deeper].parent;
  }
  return {one, other};
}

std::strong_ordering ShareTree::CompareNeed(int one, int other, const Amount& size) const {
  const auto [one_top, other_top] = Parting(one, other);
  return RankBefore(one, one_top, size) <=> RankBefore(other, other_top, size);
}

bool ShareTree::Withholds(int branch) const {
  if (branch == kRoot || !sets_aside_) return sets_aside_;
  for (int at = branch; at != kRoot; at = branches_[at].parent) {
    const int terms = branches_[at].terms;
    if (terms != kNone && accounts_[terms].terms.unlent != Amount{}) return true;
  }
  return false;
}

Verdict ShareTree::Judge(int taker, const Amount& gain, int donor, const Amount& loss) const {
  const auto [taker_top, donor_top] = Parting(taker, donor);
  const Ground taking = GroundOf(taker, taker_top, gain, gain);
  const Ground giving = GroundOf(donor, donor_top, loss, {});
  const auto stays_richer = [&] { return RankAt(giving, Amount{} - loss) >= RankAt(taking, gain); };

  if (giving.tier == Tier::kOwned || giving.tier < taking.tier) return Verdict::kProtected;
  if (taking.tier == Tier::kOwned) return Verdict::kOwed;
  if (Breaks(&Terms::owned, donor, donor_top, loss)) return Verdict::kProtected;
  if (taking.tier == Tier::kMinimum) {
    if (giving.tier != Tier::kMinimum) return Verdict::kOwed;
    // Minimums that add up to more than there is shrink in proportion.
    return stays_richer() ? Verdict::kFair : Verdict::kProtected;
  }
  if (Breaks(&Terms::min, donor, donor_top, loss)) return Verdict::kProtected;
  if (taking.tier < giving.tier) return Verdict::kBorrowed;
  return stays_richer() ? Verdict::kFair : Verdict::kBelowShare;
}

int ShareTree::BorrowsAt(int leaf, const Amount& size) const {
  for (int at = leaf; at != kRoot; at = branches_[at].parent) {
    if (branches_[at].weight == 0 && GroundOf(leaf, at, size, size).tier == Tier::kBorrowed) {
      return at;
    }
  }
  return kNone;
}

bool ShareTree::Owns(int leaf, int top, const Amount& size) const {
  return GroundOf(leaf, top, size, {}).tier == Tier::kOwned;
}

int ShareTree::Limit(int leaf, const Amount& size, Counting counting) const {
  if (!has_limits_) return kNone;
  Amount gain = size;
  for (int at = leaf; at != kNone; at = branches_[at].parent) {
    if (branches_[at].terms == kNone || (at == kRoot && !sets_aside_)) continue;
    const Account& account = accounts_[branches_[at].terms];
    Amount after = account.claimed + gain;
    if (counting == Counting::kLeavingToo) after += account.leaving;
    for (std::size_t kind = 0; kind < kKinds; ++kind) {
      // Where nothing is kept free, a full cluster is no limit: it just has no room.
      const bool binds = at != kRoot || account.claimed.of[kind] > branches_[at].usage.of[kind];
      if (binds && gain.of[kind] > 0 && after.of[kind] > account.terms.max.of[kind]) return at;
    }
    if (!sets_aside_) continue;
    gain = Most(account.claimed + gain, account.terms.unlent) -
           Most(account.claimed, account.terms.unlent);
  }
  return kNone;
}

Amount ShareTree::Excess(int branch) const {
  if (!has_limits_ || branches_[branch].terms == kNone) return {};
  const Account& account = accounts_[branches_[branch].terms];
  const Amount excess = Most(account.claimed - account.terms.max, {});
  return branch == kRoot ? Least(excess, account.claimed - branches_[kRoot].usage) : excess;
}

}  // namespace giveway::policy
