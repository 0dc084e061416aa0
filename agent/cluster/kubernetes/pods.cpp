#include "agent/cluster/kubernetes/pods.h"

#include <algorithm>
#include <utility>

#include "agent/cluster/kubernetes/admission.h"

namespace giveway::cluster {
namespace {

using kube::ValueAt;

// The policy distrusts a whole view for one larger amount, and anybody can create such a pod.
constexpr std::int64_t kMostOfAResource = std::int64_t{1} << 28;

bool OfOtherProfile(const kube::Pod& pod) {
  const std::string profile = ValueAt(pod.labels, "spark-exec-resourceprofile-id");
  return !profile.empty() && profile != "0";
}

// With a long grace period, or on a node that is cut off, a deleted pod may stay for hours.
bool Stuck(const kube::Pod& pod) {
  return pod.leaving && kube::Now() - *pod.leaving > std::chrono::seconds(30);
}

struct Gathered {
  std::shared_ptr<const kube::Pod> registered;
  const kube::Admission* admission = nullptr;  // of that pod
  Several<kube::Pod> pods;
};

policy::Application ApplicationOf(const std::string& id, const PodFamily& family) {
  const kube::Pod& model = *family.model;
  policy::Application application{.id = id,
                                  .name = ValueAt(model.labels, "spark-app-name"),
                                  .user = model.spark_user.empty() ? model.space : model.spark_user,
                                  .account = model.space,
                                  .queue = model.space,
                                  .executor_size = ResourcesOf(model.requests, Round::kUp)};
  if (application.name.empty()) application.name = id;
  // No cores would mean all of a node's.
  application.executor_size.millicores =
      std::max<std::int64_t>(application.executor_size.millicores, 1);
  kube::Labels labels = model.labels;
  if (family.driver != nullptr) {
    labels.insert(family.driver->labels.begin(), family.driver->labels.end());
    application.master_host = family.driver->node;
  }
  for (const auto& [key, value] : labels) {
    if (!key.starts_with("spark-")) application.tags.push_back(fmt::format("{}={}", key, value));
  }
  application.wanted =
      std::count_if(family.executors.begin(), family.executors.end(),
                    [](const kube::Pod* pod) { return !pod->leaving && !OfOtherProfile(*pod); });
  return application;
}

// Another namespace's pods with the same id cannot be this application's, and are mere load.
PodFamily FamilyOf(const std::string& id, Gathered& gathered,
                   std::shared_ptr<const kube::Pod>& latest,
                   std::vector<const kube::Pod*>& others) {
  std::sort(gathered.pods.begin(), gathered.pods.end(), [](const auto& a, const auto& b) {
    return std::tie(a->created, a->name) < std::tie(b->created, b->name);
  });
  std::shared_ptr<const kube::Pod> first = gathered.registered;
  if (!gathered.pods.empty() && (!first || gathered.pods.front()->created < first->created)) {
    first = gathered.pods.front();
  }
  if (latest && latest->space != first->space) latest.reset();

  PodFamily family;
  for (const auto& pod : gathered.pods) {
    const bool executor = ValueAt(pod->labels, "spark-role") == "executor";
    const bool own = pod->space == first->space;
    (own && executor && !Stuck(*pod) ? family.executors : others).push_back(pod.get());
    if (own && !executor) family.driver = pod.get();
    if (own && executor && !OfOtherProfile(*pod)) latest = pod;
  }
  // With nothing but a driver to go by, its executors are taken to be like it.
  const bool registered = gathered.registered && gathered.registered->space == first->space;
  family.model = registered ? gathered.registered : first;
  if (latest) family.model = latest;
  family.application = ApplicationOf(id, family);
  // The board needs this to hold still, and pods come and go.
  const kube::Time submitted = (registered ? gathered.registered : first)->created;
  family.application.submitted_ms = submitted.time_since_epoch().count();
  return family;
}

}  // namespace

Census TakeCensus(const Objects& objects, Models& models) {
  Census census;
  std::map<std::string, Gathered> by_id;
  for (const auto& registration : objects.registrations) {
    if (!registration->pod || registration->expires < kube::Now()) continue;
    Gathered& known = by_id[registration->application];
    if (!known.registered || registration->pod->created < known.registered->created) {
      known = {{registration, &*registration->pod}, &registration->admission};
    }
  }
  for (const auto& pod : objects.pods) {
    const std::string role = ValueAt(pod->labels, "spark-role");
    if (role == "executor" || role == "driver") {
      by_id[ValueAt(pod->labels, "spark-app-selector")].pods.push_back(pod);
    } else {
      census.others.push_back(pod.get());
    }
  }
  std::erase_if(models, [&](const auto& model) { return !by_id.contains(model.first); });
  for (auto& [id, gathered] : by_id) {
    census.families.push_back(FamilyOf(id, gathered, models[id], census.others));
  }
  for (PodFamily& family : census.families) {
    const Gathered& gathered = by_id.at(family.application.id);
    if (family.model != gathered.registered) continue;
    AllowForAdmission(*gathered.admission, objects.quotas, census, family);
  }
  return census;
}

bool AnyWaiting(const PodFamily& family, bool kube::Pod::* reason) {
  return std::any_of(family.executors.begin(), family.executors.end(),
                     [&](const kube::Pod* pod) { return pod->node.empty() && pod->*reason; });
}

policy::Executor ExecutorOf(const kube::Pod& pod, const std::string& node) {
  const std::string id = ValueAt(pod.labels, "spark-exec-id");
  // A stateful set's pods all carry a placeholder.
  return {.id = id.empty() || id == "EXECID" ? pod.name : id,
          .node = node,
          .size = ResourcesOf(pod.requests, Round::kUp),
          .other_profile = OfOtherProfile(pod),
          .draining = pod.leaving ? std::optional(policy::Draining()) : std::nullopt};
}

policy::Resources ResourcesOf(const kube::Amounts& amounts, Round round) {
  policy::Resources resources;
  for (const auto& [name, exact] : amounts) {
    const bool bytes =
        name == "memory" || name == "ephemeral-storage" || name.starts_with("hugepages-");
    const std::int64_t unit = bytes ? 1 << 20 : 1;
    const std::int64_t amount =
        std::min((exact + (round == Round::kUp ? unit - 1 : 0)) / unit, kMostOfAResource);
    if (name == "cpu") {
      resources.millicores = amount;
    } else if (name == "memory") {
      resources.memory_mib = amount;
    } else if (name != "pods" && amount > 0) {
      resources.named[name] = amount;
    }
  }
  return resources;
}

}  // namespace giveway::cluster
