#include "agent/sim/model/ideal.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <string_view>
#include <utility>

#include "agent/policy/placement.h"

namespace giveway::sim {
namespace {

using ideal::kNobody;

constexpr double kUnbounded = std::numeric_limits<double>::infinity();
constexpr double kMillicoresInACore = 1000;

// With few users, their shares can still be far apart, and each executor is cheap to deal.
constexpr int kFewestUsersDealtFor = 16;
// A cluster of very few executors would otherwise be copied very often.
constexpr int kCopiesPerFineness = 4;

double TimesThatFit(const ideal::Amount& size, const ideal::Amount& room) {
  double times = kUnbounded;
  for (std::size_t kind = 0; kind < ideal::kKinds; ++kind) {
    if (size[kind] > 0) times = std::min(times, room[kind] / size[kind]);
  }
  return times;
}

// Numbers the keys in their own order, so that no tie depends on the order of the workloads.
template <typename Key>
void NumberInOrder(std::map<Key, int>& numbers) {
  int next = 0;
  for (auto& [key, number] : numbers) number = next++;
}

}  // namespace

// Deals out the cluster for one set of wishes.
class Ideal::Dealer {
 public:
  explicit Dealer(const Ideal& ideal)
      : ideal_(ideal), wishes_(ideal.wishes_), dealt_(wishes_.size()), left_(wishes_.size()) {
    std::map<int, int> places;
    for (const Wish& wish : wishes_) {
      const int shape = ideal.claims_[wish.claim].shape;
      const auto [place, added] = places.try_emplace(shape, shapes_.size());
      if (added) shapes_.push_back(&ideal.shapes_[shape]);
      shape_of_.push_back(place->second);
    }
    tables_.reserve(ideal.groups_.size());
    for (std::size_t group = 0; group < ideal.groups_.size(); ++group) LayTable(group);
  }

  // By wish, the mean over the copies.
  std::vector<ideal::Amount> Run() && {
    const std::int64_t enough =
        ideal_.fineness_ * std::max<std::int64_t>(std::ssize(wishes_), kFewestUsersDealtFor);
    std::int64_t executors = 0;
    int copies = 0;
    do {
      executors += DealCopy();
      ++copies;
    } while (executors < enough && copies < kCopiesPerFineness * ideal_.fineness_ &&
             std::ranges::any_of(left_, [](std::int64_t left) { return left > 0; }));
    for (ideal::Amount& amount : dealt_) {
      for (double& part : amount) part /= copies;
    }
    return std::move(dealt_);
  }

 private:
  // One group of nodes.
  struct Table {
    ideal::Tree tree;
    std::vector<int> nodes;            // in the order in which they are filled
    std::vector<std::size_t> cursors;  // by shape: no node before this one has room for it
    std::size_t shapes_with_room = 0;
  };

  void LayTable(std::size_t index) {
    const Group& group = ideal_.groups_[index];
    if (group.nodes.empty()) return;
    tables_.push_back({.tree = ideal::Tree(group.capacity, group.consumers.front().terms),
                       .nodes = LeastSoughtFirst(group.nodes),
                       .cursors = std::vector<std::size_t>(shapes_.size())});
    GrowTree(index, tables_.back().tree);
  }

  // Those who can run anywhere then leave the large and the special nodes to those who need them.
  [[nodiscard]] std::vector<int> LeastSoughtFirst(std::vector<int> nodes) const {
    std::vector<int> seekers(ideal_.room_.size());
    for (const Shape* shape : shapes_) {
      for (const int node : nodes) seekers[node] += shape->nodes[node] ? 1 : 0;
    }
    std::ranges::sort(nodes, {}, [&](int node) { return std::pair(seekers[node], node); });
    return nodes;
  }

  // Consumers, then users, then each user's kinds of executor. Where an order decides, the users
  // stand in one line, once for each priority or arrival.
  void GrowTree(std::size_t group, ideal::Tree& tree) const {
    const std::vector<Consumer>& consumers = ideal_.groups_[group].consumers;
    std::vector<int> branches(consumers.size(), kNobody);
    std::vector<int> lines = branches;
    branches.front() = ideal::Tree::kRoot;
    const auto branch_of = [&](const auto& self, int consumer) -> int {
      if (branches[consumer] == kNobody) {
        const Consumer& own = consumers[consumer];
        branches[consumer] = tree.AddConsumer(self(self, own.parent), own.terms);
      }
      return branches[consumer];
    };
    for (int consumer = 0; consumer < std::ssize(consumers); ++consumer) {
      if (consumers[consumer].terms.unlent != ideal::Amount{}) branch_of(branch_of, consumer);
    }

    std::map<std::pair<int, std::int64_t>, int> users;  // by user and precedence
    for (int wish = 0; wish < std::ssize(wishes_); ++wish) {
      const Claim& claim = ideal_.claims_[wishes_[wish].claim];
      const Shape& shape = ideal_.shapes_[claim.shape];
      if (!shape.groups[group]) continue;
      int parent = branch_of(branch_of, claim.consumer);
      std::int64_t precedence = 0;
      if (const auto order = consumers[claim.consumer].order; order != policy::Order::kFair) {
        if (lines[claim.consumer] == kNobody) lines[claim.consumer] = tree.AddBranch(parent);
        parent = lines[claim.consumer];
        precedence = order == policy::Order::kArrival ? claim.arrival : -claim.priority;
      }
      const auto [user, added] = users.try_emplace({claim.user, precedence});
      if (added) user->second = tree.AddBranch(parent, precedence);
      tree.AddClaim(user->second, wish, shape.size);
    }
  }

  // A wish that several groups can serve draws on them in turn.
  std::int64_t DealCopy() {
    free_ = ideal_.room_;
    std::ranges::transform(wishes_, left_.begin(), &Wish::executors);
    for (Table& table : tables_) {
      table.tree.BeginCopy();
      std::ranges::fill(table.cursors, 0);
      table.shapes_with_room = shapes_.size();
    }
    std::int64_t executors = 0;
    for (std::int64_t before = -1; std::exchange(before, executors) < executors;) {
      for (Table& table : tables_) executors += DealOne(table) ? 1 : 0;
    }
    return executors;
  }

  bool DealOne(Table& table) {
    for (; table.shapes_with_room > 0; table.tree.PassOver()) {
      const int wish = table.tree.Next();
      if (wish == kNobody) break;
      const int node = left_[wish] > 0 ? FindRoom(table, shape_of_[wish]) : kNobody;
      if (node == kNobody) continue;
      const Shape& shape = *shapes_[shape_of_[wish]];
      ideal::Amount executor = shape.size;
      executor[0] = std::min(shape.largest[0], free_[node][0]);
      if (!table.tree.WithinLimits(executor)) continue;
      table.tree.Give(executor);
      ideal::Add(free_[node], executor, -1);
      ideal::Add(dealt_[wish], executor);
      --left_[wish];
      return true;
    }
    return false;
  }

  // The first node that has room, which keeps the others whole for large executors.
  int FindRoom(Table& table, int shape) const {
    for (std::size_t& at = table.cursors[shape]; at < table.nodes.size();) {
      const int node = table.nodes[at];
      if (shapes_[shape]->nodes[node] && TimesThatFit(shapes_[shape]->size, free_[node]) >= 1) {
        return node;
      }
      if (++at == table.nodes.size()) --table.shapes_with_room;
    }
    return kNobody;
  }

  const Ideal& ideal_;
  const std::vector<Wish>& wishes_;
  std::vector<const Shape*> shapes_;  // that are wished for
  std::vector<int> shape_of_;         // by wish, among those
  std::vector<Table> tables_;
  std::vector<ideal::Amount> dealt_;  // by wish, in all copies
  std::vector<std::int64_t> left_;    // by wish, in this copy
  std::vector<ideal::Amount> free_;   // by node, in this copy
};

Ideal::Ideal(const Scenario& scenario, const policy::Settings& settings, int fineness)
    : fineness_(fineness) {
  std::set<std::string> named;
  for (const Workload& workload : scenario.workloads) {
    for (const auto& [name, count] : workload.identity.executor_size.named) {
      if (count > 0) named.insert(name);
    }
  }
  kinds_.insert(kinds_.end(), named.begin(), named.end());
  kinds_.resize(std::min(kinds_.size(), ideal::kKinds));
  ReadNodes(scenario, settings);
  ReadWorkloads(scenario, settings);
  shares_.resize(users_.size());
}

void Ideal::ReadNodes(const Scenario& scenario, const policy::Settings& settings) {
  for (const auto& [name, group] : settings.groups) groups_.push_back({.settings = &group});
  groups_.push_back({.settings = &settings.ungrouped});
  ConsumerAt("");
  for (Group& group : groups_) {
    group.consumers.front().terms.max = {};
    for (const auto& [path, share] : group.settings->shares) ConsumerAt(path);
  }
  for (const policy::Node& node : scenario.nodes) {
    Group& group = *std::find_if(groups_.begin(), groups_.end() - 1, [&](const Group& each) {
      return policy::InGroup(*each.settings, node);
    });
    group.nodes.push_back(static_cast<int>(room_.size()));
    ideal::Amount& room = room_.emplace_back(Measure(node.capacity));
    ideal::Add(capacity_, room);
    ideal::Add(group.capacity, room);
    ideal::Add(room, Measure(node.other_load), -1);
    ideal::Add(group.consumers.front().terms.max, room);
  }
}

int Ideal::ConsumerAt(const std::string& path) {
  if (const auto known = consumers_.find(path); known != consumers_.end()) return known->second;
  const std::size_t slash = path.rfind('/');
  const int parent =
      path.empty() ? kNobody : ConsumerAt(slash == std::string::npos ? "" : path.substr(0, slash));
  const policy::Share equal;
  for (Group& group : groups_) {
    const auto stated = group.settings->shares.find(path);
    const policy::Share& share = stated == group.settings->shares.end() ? equal : stated->second;
    group.consumers.push_back(
        {.parent = parent,
         .order = share.order,
         .terms = {.weight = static_cast<double>(share.weight) / policy::kUnitWeight,
                   .owned = Measure(share.owned, 0),
                   .unlent = Measure(share.unlent, 0),
                   .min = Measure(share.min, 0),
                   .max = Measure(share.max, kUnbounded)}});
  }
  return consumers_.emplace(path, consumers_.size()).first->second;
}

void Ideal::ReadWorkloads(const Scenario& scenario, const policy::Settings& settings) {
  const std::vector<Workload>& workloads = scenario.workloads;
  std::map<User, int> users;
  std::map<std::pair<ideal::Amount, std::vector<std::string>>, int> shapes;
  std::vector<std::pair<decltype(users)::iterator, decltype(shapes)::iterator>> keys;
  keys.reserve(workloads.size());
  for (const Workload& workload : workloads) {
    const policy::Application& own = workload.identity;
    User user{std::string(policy::Place(settings, own).consumer), own.user};
    keys.emplace_back(users.try_emplace(std::move(user)).first,
                      shapes.try_emplace({Measure(own.executor_size), own.allowed_nodes}).first);
  }
  NumberInOrder(users);
  NumberInOrder(shapes);
  for (const auto& [user, number] : users) users_.push_back(user);
  for (const auto& [key, number] : shapes) {
    shapes_.push_back(ShapeOf(scenario, key.first, key.second));
  }

  std::vector<Claim> claims;
  claims.reserve(workloads.size());
  for (const auto& [user, shape] : keys) {
    const int consumer = ConsumerAt(user->first.consumer);
    const auto served_by = [&](policy::Order order) {
      return std::ranges::any_of(
          groups_, [&](const Group& group) { return group.consumers[consumer].order == order; });
    };
    const Workload& workload = workloads[claims.size()];
    // Of those that arrive together, the scenario's first is the oldest.
    const std::int64_t place = workload.arrives.count() * std::ssize(keys) + std::ssize(claims);
    claims.push_back(
        {.user = user->second,
         .consumer = consumer,
         .priority = served_by(policy::Order::kPriority) ? workload.identity.priority : 0,
         .arrival = served_by(policy::Order::kArrival) ? place : 0,
         .shape = shape->second});
  }
  const std::set distinct(claims.begin(), claims.end());
  claims_.assign(distinct.begin(), distinct.end());
  for (const Claim& claim : claims) {
    claim_of_.push_back(
        static_cast<int>(std::ranges::lower_bound(claims_, claim) - claims_.begin()));
  }
}

Ideal::Shape Ideal::ShapeOf(const Scenario& scenario, const ideal::Amount& size,
                            const std::vector<std::string>& allowed_nodes) const {
  Shape shape{.size = size,
              .largest = size,
              .nodes = std::vector<bool>(room_.size()),
              .groups = std::vector<bool>(groups_.size())};
  const bool takes_all_cores = size[0] == 0;
  if (takes_all_cores) shape.size[0] = kMillicoresInACore;
  const std::set<std::string_view> allowed(allowed_nodes.begin(), allowed_nodes.end());
  for (std::size_t group = 0; group < groups_.size(); ++group) {
    for (const int node : groups_[group].nodes) {
      const double times = std::floor(TimesThatFit(shape.size, room_[node]));
      if (times < 1 || (!allowed.empty() && !allowed.contains(scenario.nodes[node].id))) continue;
      shape.nodes[node] = true;
      shape.groups[group] = true;
      shape.most += takes_all_cores ? 1 : static_cast<std::int64_t>(times);
      if (takes_all_cores) shape.largest[0] = std::max(shape.largest[0], room_[node][0]);
    }
  }
  return shape;
}

ideal::Amount Ideal::Measure(const policy::Quota& quota, double unnamed) const {
  ideal::Amount amount{};
  for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
    const auto stated = quota.find(kinds_[kind]);
    amount[kind] = stated == quota.end() ? unnamed : static_cast<double>(stated->second);
  }
  return amount;
}

ideal::Amount Ideal::Measure(const policy::Resources& resources) const {
  ideal::Amount amount = resources.named.empty() ? ideal::Amount{} : Measure(resources.named, 0);
  amount[0] = static_cast<double>(resources.millicores);
  amount[1] = static_cast<double>(resources.memory_mib);
  return amount;
}

const std::vector<double>& Ideal::Shares(const std::vector<Demand>& demands) {
  std::vector<Wish> parts;
  parts.reserve(demands.size());
  for (const auto& [workload, executors] : demands) {
    if (executors > 0) parts.push_back({claim_of_[workload], executors});
  }
  std::ranges::sort(parts, {}, &Wish::claim);
  std::vector<Wish> wishes;
  wishes.reserve(parts.size());
  for (const auto& [claim, executors] : parts) {
    if (wishes.empty() || wishes.back().claim != claim) wishes.push_back({.claim = claim});
    std::int64_t& sum = wishes.back().executors;
    sum = std::min(sum + executors, shapes_[claims_[claim].shape].most);
  }
  if (wishes == wishes_) return shares_;

  for (const Wish& wish : wishes_) shares_[claims_[wish.claim].user] = 0;
  wishes_ = std::move(wishes);
  const std::vector<ideal::Amount> dealt = Dealer(*this).Run();
  // A user's claims are next to each other.
  for (std::size_t wish = 0; wish < wishes_.size();) {
    const int user = claims_[wishes_[wish].claim].user;
    ideal::Amount sum{};
    for (; wish < wishes_.size() && claims_[wishes_[wish].claim].user == user; ++wish) {
      ideal::Add(sum, dealt[wish]);
    }
    shares_[user] = ShareOf(sum);
  }
  return shares_;
}

}  // namespace giveway::sim
