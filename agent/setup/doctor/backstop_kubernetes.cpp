// Whether a quota keeps each namespace that runs Spark from taking the whole cluster.
#include <fmt/format.h>

#include <set>

#include "agent/driver/setting.h"
#include "agent/kube/api.h"
#include "agent/kube/scheduling.h"
#include "agent/setup/doctor/backstop.h"

namespace giveway::doctor {
namespace {

Result<std::vector<kube::Quota>> QuotasIn(kube::Api& api, const std::string& space) {
  const auto reply =
      api.Send("GET", fmt::format("/api/v1/namespaces/{}/resourcequotas", http::Escape(space)));
  if (!reply) return ErrorOf(reply);
  if (reply->status != 200) return api.Refusal(*reply);
  std::vector<kube::Quota> quotas;
  const auto read = [&](const json::View& root) {
    for (const json::View& item : root["items"].Items()) quotas.push_back(kube::Quota::Parse(item));
  };
  return json::Parse(reply->body, read).map([&] { return std::move(quotas); });
}

bool BoundsExecutors(kube::Quota quota, const policy::Resources& capacity) {
  // Only a job's pod template tells its priority class.
  std::erase_if(quota.scopes, [](const auto& scope) { return scope.key == "PriorityClass"; });
  if (!kube::Covers(quota, {.requests = {{"cpu", 1}}})) return false;
  return std::ranges::any_of(quota.hard, [&](const auto& line) {
    const std::string resource = kube::ResourceOf(line.first);
    return (resource == "cpu" && line.second < capacity.millicores) ||
           (resource == "memory" && line.second >> 20 < capacity.memory_mib);
  });
}

// Those that run Spark now, and the one that this host's jobs go to.
std::set<std::string> SparkNamespaces(const Site& site, const kube::Session& session) {
  const std::string named =
      site.defaults ? driver::Setting(*site.defaults, "spark.kubernetes.namespace") : "";
  std::set<std::string> spaces = {named.empty() ? session.Namespace() : named};
  for (const policy::Application& application : site.view->applications) {
    if (!application.queue.empty()) spaces.insert(application.queue);
  }
  return spaces;
}

}  // namespace

void CheckQuotas(const Site& site, Findings& findings) {
  const cluster::View& view = *site.view;
  // Without the nodes, there is a view only if there is a quota.
  if (view.partial) return findings.Conclude("this namespace has a quota");
  const auto session = kube::Session::Open({view.url, site.config->cluster.ca_file});
  if (!session) return findings.Skip(session.error().message);
  kube::Api api(*session, kBackstopTimeout);
  const policy::Resources capacity = CapacityOf(view);
  const std::set<std::string> spaces = SparkNamespaces(site, **session);
  // A quota bounds those that give way too, so it leaves a namespace most of the cluster.
  const std::string hard = fmt::format("--hard=requests.cpu={}m", capacity.millicores * 3 / 4);
  std::vector<std::string> open;
  Commands commands;
  for (const std::string& space : spaces) {
    const auto quotas = QuotasIn(api, space);
    const auto bounds = [&](const kube::Quota& quota) { return BoundsExecutors(quota, capacity); };
    if (!quotas) {
      findings.Skip(quotas.error().message);
    } else if (std::ranges::none_of(*quotas, bounds)) {
      open.push_back(space);
      const bool exists = std::ranges::count(*quotas, "giveway-backstop", &kube::Quota::name) > 0;
      if (exists) {
        commands.push_back(Words({"kubectl", "delete", "quota", "giveway-backstop", "-n", space}));
      }
      commands.push_back(
          Words({"kubectl", "create", "quota", "giveway-backstop", "-n", space, hard}));
    }
  }
  if (open.empty()) {
    return findings.Conclude(fmt::format("a quota bounds {}", fmt::join(spaces, ", ")));
  }
  findings.Warn(
      "no-backstop",
      fmt::format("no quota keeps an application without Giveway in {} from taking every node",
                  fmt::join(open, " or ")),
      {fmt::format("Add one, as an administrator of {}. Every new pod in the namespace must then "
                   "request CPU",
                   view.url),
       commands});
}

}  // namespace giveway::doctor
