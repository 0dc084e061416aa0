// The board's keys as Lease objects in a Kubernetes cluster.
#pragma once

#include <memory>
#include <string>

#include "agent/board/store/store.h"
#include "agent/config/cluster_access.h"

namespace giveway::board {

// With no namespace, it writes to its own and reads the records of all that it may. The server is
// the cluster's manager if that is Kubernetes, or else the one that kubectl would use.
[[nodiscard]] std::unique_ptr<Store> OpenLeases(const std::string& space,
                                                const config::ClusterAccess& cluster);

// As Open, for a known cluster. On Kubernetes its Leases are the default board.
[[nodiscard]] Result<std::unique_ptr<Board>> OpenFor(const config::ClusterAccess& cluster,
                                                     const std::string& url,
                                                     const config::BoardAccess& access);

}  // namespace giveway::board
