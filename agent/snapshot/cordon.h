// Turns the cordons that are in force into nodes that are leaving.
#pragma once

#include <string>
#include <vector>

#include "agent/policy/settings.h"
#include "agent/policy/snapshot.h"

namespace giveway::snapshot {

// Marks the nodes of cordoned hosts, and the applications that no other host has room for. A host
// stays in use while it is the only one, or the only place for some application's first executor.
void ApplyCordons(const policy::Settings& settings, policy::Snapshot& snapshot);

// None while sharing is paused.
[[nodiscard]] std::vector<std::string> CordonedHosts(const policy::Snapshot& snapshot);

// After ApplyCordons: whether a cordoned host stays in use.
[[nodiscard]] bool IsPutOff(const policy::Snapshot& snapshot, const std::string& host);

// Likewise: the cordoned hosts that an application is to move its work and data from.
[[nodiscard]] std::vector<std::string> HostsToLeave(const policy::Snapshot& snapshot,
                                                    const policy::Application& application);

}  // namespace giveway::snapshot
