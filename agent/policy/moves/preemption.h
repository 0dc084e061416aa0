// Which executors answer the manager's "give back this much, by then".
#pragma once

#include <vector>

#include "agent/policy/moves/victim_rules.h"
#include "agent/policy/state/cluster.h"

namespace giveway::policy {

// Those that the manager insists on, and that are not leaving yet.
[[nodiscard]] std::vector<int> NamedForPreemption(const Cluster& cluster, int application);

// The cheapest next one towards the amount, of which every leaving executor is a part; or kNone.
[[nodiscard]] int NextForPreemption(Cluster& cluster, const VictimRules& rules, int application);

[[nodiscard]] bool IsNamed(const Application& application, const std::string& executor);

// True if the preemption request can only be met while this executor goes on draining.
[[nodiscard]] bool IsOwed(const Application& application, const std::string& executor);

// The draining executors whose tasks must end now, and no more than the manager has announced. It
// would kill them a moment later, and the blocks with them.
[[nodiscard]] std::vector<std::string> Overdue(const Application& application);

}  // namespace giveway::policy
