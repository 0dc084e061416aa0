// Divides a pool down its tree as if executors could be split.
#include <algorithm>
#include <span>
#include <tuple>

#include "agent/policy/shares/tree.h"

namespace giveway::policy {
namespace {

// The rest may go to the users who have no executor. One who holds just nine tenths still gives
// one.
constexpr double kFloor = 0.9 - 1e-6;

// One child's part in a division, in parts of the pool.
struct Claimant {
  int branch;
  std::pair<bool, std::int64_t> precedence;  // a lower one is served in full first
  double weight;
  double owned;
  double least;
  double most;
  double gets = 0;
};

// Raises all to one level, by their weights, until `spare` is used up. Returns what is left.
double Raise(std::span<Claimant> claimants, double spare) {
  if (claimants.size() == 1) {
    Claimant& only = claimants.front();
    only.gets = std::min(only.least + spare, only.most);
    return spare + only.least - only.gets;
  }
  std::vector<std::pair<double, double>> slopes;  // the level at which it changes, and by how much
  for (const Claimant& each : claimants) {
    slopes.emplace_back((each.least - each.owned) / each.weight, each.weight);
    slopes.emplace_back((each.most - each.owned) / each.weight, -each.weight);
  }
  std::sort(slopes.begin(), slopes.end());
  double level = 0;
  double slope = 0;
  for (const auto& [at, change] : slopes) {
    if (slope * (at - level) > spare) {
      level += std::exchange(spare, 0) / slope;
      break;
    }
    spare -= slope * (at - level);
    level = at;
    slope += change;
  }
  for (Claimant& each : claimants) {
    each.gets = std::clamp(each.owned + level * each.weight, each.least, each.most);
  }
  return spare;
}

void Fill(std::vector<Claimant>& claimants, double total) {
  double least = 0;
  for (const Claimant& each : claimants) least += each.least;
  if (least >= total) {
    for (Claimant& each : claimants) each.gets = least > 0 ? each.least * total / least : 0;
    return;
  }
  double spare = total - least;
  for (auto first = claimants.begin(); first != claimants.end();) {
    const auto last = std::find_if(first, claimants.end(), [&](const Claimant& each) {
      return each.precedence != first->precedence;
    });
    spare = std::max(Raise({first, last}, spare), 0.0);
    first = last;
  }
}

// As much of `demand` as `quota` covers.
Amount Within(Amount demand, const Amount& quota) {
  const Fraction needed = DominantShare(demand, quota);
  if (needed <= Fraction{1, 1}) return demand;
  for (std::int64_t& amount : demand.of) {
    amount = static_cast<std::int64_t>(amount * needed.under / needed.over);
  }
  return demand;
}

Amount Guaranteed(const Amount& demand, const Amount& guarantee) {
  return Least(demand, guarantee) == Amount{} ? Amount{} : Within(demand, guarantee);
}

}  // namespace

void ShareTree::Divide(std::vector<Demand> demands, double free) {
  // A branch's index is above its parent's.
  for (int at = Size() - 1; at > kRoot; --at) {
    Demand& demand = demands[at];
    if (branches_[at].terms != kNone) {
      const Terms& terms = accounts_[branches_[at].terms].terms;
      demand.most = Least(Within(demand.most, terms.max), terms.max);
      demand.least = Most(demand.least, Most(Guaranteed(demand.most, terms.owned),
                                             Guaranteed(demand.most, terms.min)));
    }
    demand.most = Most(demand.most, demand.least);
    Demand& above = demands[branches_[at].parent];
    above.least += demand.least;
    above.most += demand.most;
    // Executors of another size may fill the gaps.
    if (above.reach != demand.reach) above.reach = std::min(above.reach + demand.reach, 1.0);
  }

  std::vector<Claimant> claimants;
  for (int at = kRoot; at < Size(); ++at) {
    Branch& parent = branches_[at];
    claimants.clear();
    double held = 0;
    for (const int child : parent.children) {
      const Branch& branch = branches_[child];
      if (branch.application != kNone) break;
      const Demand& demand = demands[child];
      const Amount owned = branch.terms == kNone
                               ? Amount{}
                               : Guaranteed(demand.most, accounts_[branch.terms].terms.owned);
      const double least = Part(demand.least);
      claimants.push_back({.branch = child,
                           .precedence = {branch.weight == 0, branch.precedence},
                           .weight = static_cast<double>(std::max<std::int64_t>(branch.weight, 1)),
                           .owned = Part(owned),
                           .least = least,
                           .most = std::max(std::min(Part(demand.most), demand.reach), least)});
      held += Part(branch.usage);
    }
    if (at == kRoot) {
      // What an owner keeps free is not there to be shared.
      parent.share = Part(parent.usage) + (sets_aside_ ? 0 : free);
      parent.floor = kFloor * parent.share;
    }
    std::ranges::sort(claimants, {},
                      [](const Claimant& each) { return std::tie(each.precedence, each.branch); });
    // Children with different dominant resources hold more between them than their parent does.
    const double scale = held > 0 ? held / Part(parent.usage) : 1;
    Fill(claimants, scale * parent.share);
    for (const Claimant& each : claimants) branches_[each.branch].share = each.gets;
    Fill(claimants, scale * parent.floor);
    for (const Claimant& each : claimants) branches_[each.branch].floor = each.gets;
    parent.floor = std::max(parent.floor, kFloor * parent.share);
  }
}

}  // namespace giveway::policy
