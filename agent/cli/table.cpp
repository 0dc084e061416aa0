#include "agent/cli/table.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.h"

namespace giveway::cli {
namespace {

constexpr std::size_t kWidestCell = 40;

// fmt pads by terminal columns, so what it adds tells the width.
std::size_t DisplayWidth(const std::string& text) {
  const std::size_t field = 2 * text.size();
  return field - (fmt::formatted_size("{:{}}", text, field) - text.size());
}

}  // namespace

std::string FormatTable(std::vector<std::vector<std::string>> rows) {
  std::vector<std::size_t> widths;
  for (auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = Printable(row[i]);
      if (i + 1 == row.size()) continue;
      if (DisplayWidth(row[i]) > kWidestCell)
        row[i] = fmt::format("{:.{}}...", row[i], kWidestCell - 3);
      widths[i] = std::max(widths[i], DisplayWidth(row[i]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      text += i + 1 == row.size() ? row[i] + "\n" : fmt::format("{:{}}", row[i], widths[i] + 2);
    }
  }
  return text;
}

}  // namespace giveway::cli
