// Aligned columns for a terminal.
#pragma once

#include <string>
#include <vector>

namespace giveway::cli {

// Cells are made printable. All but the last column's are cut to a width that leaves room for it.
[[nodiscard]] std::string FormatTable(std::vector<std::vector<std::string>> rows);

}  // namespace giveway::cli
