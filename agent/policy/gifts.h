// The last guard against thrash. The manager, not the plan, picks the node for an executor, so a
// move can be undone and made again without end. A donor that keeps growing back to no effect
// stops giving to that beneficiary, until demand, the nodes or the plan change.
#pragma once

#include <vector>

#include "agent/policy/cluster.h"
#include "agent/policy/memory.h"
#include "agent/policy/plan.h"

namespace giveway::policy {

// Counts the own drains that have ended, and fills in whom each application of `cluster` refuses.
[[nodiscard]] Gifts ReviewGifts(Gifts gifts, const Settings& settings, int self, Cluster& cluster);

void NoteGifts(const std::vector<Drain>& drains, const std::string& self, Gifts& gifts);

// For the board.
[[nodiscard]] std::vector<std::string> Refused(const Gifts& gifts);

}  // namespace giveway::policy
