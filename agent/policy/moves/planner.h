// Chooses the moves: who takes free room, who gives way to whom, and which drains are called off.
#pragma once

#include "agent/policy/moves/draft.h"

namespace giveway::policy {

// Leaves `cluster` as it will be once the moves are done.
[[nodiscard]] Moves PlanMoves(const Settings& settings, bool single_look, Cluster& cluster,
                              Timer& timer);

}  // namespace giveway::policy
