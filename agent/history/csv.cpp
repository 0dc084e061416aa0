#include "agent/history/moments.h"
#include "agent/history/queries.h"
#include "common/text.h"

namespace giveway::history {
namespace {

// A spreadsheet takes some text for a formula even within quotes, but not after an apostrophe. An
// apostrophe gets one too, so that a program can take the first one off again.
std::string CsvText(const std::string& text) {
  constexpr auto kStarts =
      std::to_array<std::string_view>({"=", "+", "-", "@", "'", "＝", "＋", "－", "＠"});
  const auto begins = [&](std::string_view start) { return Trim(text).starts_with(start); };
  std::string quoted = std::ranges::any_of(kStarts, begins) ? "\"'" : "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

std::string FormatCsv(const Usage& usage) {
  const std::string since = FormatUtc(usage.since_ms);
  const std::string until = FormatUtc(usage.until_ms);
  // Calls `cell(title, text)` for each column.
  const auto columns = [&](const UsageRow& row, const auto& cell) {
    const auto hours = [&](const std::string& title, double amount) {
      cell(title, fmt::format("{:.6f}", amount));
    };
    const auto duration = [&](const char* title, std::int64_t millis) {
      hours(title, static_cast<double>(millis) / 3'600'000);
    };
    if (usage.by == Grouping::kApplication) {
      cell("id", CsvText(row.key));
      cell("name", CsvText(row.name));
      cell("user", CsvText(row.user));
      cell("consumer", CsvText(row.consumer));
    } else {
      cell(status::EnumName(usage.by), CsvText(row.name));
    }
    cell("applications", std::to_string(row.applications));
    UsageRow::Hours(row, hours);
    duration("waited_hours", row.waited_ms);
    duration("short_hours", row.short_ms);
    cell("since", since);
    cell("until", until);
    duration("unobserved_hours", usage.unobserved_ms);
    for (const auto& [resource, held] : row.held_other_hours) {
      hours(CsvText("held_" + resource + "_hours"), held);
    }
  };
  std::string csv;
  const auto line = [&](const UsageRow& row, bool titles) {
    columns(row, [&](const std::string& title, const std::string& text) {
      (csv += titles ? title : text) += ',';
    });
    csv.replace(csv.size() - 1, 1, "\r\n");
  };
  line(usage.total, true);
  for (const UsageRow& row : usage.rows) line(row, false);
  if (auto others = usage.others) {
    others->name = "(all others)";
    line(*others, false);
  }
  return csv;
}

}  // namespace giveway::history
