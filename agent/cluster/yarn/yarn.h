// YARN's ResourceManager, through its REST API.
#pragma once

#include "agent/cluster/manager.h"
#include "agent/http/client.h"

namespace giveway::cluster {

[[nodiscard]] std::unique_ptr<Manager> ConnectYarn(const config::ClusterAccess& access,
                                                   policy::Millis timeout);

// From the reply to an anonymous GET of /ws/v1/cluster/info.
[[nodiscard]] bool LooksLikeYarn(const http::Reply& reply);

}  // namespace giveway::cluster
