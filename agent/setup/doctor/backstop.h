// The manager's own bound on applications that do not give way. A site may have reasons to go
// without, and those that do give way share all the same, so its lack is never a fault.
#pragma once

#include <chrono>

#include "agent/setup/doctor/site.h"

namespace giveway::doctor {

inline constexpr std::chrono::seconds kBackstopTimeout{10};

// Each needs site.view and site.config.
void CheckDefaultCores(const Site& site, Findings& findings);
void CheckPreemption(const Site& site, Findings& findings);
void CheckQuotas(const Site& site, Findings& findings);

// Of all nodes.
[[nodiscard]] policy::Resources CapacityOf(const cluster::View& view);

}  // namespace giveway::doctor
