// Who held what over time, as SVG: one panel for each way of sharing.
#pragma once

#include <string>
#include <vector>

#include "agent/sim/model/simulation.h"

namespace giveway::sim {

[[nodiscard]] std::string Picture(const Scenario& scenario, const std::vector<Outcome>& outcomes);

}  // namespace giveway::sim
