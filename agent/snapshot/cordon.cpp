#include "agent/snapshot/cordon.h"

#include <algorithm>
#include <map>
#include <set>

#include "agent/policy/cordon.h"

namespace giveway::snapshot {
namespace {

// What a node could give, if every application that can give way did.
struct Attainable {
  const policy::Node* node;
  policy::Resources room;

  [[nodiscard]] bool Suits(const policy::Application& application) const {
    return application.executor_size.FitsIn(room) && policy::MayRunOn(application, *node);
  }
};

std::vector<Attainable> AttainableRoom(const policy::Snapshot& snapshot) {
  std::map<std::string_view, policy::Resources> fixed;
  for (const policy::Application& application : snapshot.applications) {
    if (application.fixed.empty()) continue;
    for (const policy::Executor& executor : application.executors) {
      fixed[executor.node] += executor.size;
    }
  }
  std::vector<Attainable> attainable;
  for (const policy::Node& node : snapshot.nodes) {
    if (node.leaving || node.capacity.memory_mib == 0) continue;
    policy::Resources room = node.capacity;
    room -= node.other_load;
    room -= fixed[node.id];
    attainable.push_back({&node, std::move(room)});
  }
  return attainable;
}

bool AwaitsFirstExecutor(const policy::Application& application) {
  return application.wanted > 0 && application.executors.empty() &&
         application.unlisted_executors == 0 && application.held_back.empty();
}

}  // namespace

void ApplyCordons(const policy::Settings& settings, policy::Snapshot& snapshot) {
  const std::vector<std::string> hosts = CordonedHosts(snapshot);
  if (hosts.empty()) return;
  std::set<std::string> emptied(hosts.begin(), hosts.end());
  std::vector<Attainable> there;
  std::vector<Attainable> elsewhere;
  for (Attainable& each : AttainableRoom(snapshot)) {
    (emptied.contains(each.node->host) ? there : elsewhere).push_back(std::move(each));
  }
  for (policy::Application& application : snapshot.applications) {
    const auto suits = [&](const Attainable& each) { return each.Suits(application); };
    application.nowhere_else = std::ranges::none_of(elsewhere, suits);
    if (!application.nowhere_else || !AwaitsFirstExecutor(application)) continue;
    // No room is ever made on a node that is leaving.
    const auto place = std::ranges::find_if(there, suits);
    if (place != there.end()) emptied.erase(place->node->host);
  }
  if (elsewhere.empty()) return;
  for (policy::Node& node : snapshot.nodes) {
    // An elastic cluster empties it anyway, and can count on a new node if none has room.
    if (!emptied.contains(node.host) || (node.leaving && settings.elastic)) continue;
    node.leaving = node.cordoned = true;
  }
}

std::vector<std::string> CordonedHosts(const policy::Snapshot& snapshot) {
  std::vector<std::string> hosts;
  for (const policy::Control& control : snapshot.controls) {
    if (control.kind == policy::Control::Kind::kPause) return {};
    if (control.kind == policy::Control::Kind::kCordon) hosts.push_back(control.target);
  }
  return hosts;
}

bool IsPutOff(const policy::Snapshot& snapshot, const std::string& host) {
  return std::ranges::any_of(
      snapshot.nodes, [&](const policy::Node& node) { return node.host == host && !node.leaving; });
}

std::vector<std::string> HostsToLeave(const policy::Snapshot& snapshot,
                                      const policy::Application& application) {
  if (application.nowhere_else) return {};
  std::vector<std::string> hosts = CordonedHosts(snapshot);
  std::erase_if(hosts, [&](const std::string& host) { return IsPutOff(snapshot, host); });
  return hosts;
}

}  // namespace giveway::snapshot
