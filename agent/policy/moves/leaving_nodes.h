// What a decision does about nodes that the manager is taking out, or that are cordoned. Their room
// is of use to nobody, and their disks keep nothing.
#pragma once

#include "agent/policy/moves/draft.h"

namespace giveway::policy {

// Calls off the drains that make room there. Under a cordon, or in an elastic cluster, it drains
// every executor there for the sake of its data. It comes before all other moves.
void GiveUpLeavingNodes(Draft& draft);

// Keeps the emptied executors there alive for as long as the manager would start others in their
// room. Once the node is full of them, the manager looks elsewhere.
void HoldOnCordonedNodes(const Cluster& cluster, std::vector<Standing>& standings);

// How far a branch will be above its limit once those nodes have gone.
[[nodiscard]] Amount ExcessThatStays(const Cluster& cluster, int pool, int branch);

}  // namespace giveway::policy
