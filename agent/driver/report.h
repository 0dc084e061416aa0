// What a driver says about itself, through the plugin or, less exactly, through its REST API.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "agent/config/cluster_access.h"
#include "agent/policy/reclaim.h"
#include "agent/policy/snapshot.h"

namespace giveway::driver {

struct Report {
  int version = 1;
  std::int64_t clock_ms = 0;  // the driver's own; orders quote it
  bool dry_run = false;
  std::vector<std::string> manager_urls;
  policy::Application application;  // its executors have no node or size: the manager knows those
  std::vector<policy::Reclaim> reclaims;
  config::ManagerKind manager_kind = config::ManagerKind::kUnknown;
  std::map<std::string, std::string> manager_settings;
  bool display_wanted = false;  // somebody is looking at its Giveway tab

  static void Fields(auto& self, auto&& field) {
    field("version", self.version);
    field("clock_ms", self.clock_ms);
    field("dry_run", self.dry_run);
    field("manager_urls", self.manager_urls);
    field("application", self.application);
    field("reclaims", self.reclaims);
    field("manager_kind", self.manager_kind);
    field("manager_settings", self.manager_settings);
    field("display_wanted", self.display_wanted);
  }
};

}  // namespace giveway::driver
