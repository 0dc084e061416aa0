// The [consumer."PATH"] tables, of the whole cluster or of one group of nodes.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "agent/config/table.h"
#include "agent/policy/settings.h"

namespace giveway::config {

using ConsumerTables = std::map<std::string, Table>;  // by path

// `keys` are those that a consumer may have.
[[nodiscard]] ConsumerTables ListConsumers(const Table& consumers,
                                           const std::vector<std::string_view>& keys);

// By path, without those that are the default.
[[nodiscard]] std::map<std::string, policy::Share> ReadShares(const ConsumerTables& tables);

[[nodiscard]] policy::Order ReadOrder(const Table& table);

// "research" for "research/notebooks"; empty at the top.
[[nodiscard]] std::string ParentOf(const std::string& path);

}  // namespace giveway::config
