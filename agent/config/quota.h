// Amounts of cores, memory and named resources in a table.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agent/config/table.h"
#include "agent/policy/settings.h"

namespace giveway::config {

inline constexpr int kLargestCount = 100'000'000;

// These read every key of the table but those in `others`.
[[nodiscard]] policy::Quota ReadQuota(const Table& table,
                                      const std::vector<std::string_view>& others = {});
[[nodiscard]] policy::Resources ReadResources(const Table& table,
                                              const std::vector<std::string_view>& others = {});

[[nodiscard]] policy::Quota WithoutZeros(policy::Quota quota);
[[nodiscard]] std::int64_t AmountIn(const policy::Quota& quota, const std::string& resource);

[[nodiscard]] std::string FormatCores(std::int64_t millicores);
// "8 cores", "4 GiB of memory", "2 gpu".
[[nodiscard]] std::string FormatAmount(const std::string& resource, std::int64_t amount);

}  // namespace giveway::config
