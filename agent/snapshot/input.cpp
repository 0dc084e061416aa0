#include "agent/snapshot/input.h"

#include <algorithm>
#include <memory_resource>
#include <set>
#include <tuple>
#include <unordered_map>

#include "agent/cluster/holdings.h"
#include "agent/config/config.h"
#include "agent/snapshot/cordon.h"
#include "agent/snapshot/queues.h"
#include "agent/snapshot/warnings.h"
#include "common/file.h"
#include "common/json_fields.h"

namespace giveway::snapshot {
namespace {

constexpr std::size_t kMaxRecordingBytes = 256 << 20;
constexpr int kFirstReleasesRules = 1;

AgentState StateOf(const board::Entry& entry, const Viewpoint& viewpoint) {
  if (!entry.live) return AgentState::kSilent;
  if (entry.record.dry_run) return AgentState::kDryRun;
  if (!viewpoint.plan_hash.empty() && entry.record.plan_hash != viewpoint.plan_hash) {
    return AgentState::kOtherPlan;
  }
  return AgentState::kLive;
}

// A standalone master knows an executor's memory, and only the driver its cores.
void AddExecutorSize(const cluster::View& view, const policy::Resources& asked,
                     policy::Resources& size) {
  if (view.kind == config::ManagerKind::kStandalone) size.millicores = asked.millicores;
  if (view.kind == config::ManagerKind::kStandalone || size.memory_mib > 0 || asked.memory_mib == 0)
    return;
  const cluster::Booking& booking = view.booking;
  const std::int64_t step = std::max<std::int64_t>(booking.memory_step_mib, 1);
  if (booking.cores) size = asked;
  size.memory_mib = (std::max(asked.memory_mib, booking.least_memory_mib) + step - 1) / step * step;
}

// What stays true of an application when its agent falls silent.
void AddSettings(const policy::Application& reported, policy::Application& listed) {
  if (!reported.user.empty()) listed.user = reported.user;
  listed.consumer = reported.consumer;
  listed.tags.insert(listed.tags.end(), reported.tags.begin(), reported.tags.end());
  if (reported.priority != 0) listed.priority = reported.priority;
  listed.min_executors = reported.min_executors;
  if (reported.max_executors) {
    listed.max_executors =
        std::min(*reported.max_executors, listed.max_executors.value_or(*reported.max_executors));
  }
}

// For an application whose containers the manager does not list.
void TakeExecutorsOnTrust(const policy::Application& reported, policy::Application& listed,
                          std::vector<policy::Node>& nodes) {
  const bool counted = listed.unlisted_executors > 0;
  bool sized = false;
  for (policy::Executor executor : reported.executors) {
    // Without a size, not even its own agent saw the container: Hadoop 2.8 lists none. Then one
    // that its driver has let go is still there only while the manager's count says so.
    const bool seen = executor.size.memory_mib > 0;
    if (!seen && (counted ? listed.unlisted_executors == 0 : !executor.facts)) continue;
    if (!seen) executor.size = listed.executor_size;
    const auto node = std::find_if(nodes.begin(), nodes.end(),
                                   [&](const auto& each) { return each.id == executor.node; });
    if (node == nodes.end() || !(node->leaving || executor.size.FitsIn(node->other_load))) continue;
    cluster::TakeOffLoad(executor.size, *node);
    if (executor.size.FitsIn(listed.other_load)) listed.other_load -= executor.size;
    listed.unlisted_executors = std::max(listed.unlisted_executors - 1, 0);
    listed.executors.push_back(std::move(executor));
    sized |= seen;
  }
  if (sized) listed.other_load = reported.other_load;
}

void AddLiveFacts(const policy::Application& reported, policy::Application& listed) {
  listed.fixed = reported.fixed;
  // What a fixed application asks the manager for is what it would really take.
  if (listed.fixed.empty()) listed.wanted = reported.wanted;
  listed.cap = reported.cap;
  listed.shows_demand = reported.shows_demand;
  listed.dropped_events = reported.dropped_events;
  listed.idle_for = reported.idle_for;
  listed.keeps = reported.keeps;
  listed.work = reported.work;
  listed.leftovers = reported.leftovers;
  listed.notice = reported.notice;
  if (reported.preemption_request) listed.preemption_request = reported.preemption_request;
  // One allocation for each executor of the cluster, in every round, would cost more than the rest.
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::unordered_map<std::string_view, const policy::Executor*> by_id(
      reported.executors.size(), &arena);
  for (const policy::Executor& executor : reported.executors) {
    by_id[executor.id] = &executor;
    if (!executor.container.empty()) by_id[executor.container] = &executor;
  }
  for (policy::Executor& executor : listed.executors) {
    const auto found = by_id.find(executor.id);
    if (found == by_id.end()) continue;
    executor.id = found->second->id;
    executor.facts = found->second->facts;
    if (found->second->draining) executor.draining = found->second->draining;
    if (executor.facts && (!executor.container.empty() || executor.facts->excluded))
      executor.other_profile = found->second->other_profile;
  }
}

// An agent with our hash may still put the consumers in the queues' place: one of the first
// release, or one whose file says `weight = 1`. All must then do so, or they would undo each
// other's moves.
bool AnyReplacesQueues(const policy::Settings& settings, const board::Entries& entries,
                       Viewpoint viewpoint) {
  if (viewpoint.plan_hash.empty()) viewpoint.plan_hash = config::Hash(settings);
  return std::ranges::any_of(entries, [&](const auto& item) {
    const board::Record& record = item.second.record;
    return StateOf(item.second, viewpoint) == AgentState::kLive &&
           (record.rules_version == kFirstReleasesRules || record.replaces_queues);
  });
}

}  // namespace

DecisionInput Assemble(const policy::Settings& settings, const cluster::View& view,
                       const board::Entries& entries, const Viewpoint& viewpoint,
                       const std::vector<policy::Control>& controls) {
  DecisionInput input{.cluster_url = view.url,
                      .settings = settings,
                      .snapshot = {.may_grow = view.kind == config::ManagerKind::kKubernetes,
                                   .nodes = view.nodes,
                                   .applications = view.applications,
                                   .controls = controls}};
  const std::int64_t controls_digest = board::ControlsDigest(controls);
  const std::set<std::string> hidden(view.hidden.begin(), view.hidden.end());
  for (policy::Application& application : input.snapshot.applications) {
    AgentState& state = input.agents[application.id];
    const auto entry = entries.find(application.id);
    if (entry == entries.end()) {
      application.fixed = hidden.contains(application.id) && !application.wanted
                              ? "the manager hides it from us, and it has no agent"
                              : "it has no agent";
      continue;
    }
    const board::Record& record = entry->second.record;
    state = StateOf(entry->second, viewpoint);
    AddSettings(record.application, application);
    AddExecutorSize(view, record.application.executor_size, application.executor_size);
    if (state != AgentState::kSilent && hidden.contains(application.id)) {
      TakeExecutorsOnTrust(record.application, application, input.snapshot.nodes);
    }
    if (state != AgentState::kSilent) AddLiveFacts(record.application, application);
    if (state == AgentState::kSilent) application.fixed = "its agent has fallen silent";
    application.other_plan = state == AgentState::kOtherPlan;
    if (application.other_plan) application.fixed = "its agent has another configuration";
    if (state == AgentState::kDryRun && !viewpoint.what_if)
      application.fixed = "it is in a dry run";
    if (entry->second.live && !record.dry_run && record.controls != controls_digest) {
      input.not_obeying.push_back(application.id);
    }
    input.snapshot.first_rules |=
        state == AgentState::kLive && record.rules_version < policy::kRulesVersion;
    for (policy::Reclaim reclaim : record.reclaims) {
      reclaim.order.application = application.id;
      input.reclaims.push_back(std::move(reclaim));
    }
  }
  input.warnings = ViewWarnings(settings, view);
  if (settings.adds_to_queues && !view.queues.empty() &&
      AnyReplacesQueues(settings, entries, viewpoint)) {
    input.settings.adds_to_queues = false;
    input.warnings.emplace_back(
        "the consumers take the place of YARN's queues for now, because some agent is of the first "
        "release or has a file that states shares");
  }
  FollowQueues(view.queues, input.settings, input.snapshot);
  ApplyCordons(input.settings, input.snapshot);
  input.manager = view.kind;
  std::sort(input.reclaims.begin(), input.reclaims.end(), [](const auto& a, const auto& b) {
    return std::tie(a.started_at_ms, a.number) < std::tie(b.started_at_ms, b.number);
  });
  return input;
}

void AddOwnContainers(const cluster::View& view, policy::Application& own) {
  const auto listed = std::find_if(view.applications.begin(), view.applications.end(),
                                   [&](const auto& each) { return each.id == own.id; });
  if (listed == view.applications.end()) return;
  own.unix_groups = listed->unix_groups;
  if (view.kind != config::ManagerKind::kYarn) return;
  own.other_load = listed->other_load;
  std::map<std::string, std::size_t> by_container;
  for (std::size_t i = 0; i < own.executors.size(); ++i)
    by_container[own.executors[i].container] = i;
  for (const policy::Executor& container : listed->executors) {
    const auto found = by_container.find(container.container);
    policy::Executor& executor = found == by_container.end() ? own.executors.emplace_back(container)
                                                             : own.executors[found->second];
    executor.node = container.node;
    executor.size = container.size;
  }
}

void TakeAgentsUnixGroups(const board::Entries& entries, const std::string& plan_hash,
                          cluster::View& view) {
  for (policy::Application& application : view.applications) {
    const auto entry = entries.find(application.id);
    if (entry == entries.end() || StateOf(entry->second, {plan_hash}) != AgentState::kLive)
      continue;
    application.unix_groups = entry->second.record.application.unix_groups;
  }
}

cluster::Reported ExecutorIds(const board::Entries& entries) {
  cluster::Reported reported;
  for (const auto& [id, entry] : entries) {
    if (!entry.live || !entry.record.application.fixed.empty()) continue;
    std::set<std::string>& ids = reported[id];
    for (const policy::Executor& executor : entry.record.application.executors) {
      if (executor.facts) ids.insert(executor.container.empty() ? executor.id : executor.container);
    }
  }
  return reported;
}

Result<> SaveRecording(const DecisionInput& input, const std::string& path) {
  return WriteFile(path, json::Encode(input, json::Writer::Style::kIndented) + "\n");
}

Result<DecisionInput> LoadRecording(const std::string& path) {
  const auto text = ReadFile(path, kMaxRecordingBytes);
  if (!text) return Misuse("{}", text.error().message);
  // One that does not say was made by those rules.
  DecisionInput input{.snapshot = {.first_rules = true}};
  const auto parsed = json::Parse(*text, [&](const json::View& root) {
    if (root["version"].Int() != input.version)
      root["version"].Refuse("one that this release knows");
    if (!root["snapshot"].Exists()) root["snapshot"].Refuse("there");
    json::Read(root, input);
  });
  if (!parsed) {
    return Misuse("{} is not a recording from `giveway plan --record`: {}", path,
                  parsed.error().message);
  }
  return input;
}

}  // namespace giveway::snapshot
