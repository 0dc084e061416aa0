// What a cordoned node means to one application.
#pragma once

#include <algorithm>

#include "agent/policy/settings.h"
#include "agent/policy/snapshot.h"

namespace giveway::policy {

[[nodiscard]] inline bool MayRunOn(const Application& application, const Node& node) {
  return application.allowed_nodes.empty() ||
         std::ranges::count(application.allowed_nodes, node.id) > 0;
}

// Whether its executors on a leaving node are emptied and replaced. A driver that has not reported
// on the cordon may be too old to know of it, and would start them there again.
[[nodiscard]] inline bool MovesAwayFrom(const Application& application, const Node& node,
                                        const Settings& settings) {
  if (!node.cordoned) return settings.elastic;
  return !application.nowhere_else &&
         std::ranges::count(application.leftovers, node.host, &Leftovers::host) > 0;
}

}  // namespace giveway::policy
