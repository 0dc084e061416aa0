// This host's sidecar: whether it suits the applications, and how to make it.
#pragma once

#include "agent/setup/doctor/site.h"
#include "common/sidecar_health.h"

namespace giveway::doctor {

struct Sidecar {
  const Process* process = nullptr;
  Result<SidecarHealth> health = Failure("no sidecar runs");

  [[nodiscard]] bool Serves(int port) const { return health && health->port == port; }
};

[[nodiscard]] Result<SidecarHealth> AskSidecar(const Process& sidecar);

// Of several, the one on the applications' port.
[[nodiscard]] Sidecar FindSidecar(const Site& site, int port);

// One fix meets all the sidecar's needs, so that it restarts once.
[[nodiscard]] Commands BringUpSidecar(const Site& site, const Sidecar& running, int port);

// `sidecar` has a process.
void CheckSidecar(const Site& site, const Sidecar& sidecar, int port, Findings& findings);
void CheckSecretFile(Findings& findings);

}  // namespace giveway::doctor
