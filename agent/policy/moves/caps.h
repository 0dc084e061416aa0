// Turns planned holdings into caps: the hold that keeps freed room for its beneficiary.
#pragma once

#include <optional>
#include <vector>

#include "agent/policy/moves/planner.h"
#include "agent/policy/state/cluster.h"

namespace giveway::policy {

// By application.
[[nodiscard]] std::vector<std::optional<int>> ChooseCaps(const Cluster& cluster, const Moves& moves,
                                                         bool may_grow);

}  // namespace giveway::policy
