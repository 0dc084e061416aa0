// Reads what places applications: the [[rule]] tables, and a consumer's `allow`.
#pragma once

#include <string>
#include <vector>

#include "agent/config/table.h"
#include "agent/policy/settings.h"

namespace giveway::config {

// Sorted, and each once, so that spelling does not change the hash.
[[nodiscard]] std::vector<std::string> Canonical(const std::vector<std::string>& list);

// `settings` has the consumers already.
[[nodiscard]] policy::Rule ReadRule(const Table& table, const policy::Settings& settings);

// If the consumer's table has `allow`, that takes the place of all that it has inherited.
void ReadAllow(const Table& table, policy::Consumer& consumer);

// The patterns of every Unix group that a placement can depend on.
[[nodiscard]] std::vector<std::string> UnixGroupsOf(const policy::Settings& settings);

}  // namespace giveway::config
