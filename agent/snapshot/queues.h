// The manager's queues: the shares where the operator states none, and a bound on demand in any
// case.
#pragma once

#include "agent/cluster/manager.h"

namespace giveway::snapshot {

void FollowQueues(const std::vector<cluster::Queue>& queues, policy::Settings& settings,
                  policy::Snapshot& snapshot);

}  // namespace giveway::snapshot
