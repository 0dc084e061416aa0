// Reads the resource plan, which configurations and scenarios have in common.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agent/config/table.h"
#include "agent/policy/resources.h"
#include "agent/policy/settings.h"

namespace giveway::config {

// The top-level keys of a configuration.
[[nodiscard]] std::vector<std::string_view> TopLevelKeys();

[[nodiscard]] policy::Settings ReadSettings(const Table& root);

// Adds a consumer, and the parents that it implies, with what they hand down.
policy::Consumer& Declare(const std::string& path, policy::Settings& settings);

// Cores, memory and named resources: every key of the table but those in `others`.
[[nodiscard]] policy::Resources ReadResources(const Table& table,
                                              const std::vector<std::string_view>& others = {});

// "8 cores", "4 GiB of memory", "2 gpu".
[[nodiscard]] std::string FormatAmount(const std::string& resource, std::int64_t amount);

}  // namespace giveway::config
