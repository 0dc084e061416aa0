#include "agent/history/moments.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <optional>

#include "agent/config/units.h"
#include "common/text.h"

namespace giveway::history {
namespace {

// A smaller number, such as 7, is more likely a duration that lacks its unit.
constexpr std::int64_t kEarliestMoment = 100'000'000'000;
constexpr std::int64_t kLatestMoment = 100 * kEarliestMoment;

std::optional<std::int64_t> ParseDate(std::string text) {
  std::ranges::replace(text, 'T', ' ');
  for (const std::string time : {"", " %H:%M", " %H:%M:%S"}) {
    for (const std::string zone : {"", "%z"}) {
      if (time.empty() && !zone.empty()) continue;
      std::tm fields{.tm_isdst = -1};
      const char* end =
          strptime(text.c_str(), std::string("%F").append(time).append(zone).c_str(), &fields);
      if (end != text.c_str() + text.size()) continue;
      const std::chrono::year_month_day date =
          std::chrono::year(fields.tm_year + 1900) / (fields.tm_mon + 1) / fields.tm_mday;
      if (!date.ok() || fields.tm_year < 70) return std::nullopt;
      const std::int64_t ahead = fields.tm_gmtoff;
      return (zone.empty() ? std::mktime(&fields) : timegm(&fields) - ahead) * 1000;
    }
  }
  return std::nullopt;
}

std::string FormatWith(std::tm* (*split)(const std::time_t*, std::tm*), const char* format,
                       std::int64_t moment) {
  const std::time_t seconds = moment / 1000;
  std::tm fields{};
  split(&seconds, &fields);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
}

}  // namespace

Result<std::int64_t> ParseMoment(std::string_view name, std::string_view text, std::int64_t now) {
  const auto number = ParseInt(text);
  if (number == 0 || (number >= kEarliestMoment && number <= kLatestMoment)) return *number;
  if (const auto ago = config::ParseDuration(text)) return now - ago->count();
  if (const auto date = ParseDate(std::string(Trim(text)))) {
    return *date < kEarliestMoment ? 0 : std::min(*date, kLatestMoment);
  }
  return Misuse(
      "{} cannot be '{}': give a time ago of up to a year, such as 90m or 7d, or a date such as "
      "2026-12-01 or 2026-12-01T14:30",
      name, Printable(text.substr(0, 100)));
}

std::string FormatLocal(std::int64_t moment) { return FormatWith(localtime_r, "%F %T", moment); }

std::string FormatUtc(std::int64_t moment) { return FormatWith(gmtime_r, "%FT%TZ", moment); }

}  // namespace giveway::history
