// Text on its way in from people and out to terminals and logs.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace giveway {

[[nodiscard]] std::string_view Trim(std::string_view text);
[[nodiscard]] std::string Lower(std::string_view text);

// The pieces between separators, trimmed, without the empty ones.
[[nodiscard]] std::vector<std::string> Split(std::string_view text, char separator);

// The whole of `text` as a decimal integer.
[[nodiscard]] std::optional<std::int64_t> ParseInt(std::string_view text);

// Without the bytes that are not UTF-8.
[[nodiscard]] std::string ValidUtf8(std::string_view text);

// Escapes control characters, so that a name cannot steer a terminal or forge a log line.
[[nodiscard]] std::string Printable(std::string_view text);

[[nodiscard]] std::string FormatBytes(std::int64_t bytes);                     // "1.5 GiB"
[[nodiscard]] std::string FormatDuration(std::chrono::milliseconds duration);  // "2.1 s", "3 min"
[[nodiscard]] std::string Count(std::int64_t count, std::string_view noun);    // "2 executors"

}  // namespace giveway
