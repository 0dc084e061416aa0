// The input of a decision: the manager's view and the board's records, joined into a snapshot.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "agent/board/board.h"
#include "agent/cluster/manager.h"
#include "agent/policy/decide.h"

namespace giveway::snapshot {

enum class AgentState { kNone, kLive, kDryRun, kSilent, kOtherPlan };

constexpr auto EnumNames(AgentState) {
  return std::to_array<std::string_view>({"none", "live", "dry_run", "silent", "other_plan"});
}

// Everything that one decision and its explanation rest on. This is what --record stores.
struct DecisionInput {
  int version = 1;
  std::string cluster_url;
  policy::Settings settings;
  policy::Snapshot snapshot;
  policy::Memory memory;
  std::map<std::string, AgentState> agents;  // by application id
  std::vector<policy::Reclaim> reclaims;     // oldest first
  std::vector<std::string> warnings;  // about the configuration, that need the view to be seen
  config::ManagerKind manager = config::ManagerKind::kUnknown;
  std::vector<std::string> not_obeying;  // whose agents have not confirmed the snapshot's controls

  static void Fields(auto& self, auto&& field) {
    field("version", self.version);
    field("cluster_url", self.cluster_url);
    field("settings", self.settings);
    field("snapshot", self.snapshot);
    field("memory", self.memory);
    field("agents", self.agents);
    field("reclaims", self.reclaims);
    field("warnings", self.warnings);
    field("manager", self.manager);
    field("not_obeying", self.not_obeying);
  }
};

struct Viewpoint {
  std::string plan_hash;  // empty: any configuration counts as the same
  bool what_if = false;   // take applications in a dry run as if their agents acted
};

// The manager decides which applications and executors exist; records add what only drivers know.
// Its settings are `settings`, with the manager's queues if those state no shares. Its memory
// is left to the caller.
[[nodiscard]] DecisionInput Assemble(const policy::Settings& settings, const cluster::View& view,
                                     const board::Entries& entries, const Viewpoint& viewpoint,
                                     const std::vector<policy::Control>& controls = {});

// YARN's ACLs can hide an application from all but its owner, so its agent passes on what it sees.
// It passes on its Unix groups too, for TakeAgentsUnixGroups.
void AddOwnContainers(const cluster::View& view, policy::Application& own);

// For a reader that shows what agents do, although its own host may know other groups. No agent
// takes a record's word for this, or anybody could claim a group.
void TakeAgentsUnixGroups(const board::Entries& entries, const std::string& plan_hash,
                          cluster::View& view);

// What live agents report, for the next reading of the manager.
[[nodiscard]] cluster::Reported ExecutorIds(const board::Entries& entries);

[[nodiscard]] Result<> SaveRecording(const DecisionInput& input, const std::string& path);
[[nodiscard]] Result<DecisionInput> LoadRecording(const std::string& path);

}  // namespace giveway::snapshot
