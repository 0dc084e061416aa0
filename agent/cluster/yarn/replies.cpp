#include "agent/cluster/yarn/replies.h"

#include <algorithm>

#include "agent/cluster/yarn/json.h"
#include "agent/http/client.h"
#include "common/text.h"

namespace giveway::cluster::yarn {
namespace {

int ContainersIn(const json::View& value) {
  return static_cast<int>(std::clamp<std::int64_t>(CountIn(value), 0, kMostContainers));
}

std::int64_t PriorityIn(const json::View& value) {
  return CountIn(value.IsObject() ? value["priority"] : value);
}

// An empty list is null or {}, so only the key itself tells this reply from any other.
std::vector<json::View> Listing(const json::View& root, std::string_view plural,
                                std::string_view singular) {
  const auto members = root.Members();
  if (std::none_of(members.begin(), members.end(),
                   [&](const auto& member) { return member.first == plural; })) {
    root[plural].Refuse("there");
  }
  return ListIn(root[plural], singular);
}

policy::Node NodeIn(const json::View& in) {
  policy::Node node{.id = in["id"].Text(), .host = TextIn(in["nodeHostName"])};
  for (const json::View& label : ListIn(in, "nodeLabels")) {
    if (!LabelIn(label).empty()) node.labels.push_back(label.Text());
  }
  node.other_load = {CountIn(in["usedVirtualCores"]) * 1000, CountIn(in["usedMemoryMB"]),
                     ResourcesIn(in["usedResource"]).named};
  node.leaving = TextIn(in["state"]) == "DECOMMISSIONING";
  if (!node.leaving) {
    node.capacity = {CountIn(in["availableVirtualCores"]) * 1000, CountIn(in["availMemoryMB"]),
                     ResourcesIn(in["availableResource"]).named};
  }
  node.capacity += node.other_load;
  return node;
}

std::vector<Request> RequestsIn(const json::View& app) {
  std::vector<Request> requests;
  for (const json::View& row : ListIn(app, "resourceRequests")) {
    const std::string where = TextIn(row["resourceName"]);
    if (!where.empty() && where != "*") continue;
    // A request with placement constraints has its size elsewhere.
    const bool placed = row["resourceSizing"].Exists() && !row["capability"].Exists();
    const json::View sizing = row["resourceSizing"];
    Request request{PriorityIn(row["priority"]),
                    ContainersIn(placed ? sizing["numAllocations"] : row["numContainers"]),
                    ResourcesIn(placed ? sizing["resources"] : row["capability"]),
                    LabelIn(row["nodeLabelExpression"])};
    if (request.count > 0 && request.size.memory_mib > 0) requests.push_back(std::move(request));
  }
  std::sort(requests.begin(), requests.end(), [](const Request& a, const Request& b) {
    return std::tie(a.priority, a.size.memory_mib) < std::tie(b.priority, b.size.memory_mib);
  });
  return requests;
}

std::string LimitOnMasters(const std::string& diagnostics) {
  constexpr std::string_view kSign = "not yet activated.";
  const std::size_t at = diagnostics.rfind(kSign);
  if (at == std::string::npos) return {};
  // The Fair Scheduler says the same of a master that lacks room on a node, or in its queue.
  for (const char* lack : {"the available resources", "parents maximum resource"}) {
    if (diagnostics.find(lack, at) != std::string::npos) return {};
  }
  constexpr std::size_t kLongestQuote = 200;
  const std::string why = diagnostics.substr(at + kSign.size(), kLongestQuote);
  return fmt::format("YARN has not activated it: {}", Trim(why.substr(0, why.find("Details"))));
}

App AppIn(const json::View& in) {
  App app{.id = in["id"].Text(),
          .name = TextIn(in["name"]),
          .user = TextIn(in["user"]),
          .queue = TextIn(in["queue"]),
          .tags = Split(TextIn(in["applicationTags"]), ','),
          .priority = ContainersIn(in["priority"]),
          .spark = Lower(TextIn(in["applicationType"])).find("spark") != std::string::npos,
          .hidden = NumberIn(in["startedTime"]) == 0,
          .accepted = TextIn(in["state"]) == "ACCEPTED",
          .unmanaged = IsTrue(in["unmanagedApplication"]),
          .diagnosed = !TextIn(in["diagnostics"]).empty(),
          // An unmanaged master names any address it likes, where no credential of ours may go.
          .tracking_url = IsTrue(in["unmanagedApplication"]) ? "" : TextIn(in["trackingUrl"]),
          .label = LabelIn(in["appNodeLabelExpression"]),
          .allocated = {std::max<std::int64_t>(CountIn(in["allocatedVCores"]), 0) * 1000,
                        std::max<std::int64_t>(CountIn(in["allocatedMB"]), 0)},
          .running_containers = ContainersIn(in["runningContainers"]),
          .requests = RequestsIn(in)};
  if (app.accepted) app.not_activated = LimitOnMasters(TextIn(in["diagnostics"]));
  for (const std::string& part : Split(TextIn(in["amContainerLogs"]), '/')) {
    if (part.starts_with("container_") && app.master_container.empty()) app.master_container = part;
  }
  const std::string address = TextIn(in["amHostHttpAddress"]);
  if (!app.unmanaged) app.master_host = address.substr(0, address.rfind(':'));
  // The Capacity Scheduler tells this much even of a hidden application.
  const auto partitions = ListIn(in["resourceInfo"], "resourceUsagesByPartition");
  if (!partitions.empty()) {
    policy::Resources used;
    for (const json::View& partition : partitions) {
      used += app.by_partition[LabelIn(partition["partitionName"])] =
          ResourcesIn(partition["used"]);
    }
    app.allocated.named = used.named;
    if (app.hidden) app.allocated = used;
  }
  // All that an application asks for before it has a master is that one container.
  for (const json::View& partition : partitions) {
    const policy::Resources pending = ResourcesIn(partition["pending"]);
    if (app.hidden && app.accepted && app.allocated.memory_mib == 0 && pending.memory_mib > 0) {
      app.requests = {{.count = 1, .size = pending, .label = LabelIn(partition["partitionName"])}};
    }
  }
  return app;
}

}  // namespace

Result<Metrics> ParseMetrics(std::string_view text) {
  Metrics metrics;
  return ParseReply(text,
                    [&](const json::View& root) {
                      const json::View in = root["clusterMetrics"];
                      if (!in.Exists()) in.Refuse("there");
                      metrics = {CountIn(in["appsRunning"]) + CountIn(in["appsPending"]),
                                 CountIn(in["allocatedMB"])};
                    })
      .map([&] { return metrics; });
}

Result<std::vector<policy::Node>> ParseNodes(std::string_view text) {
  std::vector<policy::Node> nodes;
  std::set<std::string> seen;
  const auto read = [&](const json::View& root) {
    for (const json::View& node : Listing(root, "nodes", "node")) {
      // In every other state the scheduler does not have the node, and has ended its containers.
      const std::string state = TextIn(node["state"]);
      if (state != "RUNNING" && state != "DECOMMISSIONING") continue;
      if (seen.insert(node["id"].Text()).second) nodes.push_back(NodeIn(node));
    }
  };
  return ParseReply(text, read).map([&] { return std::move(nodes); });
}

Result<std::set<std::string>> ParseNonExclusiveLabels(std::string_view text) {
  std::set<std::string> labels;
  const auto read = [&](const json::View& root) {
    const json::View wrapped = root["nodeLabelsInfo"];
    for (const json::View& label : ListIn(wrapped.Exists() ? wrapped : root, "nodeLabelInfo")) {
      const json::View exclusive = label["exclusivity"];
      if (exclusive.Exists() && !IsTrue(exclusive)) labels.insert(label["name"].Text());
    }
  };
  return ParseReply(text, read).map([&] { return std::move(labels); });
}

Result<std::vector<App>> ParseApps(std::string_view text) {
  std::vector<App> apps;
  const auto read = [&](const json::View& root) {
    for (const json::View& app : Listing(root, "apps", "app")) {
      const std::string state = TextIn(app["state"]);
      if (state == "RUNNING" || state == "ACCEPTED") apps.push_back(AppIn(app));
    }
    std::sort(apps.begin(), apps.end(),
              [](const App& a, const App& b) { return Seniority(a.id) < Seniority(b.id); });
  };
  return ParseReply(text, read).map([&] { return std::move(apps); });
}

Result<std::vector<Container>> ParseContainers(std::string_view text) {
  std::vector<Container> containers;
  const auto read = [&](const json::View& root) {
    for (const json::View& in :
         ListIn(root["containers"].Exists() ? root["containers"] : root, "container")) {
      if (TextIn(in["containerState"]) == "COMPLETE") continue;
      Container& container = containers.emplace_back(
          Container{in["containerId"].Text(),
                    in["assignedNodeId"].Text(),
                    {CountIn(in["allocatedVCores"]) * 1000, CountIn(in["allocatedMB"])},
                    PriorityIn(in["priority"])});
      for (const json::View& entry : ListIn(in["allocatedResources"], "entry")) {
        AddCustomType(TextIn(entry["key"]), CountIn(entry["value"]), container.size);
      }
    }
  };
  return ParseReply(text, read).map([&] { return std::move(containers); });
}

std::string ContainersPath(const App& app) {
  // container_[EPOCH_]CLUSTER_APPLICATION_ATTEMPT_NUMBER. Without one, there is just one attempt.
  const std::vector<std::string> parts = Split(app.master_container, '_');
  const std::int64_t attempt = parts.size() < 2 ? 1 : ParseInt(parts[parts.size() - 2]).value_or(1);
  return fmt::format("/apps/{}/appattempts/appattempt_{}_{:06}/containers", http::Escape(app.id),
                     http::Escape(app.id.substr(app.id.find('_') + 1)), attempt);
}

std::int64_t Seniority(const std::string& application_id) {
  constexpr std::int64_t kLargestPart = std::int64_t{1} << 44;
  std::int64_t sum = 0;
  for (const std::string& part : Split(application_id, '_')) {
    sum = std::min(sum + std::clamp<std::int64_t>(ParseInt(part).value_or(0), 0, kLargestPart),
                   2 * kLargestPart);
  }
  return sum;
}

}  // namespace giveway::cluster::yarn
