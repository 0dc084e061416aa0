// Builds snapshots in a few words, and decides on them as an agent would.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "agent/policy/decide.h"

namespace giveway::policy {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

inline constexpr std::int64_t kMiB = 1 << 20;

inline Resources Size(int cores, int gib = 1) {
  return {.millicores = cores * 1000, .memory_mib = gib * 1024};
}

inline Quota Cores(int cores) { return {{"cores", cores * 1000}}; }

inline ExecutorFacts Busy(Millis left = 2s) {
  return {.age = 60s, .running_tasks = 2, .task_time_left = left};
}

inline ExecutorFacts Idle(Millis since = 60s) { return {.age = 60s, .idle_for = since}; }

class World {
 public:
  explicit World(int cores, int nodes = 1) {
    for (int node = 1; node <= nodes; ++node) {
      const std::string id = "n" + std::to_string(node);
      snapshot.nodes.push_back({.id = id, .host = id, .capacity = Size(cores, 64)});
    }
    // References to applications stay valid.
    snapshot.applications.reserve(32);
  }

  // Its own user; younger than those before it.
  Application& Add(const std::string& id, int wanted, int cores = 2) {
    return snapshot.applications.emplace_back(
        Application{.id = id,
                    .name = id,
                    .user = id,
                    .account = id,
                    .submitted_ms = std::ssize(snapshot.applications),
                    .executor_size = Size(cores),
                    .wanted = wanted,
                    .keeps = {.shuffle = true}});
  }

  // Executors are numbered from 1 in each application.
  static Application& Give(Application& application, int count, const ExecutorFacts& facts = Busy(),
                           const std::string& node = "n1") {
    for (int i = 0; i < count; ++i) {
      application.executors.push_back({.id = std::to_string(application.executors.size() + 1),
                                       .node = node,
                                       .size = application.executor_size,
                                       .facts = facts});
    }
    return application;
  }

  Share& Join(Application& application, const std::string& consumer) {
    application.consumer = consumer;
    settings.consumers.try_emplace(consumer);
    return settings.ungrouped.shares[consumer];
  }

  // Decides now, and then every second until `time` has passed.
  const Decision& After(Millis time = 0s) {
    for (const Millis end = snapshot.now + time;; snapshot.now = std::min(snapshot.now + 1s, end)) {
      Decided decided = Decide(settings, snapshot, memory);
      decision = std::move(decided.decision);
      memory = std::move(decided.memory);
      if (snapshot.now == end) return decision;
    }
  }

  // Every move at once, as a dry run shows them.
  const Decision& DryRun() {
    Snapshot once = snapshot;
    once.single_look = true;
    return decision = Decide(settings, once, {}).decision;
  }

  [[nodiscard]] const Standing& Of(const std::string& id) const {
    return *std::find_if(decision.standings.begin(), decision.standings.end(),
                         [&](const Standing& standing) { return standing.application == id; });
  }

  // In the order of Add.
  [[nodiscard]] std::vector<int> Targets() const {
    std::vector<int> targets;
    targets.reserve(snapshot.applications.size());
    for (const Application& each : snapshot.applications) targets.push_back(Of(each.id).target);
    return targets;
  }

  // Each as "donor/executor>beneficiary".
  [[nodiscard]] std::vector<std::string> Drains() const {
    std::vector<std::string> drains;
    drains.reserve(decision.drains.size());
    for (const Drain& drain : decision.drains) {
      drains.push_back(drain.application + "/" + drain.executor + ">" + drain.beneficiary);
    }
    return drains;
  }

  Settings settings;
  Snapshot snapshot;
  Memory memory;
  Decision decision;
};

}  // namespace giveway::policy
