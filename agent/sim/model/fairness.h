// Measures what each user held against their ideal share, over the time in which they had demand.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "agent/sim/model/driver.h"
#include "agent/sim/model/ideal.h"

namespace giveway::sim {

// All shares are dominant shares of the whole cluster, at the samples at which the user had demand.
struct UserShare {
  User user;
  Millis with_demand{0};
  double held = 0;   // the mean. Surplus counts, since a turn is one, but never beyond the demand.
  double ideal = 0;  // the mean
  double lowest_ideal = 1;
  double largest_executor = 0;  // that the user asked for

  [[nodiscard]] double Figure() const { return ideal > 0 ? std::min(held / ideal, 1.0) : 1; }
};

// Of the users who were ever owed anything.
struct Fairness {
  double mean = 1;
  double worst = 1;
  std::optional<User> worst_off;  // if anybody got less than their ideal
};

[[nodiscard]] Fairness FairnessOf(const std::vector<UserShare>& users);

class FairnessMeter {
 public:
  static constexpr int kFine = 90;   // for a figure that people read
  static constexpr int kCoarse = 6;  // for a check that allows for an executor

  explicit FairnessMeter(const Scenario& scenario, int fineness = kFine)
      : scenario_(scenario), fineness_(fineness) {}

  // The drivers are in the scenario's order. A sample stands for the time since the last one.
  void Sample(const std::deque<Driver>& drivers, Millis now);

  // Those who had demand at some sample, by consumer and name.
  [[nodiscard]] std::vector<UserShare> Users() const;

 private:
  // A user at one sample.
  struct Moment {
    ideal::Amount held{};
    ideal::Amount wanted{};
    double largest_executor = 0;
    bool present = false;
  };

  void Follow(const policy::Settings& settings);
  void Note(int user, const Moment& moment, double ideal, Millis lasted);

  const Scenario& scenario_;
  int fineness_;
  Millis sampled_{0};
  std::map<User, UserShare> shares_;

  // A change of the settings can put users in other consumers.
  const policy::Settings* settings_ = nullptr;
  std::optional<Ideal> ideal_;
  std::vector<Moment> moments_;      // by the ideal's user
  std::vector<UserShare*> entries_;  // likewise, in `shares_`
};

}  // namespace giveway::sim
