// A small cluster and its faults, from a seed.
#pragma once

#include "agent/sim/model/scenario.h"

namespace giveway::sim {

// After the last fault, sharing must be in order again within this time.
inline constexpr Millis kResumesWithin{30'000};

// Each application is a consumer of its own, and all executors are of one size, so that anybody can
// work out the fair shares. Demand is steady from CalmFrom on.
[[nodiscard]] Scenario DrawFaultyScenario(std::uint64_t seed);

// When the last fault ends, or the last application arrives. Clocks that are apart and agents that
// are never upgraded stay as they are.
[[nodiscard]] Millis CalmFrom(const Scenario& scenario);

}  // namespace giveway::sim
