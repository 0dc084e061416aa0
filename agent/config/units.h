// Sizes and times as people write them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

namespace giveway::config {

// "512m", "4 GB", "1.5GiB". As in Spark, every unit is a power of 1024. At most 256 PiB.
[[nodiscard]] std::optional<std::int64_t> ParseBytes(std::string_view text);

// "200ms", "30 s", "5min", "1h30m". At most a year.
[[nodiscard]] std::optional<std::chrono::milliseconds> ParseDuration(std::string_view text);

}  // namespace giveway::config
