// How a cluster's manager is reached.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace giveway::config {

enum class ManagerKind { kUnknown, kStandalone, kYarn, kKubernetes };

constexpr auto EnumNames(ManagerKind) {
  return std::to_array<std::string_view>({"unknown", "standalone", "yarn", "kubernetes"});
}

struct ClusterAccess {
  std::vector<std::string> urls;  // of one cluster's managers; whichever is active is used
  ManagerKind kind = ManagerKind::kUnknown;  // unknown: the manager is asked
  std::string ca_file;
  std::string user;  // for YARN's simple authentication
  // The Spark or Hadoop settings that concern the manager, where a driver reports them.
  std::map<std::string, std::string> settings;
  // Patterns. Whoever reads the manager looks up which of these groups each account is in.
  std::vector<std::string> unix_groups;
  bool service_only = false;  // agents follow `giveway publish`, and never read the manager
  // For those who only show the cluster: a demand counts until it is read again. Agents forget it
  // sooner, so as to reclaim nothing for a demand that may have ended.
  bool keeps_last_demand = false;

  [[nodiscard]] std::string FirstUrl() const { return urls.empty() ? "" : urls.front(); }
  bool operator==(const ClusterAccess&) const = default;
};

}  // namespace giveway::config
