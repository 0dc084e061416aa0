#include "agent/status/consumers.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "agent/config/quota.h"
#include "common/text.h"

namespace giveway::status {
namespace {

std::string DescribeQuota(const policy::Quota& quota) {
  std::vector<std::string> parts;
  for (const auto& [resource, amount] : quota) {
    parts.push_back(resource == "memory" ? FormatBytes(amount << 20)
                                         : config::FormatAmount(resource, amount));
  }
  return fmt::format("{}", fmt::join(parts, " and "));
}

std::string DescribeShare(const policy::Share& share) {
  std::string terms =
      share.weight == 0
          ? "borrow-only"
          : fmt::format("weight {:g}", static_cast<double>(share.weight) / policy::kUnitWeight);
  const auto add = [&](std::string_view word, const policy::Quota& quota) {
    if (!quota.empty()) terms += fmt::format(", {} {}", word, DescribeQuota(quota));
  };
  add("owns", share.owned);
  add("does not lend", share.unlent);
  add("min", share.min);
  add("max", share.max);
  if (share.order != policy::Order::kFair) terms += ", by " + EnumName(share.order);
  return terms;
}

std::string DescribeTerms(const policy::Settings& settings, const std::string& path) {
  const auto share_in = [&](const policy::Group& group) {
    const auto found = group.shares.find(path);
    return found == group.shares.end() ? policy::Share() : found->second;
  };
  const policy::Share general = share_in(settings.ungrouped);
  std::string terms = DescribeShare(general);
  for (const auto& [name, group] : settings.groups) {
    if (const policy::Share share = share_in(group); share != general) {
      terms += fmt::format("; on {}: {}", name, DescribeShare(share));
    }
  }
  return Printable(terms);
}

// Siblings stay in order: consumers before users, and each by name.
BranchRow& ChildOf(BranchRow& parent, const std::string& name, bool is_user) {
  std::vector<BranchRow>& children = parent.children;
  const auto key = std::tie(is_user, name);
  const auto place = std::partition_point(children.begin(), children.end(), [&](const auto& child) {
    return std::tie(child.is_user, child.name) < key;
  });
  if (place != children.end() && std::tie(place->is_user, place->name) == key) return *place;
  return *children.insert(place, {.name = name, .is_user = is_user});
}

void CountIn(BranchRow& branch, const ApplicationRow& row) {
  ++branch.applications;
  AddTo(branch.holds, row.holds);
  AddTo(branch.due, row.due);
}

}  // namespace

std::vector<BranchRow> GrowConsumerTree(const policy::Settings& settings,
                                        const std::vector<ApplicationRow>& applications) {
  BranchRow root;
  for (const auto& [path, consumer] : settings.consumers) {
    BranchRow* branch = &root;
    std::string so_far;
    for (const std::string& name : Split(path, '/')) {
      so_far += (so_far.empty() ? "" : "/") + name;
      branch = &ChildOf(*branch, name, false);
      if (branch->terms.empty()) branch->terms = DescribeTerms(settings, so_far);
    }
  }
  for (const ApplicationRow& row : applications) {
    BranchRow* branch = &root;
    for (const std::string& name : Split(row.consumer, '/')) {
      branch = &ChildOf(*branch, name, false);
      CountIn(*branch, row);
    }
    CountIn(ChildOf(*branch, row.application.user, true), row);
  }
  return std::move(root.children);
}

}  // namespace giveway::status
