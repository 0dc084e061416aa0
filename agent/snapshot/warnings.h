// Where a configuration may not mean, on this cluster, what its writer did.
#pragma once

#include <string>
#include <vector>

#include "agent/snapshot/input.h"

namespace giveway::snapshot {

// Those that need more than the snapshot has. `settings` are the file's.
[[nodiscard]] std::vector<std::string> ViewWarnings(const policy::Settings& settings,
                                                    const cluster::View& view);

// All of them. It goes through every node, so it is not for each round.
[[nodiscard]] std::vector<std::string> Warnings(const DecisionInput& input);

}  // namespace giveway::snapshot
