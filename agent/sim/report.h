// The outcomes of a scenario, for people and for programs. Giveway's outcome comes first.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/sim/model/simulation.h"

namespace giveway::sim {

[[nodiscard]] std::string_view TitleOf(Sharing sharing);
[[nodiscard]] std::string Headline(const Scenario& scenario);
[[nodiscard]] std::string FormatWork(Millis core_time);

[[nodiscard]] std::string TextReport(const Scenario& scenario,
                                     const std::vector<Outcome>& outcomes);
[[nodiscard]] std::string JsonReport(const Scenario& scenario,
                                     const std::vector<Outcome>& outcomes);

}  // namespace giveway::sim
