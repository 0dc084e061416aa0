// Lends the idle cores of each node to its busy executors, as slots beyond their own. A lender is
// never limited: when it has work again, the loan just ends.
#pragma once

#include <vector>

#include "agent/policy/damping/history.h"
#include "agent/policy/decision.h"
#include "agent/policy/state/cluster.h"

namespace giveway::policy {

// Call once the moves are planned. Fills in what `standings`, by application, say of slots, and
// adds the loans to the trees.
void LendSlots(Cluster& cluster, bool single_look, Timer& timer, std::vector<Standing>& standings);

}  // namespace giveway::policy
