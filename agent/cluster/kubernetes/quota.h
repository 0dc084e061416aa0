// What a namespace's resource quotas leave to its Spark executors.
#pragma once

#include <vector>

#include "agent/cluster/kubernetes/pods.h"

namespace giveway::cluster {

// Everything in one namespace.
struct Tenancy {
  std::vector<const kube::Quota*> quotas;
  std::vector<PodFamily*> families;
  std::vector<const kube::Pod*> others;
};

// Returns the most that the executors may request together, of the resources that are limited, and
// bounds each application by what it could get if all the others gave way.
[[nodiscard]] kube::Amounts ApplyQuotas(const Tenancy& tenancy);

}  // namespace giveway::cluster
