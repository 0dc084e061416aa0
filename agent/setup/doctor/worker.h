// The daemon that starts this host's executors: a Worker, or a NodeManager.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/setup/doctor/site.h"

namespace giveway::doctor {

// Null if none runs.
[[nodiscard]] const Process* FindWorker(const Site& site);

[[nodiscard]] std::string WorkerSetting(const Site& site, std::string_view key);

// Where executors keep their files; empty if that cannot be told.
[[nodiscard]] std::vector<std::string> LocalDirs(const Site& site);

void CheckLocalDirs(const Site& site, Findings& findings);

}  // namespace giveway::doctor
