#include "agent/cluster/kubernetes/quota.h"

#include <algorithm>
#include <optional>

#include "agent/kube/scheduling.h"

namespace giveway::cluster {
namespace {

constexpr std::int64_t kMoreExecutorsThanAnyHas = 1'000'000;

std::int64_t Scaled(std::int64_t amount, std::int64_t over, std::int64_t under) {
  __extension__ const __int128 scaled = __int128{amount} * over / under;
  return scaled < kube::kLargestAmount ? static_cast<std::int64_t>(scaled) : kube::kLargestAmount;
}

// Its pods fit on no node, and yet would take whatever quota another gave back.
bool Hoards(const PodFamily& family) {
  return !family.application.held_back.empty() &&
         std::any_of(family.executors.begin(), family.executors.end(),
                     [](const kube::Pod* pod) { return pod->node.empty(); });
}

// One line of one quota, such as "limits.memory: 64Gi".
class QuotaLine {
 public:
  QuotaLine(const Tenancy& tenancy, const kube::Quota& quota, const std::string& key)
      : tenancy_(tenancy), quota_(quota), key_(key) {
    for_executors_ = std::max<std::int64_t>(quota.hard.at(key) - ChargeOf(tenancy.others), 0);
  }

  void Apply(kube::Amounts& limits) const {
    // A limit on the number of pods becomes one on cores.
    const std::string resource = key_.ends_with("pods") ? "cpu" : kube::ResourceOf(key_);
    std::optional<std::int64_t> limit;
    if (tenancy_.families.empty() && quota_.scopes.empty() && !key_.ends_with("pods")) {
      limit = for_executors_;
    }
    std::int64_t unused = for_executors_;
    bool shareable = true;
    for (PodFamily* family : tenancy_.families) {
      unused -= ChargeOf(family->executors);
      shareable = shareable && kube::Covers(quota_, *family->model) && !Hoards(*family);
      // Also 0 for a limit that a LimitRange has yet to fill in: the others' pods then show it.
      const std::int64_t each = kube::Charge(quota_, key_, *family->model);
      if (each == 0) continue;
      Bound(*family, for_executors_ / each);
      // Exact where executors are alike. Where not, it errs on the side of capping nobody.
      const std::int64_t request = kube::ValueAt(family->model->requests, resource);
      if (request > 0) limit = std::max(limit.value_or(0), Scaled(for_executors_, request, each));
    }
    if (!shareable) return HoldBack(unused);
    if (!limit) return;
    const auto known = limits.emplace(resource, *limit).first;
    known->second = std::min(known->second, *limit);
  }

 private:
  [[nodiscard]] std::int64_t ChargeOf(const std::vector<const kube::Pod*>& pods) const {
    std::int64_t sum = 0;
    for (const kube::Pod* pod : pods) {
      sum = std::min(sum + kube::Charge(quota_, key_, *pod), kube::kLargestAmount);
    }
    return sum;
  }

  // Kubernetes evicts nothing when a quota is lowered, so the pods that exist stay within bounds.
  void Bound(PodFamily& family, std::int64_t executors) const {
    policy::Application& application = family.application;
    const int most = std::max(static_cast<int>(std::min(executors, kMoreExecutorsThanAnyHas)),
                              application.wanted.value_or(0));
    application.max_executors = std::min(most, application.max_executors.value_or(most));
  }

  // A line that cannot be shared out is first come, first served.
  void HoldBack(std::int64_t unused) const {
    for (PodFamily* family : tenancy_.families) {
      const std::int64_t each = kube::Charge(quota_, key_, *family->model);
      if (each > 0)
        Bound(*family, *family->application.wanted + std::max<std::int64_t>(unused, 0) / each);
    }
  }

  const Tenancy& tenancy_;
  const kube::Quota& quota_;
  const std::string& key_;
  std::int64_t for_executors_;
};

}  // namespace

kube::Amounts ApplyQuotas(const Tenancy& tenancy) {
  kube::Amounts limits;
  for (const kube::Quota* quota : tenancy.quotas) {
    for (const auto& [key, hard] : quota->hard) QuotaLine(tenancy, *quota, key).Apply(limits);
  }
  kube::Amounts held;
  for (const PodFamily* family : tenancy.families) {
    for (const kube::Pod* pod : family->executors) kube::Add(held, pod->requests);
  }
  for (auto& [resource, limit] : limits) limit = std::max(limit, held[resource]);
  return limits;
}

}  // namespace giveway::cluster
