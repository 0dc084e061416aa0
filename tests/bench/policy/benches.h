// The parts of `scripts/bench policy`. Each prints its figures, and says if its targets were met.
#pragma once

#include "agent/sim/model/scenario.h"

namespace giveway::bench {

[[nodiscard]] bool MeasureDecisions();
[[nodiscard]] bool MeasureSimulation(const sim::Scenario& scenario);

// What each factor of an executor's price adds to choosing by idleness, cache and uptime alone.
[[nodiscard]] bool MeasurePriceFactors(sim::Scenario scenario);

}  // namespace giveway::bench
