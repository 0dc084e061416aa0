// Reads the policy's settings, which configurations and scenarios have in common.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/config/quota.h"
#include "agent/config/table.h"
#include "agent/policy/settings.h"

namespace giveway::config {

// The top-level keys of a configuration.
[[nodiscard]] std::vector<std::string_view> TopLevelKeys();

[[nodiscard]] policy::Settings ReadSettings(const Table& root);

// Adds a consumer, and the parents that it implies, with what they hand down.
policy::Consumer& Declare(const std::string& path, policy::Settings& settings);

}  // namespace giveway::config
