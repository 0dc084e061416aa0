// The one checked way to read TOML. toml++ stays behind it.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/result.h"

namespace giveway::config {

// A table of a parsed file, or its absence. Valid only during the call to ReadToml. A wrong value
// ends the reading, with an error that names the file, the line and the remedy.
class Table {
 public:
  Table(const void* table, std::string_view file) : table_(table), file_(file) {}

  // Refuses every other key, and suggests the nearest.
  void Expect(const std::vector<std::string_view>& keys) const;
  [[nodiscard]] bool Exists() const { return table_ != nullptr; }
  [[nodiscard]] bool Has(std::string_view key) const;
  [[nodiscard]] bool HasTable(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> Keys() const;

  [[nodiscard]] Table Child(std::string_view key) const;
  [[nodiscard]] std::vector<Table> Children(std::string_view key) const;  // [[key]]

  [[nodiscard]] std::optional<bool> Bool(std::string_view key) const;
  [[nodiscard]] std::optional<int> Int(std::string_view key, int least, int most) const;
  // A number with up to three decimals, times 1000.
  [[nodiscard]] std::optional<std::int64_t> Thousandths(std::string_view key,
                                                        std::int64_t most) const;
  [[nodiscard]] std::optional<std::int64_t> Bytes(std::string_view key) const;
  [[nodiscard]] std::optional<std::chrono::milliseconds> Duration(std::string_view key) const;
  [[nodiscard]] std::optional<std::string> Text(std::string_view key) const;
  [[nodiscard]] std::vector<std::string> Texts(std::string_view key) const;  // one, or a list
  // The index of the word that stands there, in any letter case.
  [[nodiscard]] std::optional<std::size_t> Choice(std::string_view key,
                                                  const std::vector<std::string_view>& words) const;

  // At the key's line, or the table's if the key is absent.
  [[noreturn]] void Refuse(std::string_view key, std::string_view why) const;

 private:
  const void* table_;
  std::string_view file_;
};

using MaySkip = std::function<bool(std::string_view header, std::string_view text)>;

// Parses the file and hands its root to `read`. Every error is the user's to correct. With
// `may_skip`, it leaves out a line that has a mistake, or the table that this line heads, and calls
// `read` again; but it still returns the first mistake.
[[nodiscard]] Result<> ReadToml(const std::string& path,
                                const std::function<void(const Table&)>& read,
                                const MaySkip& may_skip = nullptr);

// The candidate that `word` is likely a misspelling of.
[[nodiscard]] std::optional<std::string_view> Nearest(
    std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace giveway::config
