#include "agent/config/units.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>
#include <string>

#include "common/text.h"

namespace giveway::config {
namespace {

struct Unit {
  std::string_view spellings;  // each between spaces
  double factor;
};

constexpr std::array kSizeUnits = {Unit{" b byte bytes ", 1},     Unit{" k kb ki kib ", 0x1p10},
                                   Unit{" m mb mi mib ", 0x1p20}, Unit{" g gb gi gib ", 0x1p30},
                                   Unit{" t tb ti tib ", 0x1p40}, Unit{" p pb pi pib ", 0x1p50}};
constexpr std::array kTimeUnits = {Unit{" ms ", 1}, Unit{" s sec secs second seconds ", 1e3},
                                   Unit{" m min mins minute minutes ", 60e3},
                                   Unit{" h hr hour hours ", 3600e3},
                                   Unit{" d day days ", 86400e3}};

// The sum of the numbers, each times the unit after it.
std::optional<std::int64_t> ParseQuantity(std::string_view typed, std::span<const Unit> units,
                                          double most) {
  const std::string lower = Lower(Trim(typed));
  if (lower == "0") return 0;
  std::string_view text = lower;
  double sum = 0;
  do {
    double number = 0;
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed);
    if (error != std::errc() || number < 0) return std::nullopt;
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    const std::size_t length = std::min(text.find_first_of("0123456789"), text.size());
    const std::string spelling = fmt::format(" {} ", Trim(text.substr(0, length)));
    const auto unit = std::find_if(units.begin(), units.end(), [&](const Unit& known) {
      return known.spellings.find(spelling) != std::string_view::npos;
    });
    if (unit == units.end()) return std::nullopt;
    sum += number * unit->factor;
    text.remove_prefix(length);
  } while (!text.empty());
  if (!(sum <= most)) return std::nullopt;
  return std::llround(sum);
}

}  // namespace

std::optional<std::int64_t> ParseBytes(std::string_view text) {
  return ParseQuantity(text, kSizeUnits, 0x1p58);
}

std::optional<std::chrono::milliseconds> ParseDuration(std::string_view text) {
  const auto millis = ParseQuantity(text, kTimeUnits, 366 * 86400e3);
  if (!millis) return std::nullopt;
  return std::chrono::milliseconds(*millis);
}

}  // namespace giveway::config
