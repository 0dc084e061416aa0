// What Giveway is compared with.
#pragma once

#include <vector>

#include "agent/sim/model/cluster.h"

namespace giveway::sim {

struct Demand {
  int wanted = 0;
  bool served = false;  // of equal claims, those that hold something now come first

  bool operator==(const Demand&) const = default;
};

// The executors that the settings give to each workload on an empty cluster, for these demands.
[[nodiscard]] std::vector<int> IdealSplit(const Scenario& scenario,
                                          const policy::Settings& settings,
                                          const std::vector<Demand>& demands);

// Gives every application for good a maximum: its share when all are busy, and at least one.
void SplitStatically(const Scenario& scenario, Cluster& cluster);

// A central scheduler with the same shares that, like YARN's, sees only requests and containers.
// It kills the youngest containers 15 s after it has chosen them.
void PreemptBlindly(const Scenario& scenario, EventClock& clock, Cluster& cluster);

// The settings in force, once any change has begun.
[[nodiscard]] const policy::Settings& SettingsAt(const Scenario& scenario, Millis now);

}  // namespace giveway::sim
