// Predicts what a manager with queues and preemption is about to take by force.
#pragma once

#include "agent/cluster/manager.h"

namespace giveway::cluster {

// Predicts preemption for applications with agents, where their queue holds more than its ideal
// share and an application without an agent waits in a queue that holds less. Demand that has an
// agent is the policy's business: caps keep the manager from seeing more of it than will be served.
void ForecastPreemption(const Reported& with_agents, View& view);

}  // namespace giveway::cluster
