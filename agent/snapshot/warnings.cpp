#include "agent/snapshot/warnings.h"

#include <algorithm>

#include "agent/config/rules.h"
#include "agent/config/warnings.h"

namespace giveway::snapshot {
namespace {

void WarnOfQueues(const policy::Settings& settings, std::vector<std::string>& warnings) {
  // Whoever writes rules means to divide the cluster anew.
  if (!settings.adds_to_queues && !settings.consumers.empty() && settings.rules.empty()) {
    warnings.emplace_back(
        "the consumers take the place of YARN's queues, whose shares are not followed; to keep "
        "those, give consumers only timing settings, or else place applications with a [[rule]]");
  }
  if (!settings.adds_to_queues) return;
  for (const auto& [path, consumer] : settings.consumers) {
    if (!path.starts_with("root.") && !path.starts_with("root/")) continue;
    std::string meant = path.substr(std::string_view("root.").size());
    std::ranges::replace(meant, '.', '/');
    warnings.push_back(fmt::format(
        R"(the consumer '{:.80}' is not the queue of that name; for the queue, write [consumer."{:.80}"])",
        path, meant));
  }
}

}  // namespace

std::vector<std::string> ViewWarnings(const policy::Settings& settings, const cluster::View& view) {
  std::vector<std::string> warnings;
  if (!view.queues.empty()) WarnOfQueues(settings, warnings);
  if (view.kind == config::ManagerKind::kKubernetes && !config::UnixGroupsOf(settings).empty()) {
    warnings.emplace_back(
        "'unix_group' matches nobody on Kubernetes, where an account is a namespace; name the "
        "namespaces or users instead");
  }
  for (const std::string& name : view.unknown_unix_groups) {
    warnings.push_back(
        fmt::format("the host that reads the manager has no Unix group '{:.80}'; compare it with "
                    "`getent group`",
                    name));
  }
  return warnings;
}

std::vector<std::string> Warnings(const DecisionInput& input) {
  std::vector<std::string> warnings = config::Warnings(input.settings, input.snapshot.nodes);
  warnings.insert(warnings.end(), input.warnings.begin(), input.warnings.end());
  return warnings;
}

}  // namespace giveway::snapshot
