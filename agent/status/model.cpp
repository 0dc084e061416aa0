#include "agent/status/model.h"

#include <algorithm>
#include <functional>

#include "agent/policy/placement.h"
#include "agent/snapshot/warnings.h"
#include "agent/status/consumers.h"
#include "agent/status/controls.h"
#include "agent/status/sentences.h"

namespace giveway::status {
namespace {

template <typename Value>
Value ValueOr(const std::map<std::string, Value>& values, const std::string& key,
              const Value& otherwise) {
  const auto found = values.find(key);
  return found == values.end() ? otherwise : found->second;
}

// By application id, if everybody gave way. The policy itself answers, from the present placement,
// so a cluster that has settled shows nobody short by a rounding.
std::map<std::string, policy::Standing> IdealStandings(const policy::Settings& settings,
                                                       policy::Snapshot snapshot) {
  constexpr policy::Millis kBeyondAnyTimeout = std::chrono::years(50);
  snapshot.single_look = true;
  std::erase_if(snapshot.controls, [](const policy::Control& control) {
    return control.kind != policy::Control::Kind::kCordon;
  });
  for (policy::Application& application : snapshot.applications) {
    application.fixed.clear();
    application.other_plan = false;
    // A minimum is demand like any other, and earns no larger share.
    if (application.wanted) {
      application.wanted = std::max(*application.wanted, application.min_executors);
    }
    application.min_executors = 0;
    application.notice = {};
    application.preemption_request.reset();
    application.idle_for = kBeyondAnyTimeout;
    for (policy::Executor& executor : application.executors) {
      executor.facts = policy::ExecutorFacts{.idle_for = kBeyondAnyTimeout};
    }
  }
  std::map<std::string, policy::Standing> ideal;
  const policy::Decision decision = policy::Decide(settings, snapshot, {}).decision;
  for (const policy::Standing& standing : decision.standings) {
    ideal[standing.application] = standing;
  }
  return ideal;
}

std::optional<Hindrance> HindranceOf(const ApplicationRow& row) {
  using snapshot::AgentState;
  // `giveway plan` assumes an agent where there is none, so the agent's state alone does not tell.
  if (row.application.fixed.empty()) {
    return row.application.min_executors > 0 ? std::optional(Hindrance::kMinExecutors)
                                             : std::nullopt;
  }
  if (row.agent == AgentState::kNone) return Hindrance::kNoAgent;
  if (row.agent == AgentState::kSilent) return Hindrance::kSilentAgent;
  return row.agent == AgentState::kDryRun ? Hindrance::kDryRun : Hindrance::kOther;
}

void CountWithheld(std::vector<ApplicationRow>& rows) {
  if (std::ranges::none_of(rows, &ApplicationRow::StaysBelowShare)) return;
  for (ApplicationRow& row : rows) {
    if (!row.hindrance) continue;
    const int kept = row.hindrance == Hindrance::kMinExecutors
                         ? std::min(row.standing.held, row.application.min_executors)
                         : row.standing.held;
    row.withheld = std::max(kept - row.share, 0);
  }
}

void AddHoldings(const Amounts& a_node, ApplicationRow& row) {
  const policy::Application& application = row.application;
  row.holds = row.due = AmountsOf(application.other_load);
  Amounts counted;
  int listed = 0;
  row.draining = static_cast<int>(row.standing.declined.size());
  for (const policy::Executor& executor : application.executors) {
    const Amounts size = AmountsOf(executor.size);
    AddTo(row.holds, size);
    AddTo(executor.other_profile ? row.due : counted, size);
    if (executor.other_profile) continue;
    ++listed;
    if (executor.draining) ++row.draining;
  }
  // Unlisted executors are part of the other load.
  const int share = std::max(row.share - application.unlisted_executors, 0);
  if (listed > 0) return AddTo(row.due, counted, static_cast<double>(share) / listed);
  Amounts size = AmountsOf(application.executor_size);
  // With no cores named, an executor takes those of a whole node.
  size.try_emplace("cores", AmountOf(a_node, "cores"));
  AddTo(row.due, size, share);
}

// An executor that names no cores takes all that are free on its node, so its size is a guess.
// Together, such executors can have only what the others leave.
void FitGuessedCores(Status& status) {
  const auto cores = [](const Amounts& amounts) { return AmountOf(amounts, "cores"); };
  const auto is_guessed = [](const ApplicationRow& row) {
    return row.application.executor_size.millicores == 0 && row.due.contains("cores");
  };
  double left = cores(AmountsOf(status.capacity)) - cores(AmountsOf(status.used));
  double guessed = 0;
  for (const ApplicationRow& row : status.applications) {
    left += cores(row.holds) - (is_guessed(row) ? 0 : cores(row.due));
    guessed += is_guessed(row) ? cores(row.due) : 0;
  }
  left = std::max(left, 0.0);
  if (guessed <= left) return;
  for (ApplicationRow& row : status.applications) {
    if (is_guessed(row)) row.due["cores"] *= left / guessed;
  }
}

void AddApplications(const Reading& reading, Status& status) {
  const snapshot::DecisionInput& input = reading.input;
  const policy::Snapshot& snapshot = input.snapshot;
  const auto ideal = IdealStandings(input.settings, snapshot);
  const Amounts a_node = snapshot.nodes.empty() ? Amounts() : AmountsOf(snapshot.nodes[0].capacity);
  for (const policy::Standing& standing : reading.decision.standings) {
    ApplicationRow& row = status.applications.emplace_back(RowOf(input, standing));
    row.label = NameOf(snapshot, standing.application);
    row.consumer = policy::Place(input.settings, row.application).consumer;
    row.share = ideal.at(standing.application).target;
    row.hindrance = HindranceOf(row);
    AddHoldings(a_node, row);
  }
  FitGuessedCores(status);
  CountWithheld(status.applications);
  DescribeApplications(reading, status.applications);
}

void AddHosts(const policy::Snapshot& snapshot, Status& status) {
  std::map<std::string_view, policy::Resources> load;
  for (const policy::Application& application : snapshot.applications) {
    for (const policy::Executor& executor : application.executors) {
      load[executor.node] += executor.size;
    }
  }
  std::map<std::string_view, HostRow> by_host;
  for (const policy::Node& node : snapshot.nodes) {
    const policy::Resources& used = load[node.id] += node.other_load;
    HostRow& row = by_host[node.host];
    row.host = node.host;
    // A leaving node has no room, but what it still runs must not show as more than there is.
    const policy::Resources& capacity = node.leaving ? used : node.capacity;
    AddTo(row.capacity, AmountsOf(capacity));
    AddTo(row.used, AmountsOf(used));
    status.capacity += capacity;
    status.used += used;
  }
  for (auto& [host, row] : by_host) status.hosts.push_back(std::move(row));
}

void AddReclaims(const snapshot::DecisionInput& input, Status& status) {
  std::map<std::string, std::string> labels;
  for (const ApplicationRow& row : status.applications) labels[row.application.id] = row.label;
  std::map<std::string, std::string> hosts;
  for (const policy::Node& node : input.snapshot.nodes) hosts[node.id] = node.host;
  for (const policy::Reclaim& reclaim : input.reclaims) {
    const policy::Drain& order = reclaim.order;
    const auto agent = ValueOr(input.agents, order.application, snapshot::AgentState::kNone);
    status.reclaims.push_back(
        {.reclaim = reclaim,
         .donor = ValueOr(labels, order.application, order.application),
         .beneficiary = ValueOr(labels, order.beneficiary, order.beneficiary),
         .host = ValueOr(hosts, order.node, order.node),
         .out_of_sight = reclaim.UnderWay() && (agent == snapshot::AgentState::kSilent ||
                                                agent == snapshot::AgentState::kNone)});
    status.reclaims.back().reclaim.killed_tasks = KilledTasks(reclaim);
  }
}

void AddCordons(const Reading& reading, Status& status) {
  for (ControlRow& row : status.controls) {
    if (row.control.kind != policy::Control::Kind::kCordon) continue;
    status.cordons.push_back(DescribeCordon(reading, row.control.target));
    row.sentence += " " + status.cordons.back().sentence;
  }
}

}  // namespace

ApplicationRow RowOf(const snapshot::DecisionInput& input, const policy::Standing& standing) {
  return {.application = *FindApplication(input.snapshot, standing.application),
          .standing = standing,
          .agent = ValueOr(input.agents, standing.application, snapshot::AgentState::kNone)};
}

Status Summarize(const Reading& reading) {
  const snapshot::DecisionInput& input = reading.input;
  Status status{.cluster_url = input.cluster_url,
                .config_hash = reading.config_hash,
                .partial = reading.partial,
                .note = NoteOnCluster(input.snapshot),
                .warnings = snapshot::Warnings(input),
                .config_error = DescribeMistake(reading.config_mistake),
                .drains = reading.decision.drains,
                .controls = ControlRows(input.snapshot),
                .not_obeying = DescribeNotObeying(input)};
  AddHosts(input.snapshot, status);
  AddApplications(reading, status);
  AddReclaims(input, status);
  AddCordons(reading, status);
  status.summary = DescribeUse(status, input.snapshot.nodes.size());
  status.users = DescribeUsers(status);
  status.tree = GrowConsumerTree(input.settings, status.applications);
  for (const policy::Drain& drain : status.drains) {
    status.stories.push_back(Explain(input.snapshot, drain));
  }
  return status;
}

}  // namespace giveway::status
