#include "common/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <cctype>
#include <charconv>

namespace giveway {

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\f";
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string Lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const auto end = std::min(text.find(separator), text.size());
    if (const auto piece = Trim(text.substr(0, end)); !piece.empty()) pieces.emplace_back(piece);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::optional<std::int64_t> ParseInt(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string ValidUtf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
  return boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size());
}

std::string Printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) {
    return std::string(text);
  }
  // fmt's debug format does the escaping; quotes and backslashes are harmless, so they go back.
  const std::string quoted = fmt::format("{:?}", ValidUtf8(text));
  const auto is_ascii = [&](std::size_t at) {
    return static_cast<unsigned char>(quoted[at]) < 128;
  };
  std::string printable;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    // Persian, Indic scripts and emoji are spelt with the two joiners. Amid ASCII, a joiner could
    // only make two names look alike.
    const std::string_view escape = std::string_view(quoted).substr(i, 6);
    const bool joiner = escape == R"(\u200c)" || escape == R"(\u200d)";
    if (joiner && !(is_ascii(i - 1) && is_ascii(i + escape.size()))) {
      printable += escape.back() == 'c' ? "\u200c" : "\u200d";
      i += escape.size() - 1;
      continue;
    }
    if (quoted[i] == '\\' && (quoted[i + 1] == '"' || quoted[i + 1] == '\\')) ++i;
    printable += quoted[i];
  }
  return printable;
}

std::string FormatBytes(std::int64_t bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.{}g} {}", amount, amount < 999.5 ? 3 : 4, kUnits[unit]);
}

std::string FormatDuration(std::chrono::milliseconds duration) {
  const double seconds = static_cast<double>(duration.count()) / 1000;
  if (seconds < 10) return fmt::format("{:.1f} s", seconds);
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  if (seconds < 7200) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

std::string Count(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace giveway
