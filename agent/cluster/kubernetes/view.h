// Turns Kubernetes' objects into a view of the cluster. No I/O.
#pragma once

#include <string>

#include "agent/cluster/kubernetes/pods.h"
#include "agent/cluster/manager.h"

namespace giveway::cluster {

class ViewBuilder {
 public:
  // Of the whole cluster. Each namespace is a queue, limited by its quotas.
  [[nodiscard]] View OfNodes(const Objects& objects);

  // Of one namespace, whose quota stands for a single node.
  [[nodiscard]] Result<View> OfQuota(const Objects& objects, const std::string& space);

 private:
  Models models_;
};

}  // namespace giveway::cluster
