#include "agent/cluster/kubernetes/view.h"

#include <algorithm>
#include <set>
#include <utility>

#include "agent/cluster/kubernetes/quota.h"
#include "agent/kube/scheduling.h"

namespace giveway::cluster {
namespace {

// An empty list of allowed nodes would mean any. No node can have this name.
constexpr const char* kNoNode = "(none)";

std::map<std::string, Tenancy> TenanciesOf(const Objects& objects, Census& census) {
  std::map<std::string, Tenancy> tenancies;
  for (PodFamily& family : census.families) {
    tenancies[family.application.queue].families.push_back(&family);
  }
  for (const auto& quota : objects.quotas) tenancies[quota->space].quotas.push_back(quota.get());
  for (const kube::Pod* pod : census.others) {
    const auto tenancy = tenancies.find(pod->space);
    if (tenancy != tenancies.end()) tenancy->second.others.push_back(pod);
  }
  return tenancies;
}

Queue QueueOf(const std::string& space, const kube::Amounts& limits) {
  const policy::Resources most = ResourcesOf(limits, Round::kUp);
  policy::Share share;
  for (const auto& [resource, limit] : limits) {
    if (resource == "cpu") {
      share.max["cores"] = most.millicores;
    } else {
      share.max[resource] =
          resource == "memory" ? most.memory_mib : kube::ValueAt(most.named, resource);
    }
  }
  return {.name = space, .consumer = space, .shares = {{"", share}}};
}

bool AnyWaiting(const PodFamily& family, bool kube::Pod::* reason) {
  return std::any_of(family.executors.begin(), family.executors.end(),
                     [&](const kube::Pod* pod) { return pod->node.empty() && pod->*reason; });
}

void AddApplications(Census& census, View& view) {
  view.kind = config::ManagerKind::kKubernetes;
  for (PodFamily& family : census.families) {
    if (family.driver != nullptr && !family.driver->ui_url.empty()) {
      view.driver_urls[family.application.id] = family.driver->ui_url;
    }
    view.applications.push_back(std::move(family.application));
  }
}

struct NodeUse {
  kube::Amounts other_load;
  policy::Resources executors;
  std::int64_t pods = 0;
  bool of_interest = false;
};

policy::Node NodeOf(const kube::Node& source, const NodeUse& use) {
  policy::Node node{.id = source.name,
                    .host = source.name,
                    .capacity = ResourcesOf(source.allocatable, Round::kDown),
                    .other_load = ResourcesOf(use.other_load, Round::kUp)};
  for (const auto& [key, value] : source.labels) {
    node.labels.push_back(fmt::format("{}={}", key, value));
  }
  // Rounding must not make a node that is exactly full look overcommitted.
  node.other_load.memory_mib = std::clamp<std::int64_t>(
      node.capacity.memory_mib - use.executors.memory_mib, 0, node.other_load.memory_mib);
  // Where no further pod may run, the spare cores are nobody's.
  if (source.allocatable.contains("pods") && use.pods >= source.allocatable.at("pods")) {
    node.other_load.millicores =
        std::max(node.other_load.millicores, node.capacity.millicores - use.executors.millicores);
  }
  return node;
}

// Finds the nodes that applications may use. Most applications have the same constraints.
class NodeChooser {
 public:
  explicit NodeChooser(const Several<kube::Node>& nodes) : nodes_(nodes) {}

  const std::vector<std::string>& For(const kube::Constraints& constraints) {
    const auto [entry, added] = chosen_.try_emplace(constraints);
    if (!added) return entry->second;
    for (const auto& node : nodes_) {
      if (kube::MayRunOn(constraints, *node)) entry->second.push_back(node->name);
    }
    usable_.insert(entry->second.begin(), entry->second.end());
    return entry->second;
  }

  [[nodiscard]] bool Usable(const std::string& node) const { return usable_.contains(node); }

 private:
  const Several<kube::Node>& nodes_;
  std::map<kube::Constraints, std::vector<std::string>> chosen_;
  std::set<std::string> usable_;
};

void ChooseNodes(PodFamily& family, NodeChooser& chooser) {
  policy::Application& application = family.application;
  const kube::Pod* driver = family.driver;
  const bool driver_waits = driver != nullptr && driver->node.empty() && !driver->leaving;
  if (driver_waits) application.pending_driver = ResourcesOf(driver->requests, Round::kUp);
  application.allowed_nodes = chooser.For((driver_waits ? *driver : *family.model).constraints);
  if (application.allowed_nodes.empty()) {
    application.held_back = "no node suits its selector, affinity and tolerations";
  } else if (driver_waits ? driver->gated : AnyWaiting(family, &kube::Pod::gated)) {
    application.held_back = "its pods wait at a scheduling gate";
  }
  if (!application.held_back.empty()) application.allowed_nodes = {kNoNode};
}

// Enough of a resource that has no quota for whichever executors the quota on another admits.
std::int64_t Plenty(const std::string& resource, const kube::Amounts& limits,
                    const Census& census) {
  std::int64_t plenty = 0;
  for (const PodFamily& family : census.families) {
    kube::Amounts held;
    for (const kube::Pod* pod : family.executors) kube::Add(held, pod->requests);
    const std::int64_t each = kube::ValueAt(family.model->requests, resource);
    std::int64_t executors = kube::kLargestAmount / std::max<std::int64_t>(each, 1);
    for (const auto& [limited, limit] : limits) {
      const std::int64_t request = kube::ValueAt(family.model->requests, limited);
      if (request > 0) executors = std::min(executors, (limit + request - 1) / request);
    }
    plenty = std::max({plenty, executors * each, held[resource]});
  }
  return plenty;
}

}  // namespace

View ViewBuilder::OfNodes(const Objects& objects) {
  Census census = TakeCensus(objects, models_);
  NodeChooser chooser(objects.nodes);
  chooser.For({});
  for (PodFamily& family : census.families) ChooseNodes(family, chooser);
  View view;
  for (const auto& [space, tenancy] : TenanciesOf(objects, census)) {
    if (!tenancy.families.empty()) view.queues.push_back(QueueOf(space, ApplyQuotas(tenancy)));
  }

  std::map<std::string, NodeUse> uses;
  for (const kube::Pod* pod : census.others) {
    const bool promised = pod->node.empty() && pod->labels.empty();
    NodeUse& use = uses[promised ? pod->nominated_node : pod->node];
    kube::Add(use.other_load, pod->requests);
    ++use.pods;
  }
  for (PodFamily& family : census.families) {
    for (const kube::Pod* pod : family.executors) {
      if (pod->node.empty()) continue;
      NodeUse& use = uses[pod->node];
      use.executors += family.application.executors.emplace_back(ExecutorOf(*pod, pod->node)).size;
      ++use.pods;
      use.of_interest = true;
    }
  }
  // Leaving out the others, such as the control plane's, keeps most lists of allowed nodes empty.
  for (const auto& node : objects.nodes) {
    const NodeUse& use = uses[node->name];
    if (use.of_interest || chooser.Usable(node->name)) view.nodes.push_back(NodeOf(*node, use));
  }
  for (PodFamily& family : census.families) {
    policy::Application& application = family.application;
    if (application.held_back.empty() && application.allowed_nodes.size() == view.nodes.size()) {
      application.allowed_nodes.clear();
    }
  }
  AddApplications(census, view);
  return view;
}

Result<View> ViewBuilder::OfQuota(const Objects& objects, const std::string& space) {
  Census census = TakeCensus(objects, models_);
  const Tenancy tenancy = TenanciesOf(objects, census)[space];
  const kube::Amounts limits = ApplyQuotas(tenancy);
  if (tenancy.quotas.empty() || (limits.empty() && !census.families.empty())) {
    return Failure(
        "there is nothing to share by: the nodes and all pods may not be read, and no quota in "
        "namespace {} covers its executors; bind the role giveway-cluster, or add a ResourceQuota",
        space);
  }

  kube::Amounts capacity = limits;
  for (const PodFamily& family : census.families) {
    for (const auto& [resource, request] : family.model->requests) {
      if (!capacity.contains(resource)) capacity[resource] = Plenty(resource, limits, census);
    }
  }
  const std::string node = "quota/" + space;
  View view{.nodes = {{.id = node, .host = node, .capacity = ResourcesOf(capacity, Round::kUp)}},
            .partial = true};
  for (PodFamily& family : census.families) {
    // A pod takes its quota whether or not it finds a node.
    for (const kube::Pod* pod : family.executors) {
      family.application.executors.push_back(ExecutorOf(*pod, node));
    }
    if (AnyWaiting(family, &kube::Pod::unschedulable)) {
      family.application.held_back = "its pods have their quota, and wait for a node";
      family.application.max_executors = family.application.wanted;
    }
  }
  AddApplications(census, view);
  return view;
}

}  // namespace giveway::cluster
