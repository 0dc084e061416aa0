// One look at the cluster, as gauges.
#pragma once

#include "agent/status/metrics.h"
#include "agent/ui/overview.h"

namespace giveway::ui {

void ExportCluster(const Overview& overview, status::Exposition& out);

}  // namespace giveway::ui
