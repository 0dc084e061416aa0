#include "agent/setup/doctor/backstop.h"

namespace giveway::doctor {

policy::Resources CapacityOf(const cluster::View& view) {
  policy::Resources capacity;
  for (const policy::Node& node : view.nodes) capacity += node.capacity;
  return capacity;
}

void CheckBackstop(Site& site, Findings& findings) {
  if (!site.view) return findings.Skip("it needs the manager");
  if (site.OnYarn()) return CheckPreemption(site, findings);
  if (site.view->nodes.empty()) return findings.Skip("it needs a node");
  if (site.kind == config::ManagerKind::kKubernetes) return CheckQuotas(site, findings);
  CheckDefaultCores(site, findings);
}

}  // namespace giveway::doctor
