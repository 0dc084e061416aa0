#include "agent/ui/overview.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "agent/policy/placement.h"
#include "agent/status/explain.h"
#include "agent/status/metrics.h"
#include "agent/ui/consumers.h"
#include "agent/ui/shares.h"
#include "common/text.h"

namespace giveway::ui {
namespace {

using status::Excerpt;

constexpr std::size_t kLongestSentence = 600;

// The names of those who give executors back, by the id of the beneficiary.
struct Donors {
  std::map<std::string, std::set<std::string>> draining;
  std::map<std::string, std::set<std::string>> planned;
};

Donors FindDonors(const status::Status& status) {
  const policy::Snapshot& snapshot = status.input.snapshot;
  Donors donors;
  for (const policy::Application& application : snapshot.applications) {
    for (const policy::Executor& executor : application.executors) {
      if (!executor.draining) continue;
      donors.draining[executor.draining->beneficiary].insert(
          status::NameOf(snapshot, application.id));
    }
  }
  for (const policy::Drain& drain : status.decision.drains) {
    donors.planned[drain.beneficiary].insert(status::NameOf(snapshot, drain.application));
  }
  return donors;
}

std::string ListNames(const std::set<std::string>& names) {
  if (names.size() <= 2) return fmt::format("{}", fmt::join(names, " and "));
  return fmt::format("{} and {} others", *names.begin(), names.size() - 1);
}

std::string WhyItWaits(const policy::Standing& standing, const Donors& donors) {
  if (standing.held >= standing.wanted) return "";
  if (const auto now = donors.draining.find(standing.application); now != donors.draining.end()) {
    return fmt::format("{} {} giving way to it", ListNames(now->second),
                       now->second.size() == 1 ? "is" : "are");
  }
  if (standing.target <= standing.held) return standing.waiting;
  const auto soon = donors.planned.find(standing.application);
  return fmt::format(
      "it is due {} more, {}{}{}", standing.target - standing.held,
      soon == donors.planned.end() ? "in room that is free" : "from " + ListNames(soon->second),
      standing.waiting.empty() ? "" : ", and then ", standing.waiting);
}

void AddHoldings(const policy::Application& application, const Amounts& a_node,
                 ApplicationRow& row) {
  row.holds = row.due = AmountsOf(application.other_load);
  Amounts counted;
  for (const policy::Executor& executor : application.executors) {
    const Amounts size = AmountsOf(executor.size);
    AddTo(row.holds, size);
    AddTo(executor.other_profile ? row.due : counted, size);
    if (executor.draining && !executor.other_profile) ++row.draining;
  }
  // Unlisted executors are part of the other load.
  const int share = std::max(row.share - application.unlisted_executors, 0);
  if (const int listed = row.held + row.draining - application.unlisted_executors; listed > 0) {
    AddTo(row.due, counted, static_cast<double>(share) / listed);
    return;
  }
  Amounts size = row.executor_size;
  // With no cores named, an executor takes those of a whole node.
  size.try_emplace("cores", AmountOf(a_node, "cores"));
  AddTo(row.due, size, share);
}

std::vector<HostRow> ListHosts(const policy::Snapshot& snapshot) {
  std::map<std::string_view, policy::Resources> load;
  for (const policy::Application& application : snapshot.applications) {
    for (const policy::Executor& executor : application.executors) {
      load[executor.node] += executor.size;
    }
  }
  std::map<std::string_view, HostRow> by_host;
  for (const policy::Node& node : snapshot.nodes) {
    HostRow& row = by_host[node.host];
    row.host = Excerpt(node.host, 255);
    AddTo(row.capacity, AmountsOf(node.capacity));
    AddTo(row.used, AmountsOf(load[node.id] += node.other_load));
  }
  std::vector<HostRow> hosts;
  hosts.reserve(by_host.size());
  for (auto& [host, row] : by_host) hosts.push_back(std::move(row));
  return hosts;
}

}  // namespace

Overview Summarize(const status::Status& status) {
  const snapshot::DecisionInput& input = status.input;
  const policy::Snapshot& snapshot = input.snapshot;
  Overview overview{.cluster_url = Excerpt(input.cluster_url),
                    .plan_hash = status.plan_hash,
                    .partial = status.partial,
                    .hosts = ListHosts(snapshot)};
  for (const HostRow& host : overview.hosts) {
    AddTo(overview.capacity, host.capacity);
    AddTo(overview.used, host.used);
  }

  const std::map<std::string, int> shares = Shares(input.settings, snapshot);
  const Donors donors = FindDonors(status);
  const Amounts a_node = snapshot.nodes.empty() ? Amounts() : AmountsOf(snapshot.nodes[0].capacity);
  for (const policy::Standing& standing : status.decision.standings) {
    const policy::Application& application =
        *status::FindApplication(snapshot, standing.application);
    const auto agent = input.agents.find(application.id);
    ApplicationRow row{
        .id = Excerpt(application.id),
        .name = Excerpt(application.name.empty() ? application.id : application.name),
        .user = Excerpt(application.user),
        .consumer = Excerpt(policy::Place(input.settings, application).consumer, std::string::npos),
        .agent = agent == input.agents.end() ? snapshot::AgentState::kNone : agent->second,
        .executor_size = AmountsOf(application.executor_size),
        .held = standing.held,
        .share = shares.at(application.id),
        .wanted = application.wanted ? std::optional(standing.wanted) : std::nullopt,
        .waiting = Excerpt(WhyItWaits(standing, donors), kLongestSentence),
        .fixed = Excerpt(application.fixed, kLongestSentence),
        .note = Excerpt(standing.note, kLongestSentence)};
    AddHoldings(application, a_node, row);
    overview.applications.push_back(std::move(row));
  }
  overview.tree = GrowConsumerTree(input.settings, overview.applications);
  return overview;
}

}  // namespace giveway::ui
