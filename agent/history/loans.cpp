#include "agent/history/loans.h"

#include <algorithm>
#include <set>

#include "agent/policy/placement.h"
#include "common/text.h"

namespace giveway::history {
namespace {

constexpr double kRoundingError = 1e-6;

double PartOf(double part, double whole) { return whole > 0 ? std::min(part / whole, 1.0) : 0; }

// One consumer, or one user in it, for one resource on one group of nodes.
struct Owner {
  std::string path;  // of the consumer
  bool is_user = false;
  double owned = 0;
  double unlent = 0;
  std::map<std::size_t, double> applications;  // what each of its own holds
  std::map<std::string, Owner> children;

  // The rest is Weigh's. Its members are its children and its own applications.
  double held = 0;
  double excess = 0;     // that its members hold beyond what they own
  double spare = 0;      // that it owns, no child owns, and no member holds
  double offered = 0;    // by its children
  double exchanged = 0;  // between its members

  Owner& Below(const std::string& consumer) {
    Owner* owner = this;
    for (const std::string& name : Split(consumer, '/')) {
      const std::string below = owner->path.empty() ? name : owner->path + "/" + name;
      owner = &owner->children[name];
      owner->path = below;
    }
    return *owner;
  }

  Owner& User(const std::string& name) {
    Owner& user = children["/" + name];  // as no consumer is named
    user.path = path;
    user.is_user = true;
    return user;
  }

  // Those below it count as owning what it does, in parts by their weights.
  void DivideByWeight(const policy::Group& group) {
    const auto weight = [&](const Owner& child) {
      const auto found = child.is_user ? group.shares.end() : group.shares.find(child.path);
      return static_cast<double>(found == group.shares.end() ? policy::kUnitWeight
                                                             : found->second.weight);
    };
    double all = 0;
    for (const auto& [name, child] : children) all += weight(child);
    for (auto& [name, child] : children) {
      child.owned = owned * PartOf(weight(child), all);
      child.DivideByWeight(group);
    }
  }

  [[nodiscard]] double Beyond() const { return std::max(held - owned, 0.0); }
  [[nodiscard]] double Left() const { return spare + offered - exchanged; }
  [[nodiscard]] double Offer() const {
    return std::min(std::max(owned - std::max(held, unlent), 0.0), Left());
  }

  // Members use what no child owns before they borrow from one.
  void Weigh() {
    double common = owned;
    for (const auto& [place, amount] : applications) held += amount;
    excess = held;
    for (auto& [name, child] : children) {
      child.Weigh();
      common -= child.owned;
      held += child.held;
      excess += child.Beyond();
      offered += child.Offer();
    }
    common = std::max(common, 0.0);
    spare = std::max(common - excess, 0.0);
    exchanged = std::min(std::max(excess - common, 0.0), offered);
  }

  // A user's applications lend by what each lacks of an equal part.
  void Credit(double lent, std::size_t resource, Loans& loans) const {
    if (!is_user) {
      loans.consumers[path][kLent + resource] += lent;
      return;
    }
    const double equal = owned / static_cast<double>(applications.size());
    double lacked = 0;
    for (const auto& [place, amount] : applications) lacked += std::max(equal - amount, 0.0);
    for (const auto& [place, amount] : applications) {
      if (amount < equal)
        loans.applications[place][kLent + resource] += lent * PartOf(equal - amount, lacked);
    }
  }

  // Divides what it lends and borrows outside, and what its members exchange, in proportion.
  void Settle(double lent, double borrowed, std::size_t resource, Loans& loans) const {
    const double own_part = spare * PartOf(lent, Left());
    if (own_part > kRoundingError) Credit(own_part, resource, loans);
    const double lending = PartOf(exchanged + lent - own_part, offered);
    const double borrowing = PartOf(exchanged + borrowed, excess);
    for (const auto& [place, amount] : applications) {
      if (amount * borrowing > kRoundingError)
        loans.applications[place][kBorrowed + resource] += amount * borrowing;
    }
    for (const auto& [name, child] : children) {
      child.Settle(child.Offer() * lending, child.Beyond() * borrowing, resource, loans);
    }
  }
};

const policy::Group& GroupOf(const policy::Settings& settings, const policy::Node& node) {
  for (const auto& [name, group] : settings.groups) {
    if (policy::InGroup(group, node)) return group;
  }
  return settings.ungrouped;
}

double Stated(const policy::Quota& quota, std::size_t resource) {
  const auto found = quota.find(resource == 0 ? "cores" : "memory");
  return found == quota.end() ? 0 : static_cast<double>(found->second);
}

bool HasOwners(const policy::Group* group) {
  return std::ranges::any_of(group->shares, [](const auto& item) {
    return Stated(item.second.owned, 0) > 0 || Stated(item.second.owned, 1) > 0;
  });
}

// With `by_weight`, whoever has an application counts as owning a part.
void AddOwnersLoans(const snapshot::DecisionInput& input, const status::Status& status,
                    const policy::Group& group, bool by_weight, std::size_t resource,
                    Loans& loans) {
  const auto measured = [&](const policy::Resources& size) {
    return static_cast<double>(resource == 0 ? size.millicores : size.memory_mib);
  };
  Owner root;
  for (const auto& [path, share] : group.shares) {
    if (path.empty() || Stated(share.owned, resource) == 0) continue;
    Owner& owner = root.Below(path);
    owner.owned = Stated(share.owned, resource);
    owner.unlent = Stated(share.unlent, resource);
  }
  if (root.children.empty() && !by_weight) return;
  std::set<std::string_view> nodes;
  for (const policy::Node& node : input.snapshot.nodes) {
    if (&GroupOf(input.settings, node) != &group) continue;
    nodes.insert(node.id);
    root.owned += std::max(measured(node.capacity) - measured(node.other_load), 0.0);
  }
  for (std::size_t place = 0; place < status.applications.size(); ++place) {
    const status::ApplicationRow& row = status.applications[place];
    // Which node has its driver is not known.
    double held = &group == &input.settings.ungrouped ? measured(row.application.other_load) : 0;
    root.owned += held;
    for (const policy::Executor& executor : row.application.executors) {
      if (nodes.contains(executor.node)) held += measured(executor.size);
    }
    Owner& consumer = root.Below(row.consumer);
    (by_weight ? consumer.User(row.application.user) : consumer).applications[place] = held;
  }
  if (by_weight) root.DivideByWeight(group);
  root.Weigh();
  root.Settle(0, 0, resource, loans);
}

// Extra tasks run on a node's unheld cores first, and then on its free slots in proportion.
void AddSlotLoans(const policy::Snapshot& snapshot, const status::Status& status, Loans& loans) {
  struct Cores {
    double borrowed = 0;
    double unheld = 0;
    double free = 0;
    std::vector<std::pair<std::size_t, double>> lenders;
  };
  std::map<std::string_view, Cores> nodes;
  for (const policy::Node& node : snapshot.nodes) {
    nodes[node.id].unheld =
        static_cast<double>(node.capacity.millicores - node.other_load.millicores);
  }
  for (std::size_t place = 0; place < status.applications.size(); ++place) {
    const policy::Application& application = status.applications[place].application;
    for (const policy::Executor& executor : application.executors) {
      Cores& cores = nodes[executor.node];
      cores.unheld -= static_cast<double>(executor.size.millicores);
      const auto& [facts, work] = std::tie(executor.facts, application.work);
      if (!facts || !work || facts->slots == 0 || executor.other_profile) continue;
      const double extra = static_cast<double>(facts->running_tasks - facts->slots) *
                           static_cast<double>(work->task_millicores);
      if (extra > 0) {
        loans.applications[place][kSlotsBorrowed] += extra;
        cores.borrowed += extra;
      } else if (extra < 0 && work->pending_tasks == 0 && application.fixed.empty()) {
        cores.lenders.emplace_back(place, -extra);
        cores.free -= extra;
      }
    }
  }
  for (const auto& [id, cores] : nodes) {
    const double lending = PartOf(cores.borrowed - std::max(cores.unheld, 0.0), cores.free);
    if (lending <= 0) continue;
    for (const auto& [place, free] : cores.lenders) {
      loans.applications[place][kSlotsLent] += free * lending;
    }
  }
}

}  // namespace

Loans FindLoans(const snapshot::DecisionInput& input, const status::Status& status) {
  std::vector<const policy::Group*> groups = {&input.settings.ungrouped};
  groups.reserve(1 + input.settings.groups.size());
  for (const auto& [name, group] : input.settings.groups) groups.push_back(&group);
  const bool by_weight = std::ranges::none_of(groups, HasOwners);
  Loans loans;
  for (const policy::Group* group : groups) {
    for (const std::size_t resource : {0, 1}) {
      AddOwnersLoans(input, status, *group, by_weight, resource, loans);
    }
  }
  AddSlotLoans(input.snapshot, status, loans);
  return loans;
}

}  // namespace giveway::history
