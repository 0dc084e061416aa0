// What Giveway is compared with.
#pragma once

#include "agent/sim/model/cluster.h"

namespace giveway::sim {

// Gives every application for good a maximum: its share when all are busy, and at least one.
void SplitStatically(const Scenario& scenario, Cluster& cluster);

// A central scheduler with the same shares that, like YARN's, sees only requests and containers.
// It kills the youngest containers 15 s after it has chosen them.
void PreemptBlindly(const Scenario& scenario, EventClock& clock, Cluster& cluster);

// The settings in force, once any change has begun.
[[nodiscard]] const policy::Settings& SettingsAt(const Scenario& scenario, Millis now);

}  // namespace giveway::sim
