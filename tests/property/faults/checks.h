// What must hold in every run, whatever its faults.
#pragma once

#include <map>
#include <string>

#include "agent/sim/model/simulation.h"
#include "tests/property/reasons/check.h"

namespace giveway::sim {

struct Verdict {
  Outcome outcome;
  std::map<std::string, std::string> broken;  // by check: how it first failed
  CauseCounts causes;
};

// For a scenario from DrawFaultyScenario.
[[nodiscard]] Verdict PlayAndCheck(const Scenario& scenario, const Fleet::Options& agents);

}  // namespace giveway::sim
