#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "agent/config/warnings.h"
#include "agent/policy/placement.h"

namespace giveway::config {
namespace {

using ResourceNames = std::set<std::string>;

void AddNamesOf(const policy::Resources& resources, ResourceNames& names) {
  if (resources.millicores > 0) names.insert("cores");
  if (resources.memory_mib > 0) names.insert("memory");
  for (const auto& [name, amount] : resources.named) {
    if (amount > 0) names.insert(name);
  }
}

// By resource: one place in the group's terms that names it.
std::map<std::string, std::string> Mentions(const policy::Group& group, bool of_shares) {
  std::map<std::string, std::string> places;
  for (const auto& [resource, amount] : group.headroom.size.named) places[resource] = "'headroom'";
  if (!of_shares) return places;
  // The last path wins, so it is never a parent that only owns what its children do.
  for (const auto& [path, share] : group.shares) {
    for (const policy::Quota* quota : {&share.owned, &share.min, &share.max}) {
      for (const auto& [resource, amount] : *quota) {
        places[resource] = fmt::format("the consumer '{:.80}'", path);
      }
    }
  }
  return places;
}

}  // namespace

std::vector<Warning> NodeWarnings(const policy::Settings& settings,
                                  const std::vector<policy::Node>& nodes) {
  if (nodes.empty()) return {};
  ResourceNames anywhere;
  std::map<const policy::Group*, ResourceNames> by_group;
  for (const policy::Node& node : nodes) {
    const auto found = std::ranges::find_if(
        settings.groups, [&](const auto& entry) { return policy::InGroup(entry.second, node); });
    AddNamesOf(node.capacity, anywhere);
    AddNamesOf(node.capacity,
               by_group[found == settings.groups.end() ? &settings.ungrouped : &found->second]);
  }

  std::vector<Warning> warnings;
  // Shares and groups that came from a manager's queues are not the file's.
  const bool own_shares = !settings.adds_to_queues;
  const auto check = [&](const policy::Group& group, const std::string& name) {
    const std::string within = name.empty() ? "" : fmt::format(" of the group '{:.80}'", name);
    for (const auto& [resource, place] : Mentions(group, own_shares)) {
      if (by_group[&group].contains(resource)) continue;
      const std::string why =
          !anywhere.contains(resource)
              ? fmt::format("which no node has; the nodes have {}", fmt::join(anywhere, ", "))
          : name.empty() ? "which only nodes in a group have; state it under [group.NAME] instead"
                         : "which no node of that group has";
      warnings.push_back(
          {fmt::format("{}{} names the resource '{:.80}', {}", place, within, resource, why),
           resource});
    }
  };
  check(settings.ungrouped, "");
  if (!own_shares) return warnings;
  for (const auto& [name, group] : settings.groups) {
    if (by_group.contains(&group)) {
      check(group, name);
    } else {
      warnings.push_back({fmt::format("no node is in the group '{:.80}'; compare its hosts and "
                                      "labels with the nodes', such as the host '{:.80}'",
                                      name, nodes.front().host),
                          group.hosts.empty() ? name : group.hosts.front()});
    }
  }
  return warnings;
}

std::vector<std::string> Warnings(const policy::Settings& settings,
                                  const std::vector<policy::Node>& nodes) {
  std::vector<std::string> messages;
  for (const auto& found : {PatternWarnings(settings), NodeWarnings(settings, nodes)}) {
    for (const Warning& warning : found) messages.push_back(warning.message);
  }
  return messages;
}

}  // namespace giveway::config
