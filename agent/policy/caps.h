// Turns planned holdings into caps: the hold that keeps freed room for its beneficiary.
#pragma once

#include <optional>
#include <vector>

#include "agent/policy/cluster.h"
#include "agent/policy/planner.h"

namespace giveway::policy {

// By application.
[[nodiscard]] std::vector<std::optional<int>> ChooseCaps(const Cluster& cluster, const Moves& moves,
                                                         bool may_grow);

}  // namespace giveway::policy
