// Moments as people write them. In code they are milliseconds since the epoch.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/result.h"

namespace giveway::history {

// "7d" ago, "2026-12-01", "2026-12-01T14:30+01:00", or milliseconds. `name` is for the message.
[[nodiscard]] Result<std::int64_t> ParseMoment(std::string_view name, std::string_view text,
                                               std::int64_t now);

[[nodiscard]] std::string FormatLocal(std::int64_t moment);  // "2026-12-01 14:30:05"
[[nodiscard]] std::string FormatUtc(std::int64_t moment);    // "2026-12-01T13:30:05Z"

}  // namespace giveway::history
