// What the configuration's tree owes each user, in fractions of executors and with no exemption.
//
// Copies of the empty cluster are dealt out, executor by executor on real nodes, to whoever is
// furthest below their share. A user's ideal is the mean over the copies, so turns could reach it.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "agent/sim/model/ideal_tree.h"
#include "agent/sim/model/scenario.h"

namespace giveway::sim {

struct User {
  std::string consumer;  // empty: none
  std::string name;

  auto operator<=>(const User&) const = default;
};

class Ideal {
 public:
  struct Demand {
    std::size_t workload = 0;
    int executors = 0;
  };

  // About `fineness` executors are dealt for each user with demand, and time grows with that. The
  // error is about one executor, divided by the number of copies that this takes.
  Ideal(const Scenario& scenario, const policy::Settings& settings, int fineness);

  // By user, as dominant shares of the whole cluster. It is quick if the demands are as last time.
  [[nodiscard]] const std::vector<double>& Shares(const std::vector<Demand>& demands);

  [[nodiscard]] const std::vector<User>& Users() const { return users_; }
  [[nodiscard]] int UserOf(std::size_t workload) const { return claims_[claim_of_[workload]].user; }
  // Of an executor that takes all cores of its node, the largest that it can be.
  [[nodiscard]] const ideal::Amount& ExecutorOf(std::size_t workload) const {
    return shapes_[claims_[claim_of_[workload]].shape].largest;
  }
  [[nodiscard]] ideal::Amount Measure(const policy::Resources& resources) const;
  [[nodiscard]] double ShareOf(const ideal::Amount& amount) const {
    return ideal::PartOf(capacity_, amount);
  }

 private:
  class Dealer;

  // An executor's size, and where it can run.
  struct Shape {
    ideal::Amount size{};
    ideal::Amount largest{};
    std::vector<bool> nodes;
    std::vector<bool> groups;
    std::int64_t most = 0;  // that the cluster has room for
  };
  // Applications that the tree cannot tell apart are one claim, so splitting them changes nothing.
  struct Claim {
    int user = 0;
    int consumer = 0;
    int priority = 0;          // if some group serves its consumer by that
    std::int64_t arrival = 0;  // likewise: its place in line
    int shape = 0;

    auto operator<=>(const Claim&) const = default;
  };
  struct Wish {
    int claim = 0;
    std::int64_t executors = 0;

    auto operator<=>(const Wish&) const = default;
  };
  struct Consumer {
    int parent = ideal::kNobody;
    policy::Order order = policy::Order::kFair;
    ideal::Terms terms;
  };
  struct Group {
    const policy::Group* settings = nullptr;
    std::vector<int> nodes{};
    ideal::Amount capacity{};
    std::vector<Consumer> consumers{};  // by path, the root first
  };

  void ReadNodes(const Scenario& scenario, const policy::Settings& settings);
  void ReadWorkloads(const Scenario& scenario, const policy::Settings& settings);
  int ConsumerAt(const std::string& path);
  [[nodiscard]] Shape ShapeOf(const Scenario& scenario, const ideal::Amount& size,
                              const std::vector<std::string>& allowed_nodes) const;
  [[nodiscard]] ideal::Amount Measure(const policy::Quota& quota, double unnamed) const;

  int fineness_;
  std::vector<std::string> kinds_{"cores", "memory"};
  ideal::Amount capacity_{};
  std::vector<ideal::Amount> room_;  // by node
  std::vector<Group> groups_;
  std::map<std::string, int> consumers_;  // by path
  std::vector<User> users_;
  std::vector<Shape> shapes_;
  std::vector<Claim> claims_;  // sorted
  std::vector<int> claim_of_;  // by workload

  std::vector<Wish> wishes_;  // for which the shares were dealt
  std::vector<double> shares_;
};

}  // namespace giveway::sim
