// The ResourceManager's replies about nodes and applications, as plain data.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "agent/policy/snapshot.h"
#include "common/result.h"

namespace giveway::cluster::yarn {

inline constexpr int kMostContainers = 1'000'000;

struct Metrics {
  std::int64_t applications = 0;  // running or pending, whoever may see them
  std::int64_t allocated_mib = 0;
};

struct Request {
  std::int64_t priority = 0;  // the lowest is served first
  int count = 0;
  policy::Resources size;
  std::string label;
};

struct Container {
  std::string id;
  std::string node;
  policy::Resources size;
  std::int64_t priority = 0;
};

struct App {
  std::string id;
  std::string name;
  std::string user;
  std::string queue;
  std::vector<std::string> tags;
  int priority = 0;
  bool spark = false;
  bool hidden = false;        // by ACLs: what it holds and asks for is not told
  bool accepted = false;      // its master has not registered yet
  std::string not_activated;  // if not empty: the limit on masters that holds it
  std::string tracking_url;
  std::string master_container;  // empty if it has none, or none yet
  std::string label;
  policy::Resources allocated;
  int running_containers = 0;
  std::vector<Request> requests;  // by priority, without those for single hosts and racks
};

[[nodiscard]] Result<Metrics> ParseMetrics(std::string_view text);

// Those that run. All that is in use on one is its `other_load`.
[[nodiscard]] Result<std::vector<policy::Node>> ParseNodes(std::string_view text);

// Those that have not ended, oldest first.
[[nodiscard]] Result<std::vector<App>> ParseApps(std::string_view text);

[[nodiscard]] Result<std::vector<Container>> ParseContainers(std::string_view text);

// Of the application's present attempt, below /ws/v1/cluster.
[[nodiscard]] std::string ContainersPath(const App& app);

// Grows with the time of submission. It comes from the id, which ACLs do not hide.
[[nodiscard]] std::int64_t Seniority(const std::string& application_id);

}  // namespace giveway::cluster::yarn
