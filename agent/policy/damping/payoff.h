// Whether a move is worth the start of an executor.
#pragma once

#include <optional>

#include "agent/policy/state/cluster.h"

namespace giveway::policy {

// The longest that a drain may take, if one more executor is to be up before the work is over.
// Negative if it would not be worth its start even at once. Absent if the work is unknown.
[[nodiscard]] std::optional<Millis> PaysWithin(const Cluster& cluster,
                                               const ApplicationState& taker);

// How long an executor must be idle before it is spare. That is more than `idle_timeout` if its
// application's last pause was too short for a start each way.
[[nodiscard]] Millis SpareAfter(const Cluster& cluster, const ApplicationState& donor);

}  // namespace giveway::policy
