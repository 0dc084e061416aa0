// Reads a scenario file: a configuration, with nodes and applications.
#pragma once

#include <string>

#include "agent/sim/model/scenario.h"
#include "common/result.h"

namespace giveway::sim {

// The steady demand of an application that states none.
inline constexpr int kUnlimitedDemand = 100'000;

[[nodiscard]] Result<Scenario> ReadScenario(const std::string& path);

}  // namespace giveway::sim
