// The last guard against thrash. The manager, not the policy, picks the node for an executor, so a
// move can be undone and made again without end. A donor that keeps growing back to no effect
// stops giving to that beneficiary, until the demand of either, the nodes or the configuration
// change.
#pragma once

#include <vector>

#include "agent/policy/decision.h"
#include "agent/policy/memory.h"
#include "agent/policy/state/cluster.h"

namespace giveway::policy {

// Counts the own drains that have ended, and fills in whom each application of `cluster` refuses.
[[nodiscard]] ThrashGuard ReviewThrashGuard(ThrashGuard thrash_guard, const Settings& settings,
                                            int self, Millis now, Cluster& cluster);

void NoteOwnDrains(const std::vector<Drain>& drains, const std::string& self,
                   ThrashGuard& thrash_guard);

// For the board.
[[nodiscard]] std::vector<std::string> Refused(const ThrashGuard& thrash_guard);

}  // namespace giveway::policy
