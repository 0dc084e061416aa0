// Spark's standalone master.
#pragma once

#include "agent/cluster/manager.h"

namespace giveway::cluster {

[[nodiscard]] std::unique_ptr<Manager> ConnectStandalone(const config::ClusterAccess& access,
                                                         policy::Millis timeout);

}  // namespace giveway::cluster
