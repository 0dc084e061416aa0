#include "agent/config/table.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "agent/config/units.h"
#include "common/file.h"
#include "common/text.h"

namespace giveway::config {
namespace {

constexpr std::size_t kLargestFile = 4 << 20;
constexpr std::size_t kLongestText = 1024;
constexpr int kMostDotsOnALine = 2000;

constexpr int kMostMistakesSkipped = 20;

struct Refusal : std::runtime_error {
  Refusal(std::size_t at, const std::string& why) : std::runtime_error(why), line(at) {}
  std::size_t line;
};

// Leaves its line ends, so that the other lines keep their numbers.
bool SkipLine(std::string& text, std::size_t number, const MaySkip& may_skip) {
  std::string_view header;
  std::size_t begin = text.size();
  std::size_t end = text.size();
  bool whole_table = false;
  for (std::size_t at = 0, line = 1; at < text.size(); ++line) {
    const std::size_t next = std::min(text.find('\n', at), text.size());
    const std::size_t first = text.find_first_not_of(" \t", at);
    const bool heads = first < next && text[first] == '[';
    if (line > number && (heads || !whole_table)) break;
    if (heads) header = std::string_view(text).substr(first, next - first);
    if (line == number) {
      begin = at;
      whole_table = heads;
    }
    end = next;
    at = next + 1;
  }
  if (begin >= end || !may_skip(header, std::string_view(text).substr(begin, end - begin))) {
    return false;
  }
  for (std::size_t at = begin; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
  return true;
}

const toml::table* AsTable(const void* table) { return static_cast<const toml::table*>(table); }

const toml::node* Lookup(const void* table, std::string_view key) {
  return table == nullptr ? nullptr : AsTable(table)->get(key);
}

std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

// Notepad's "Unicode" and PowerShell's `>` write UTF-16, and say so in the first two bytes.
std::string AsUtf8(std::string bytes) {
  const bool little = bytes.starts_with("\xFF\xFE");
  if (!little && !bytes.starts_with("\xFE\xFF")) return bytes;
  std::u16string units;
  for (std::size_t i = 2; i + 1 < bytes.size(); i += 2) {
    const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[i + at]); };
    units += static_cast<char16_t>(little ? byte(1) << 8 | byte(0) : byte(0) << 8 | byte(1));
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

// toml++ bounds the nesting of values, but recurses without bound on a.b.c.d keys.
bool NestsTooDeep(std::string_view text) {
  int parts = 0;
  char previous = '\n';
  for (const char c : text) {
    if (c == '\n') parts = 0;
    if (c == '.' && previous != '.' && ++parts > kMostDotsOnALine) return true;
    previous = c;
  }
  return false;
}

}  // namespace

std::optional<std::string_view> Nearest(std::string_view word,
                                        const std::vector<std::string_view>& candidates) {
  const std::string typed = Lower(word.substr(0, kLongestText));
  std::optional<std::string_view> nearest;
  std::size_t least = std::clamp<std::size_t>(typed.size() / 2, 1, 2 + typed.size() / 8) + 1;
  for (const std::string_view candidate : candidates) {
    if (const std::size_t distance = EditDistance(typed, Lower(candidate)); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

void Table::Refuse(std::string_view key, std::string_view why) const {
  const toml::node* at = Has(key) ? Lookup(table_, key) : AsTable(table_);
  const auto line = at == nullptr ? 1 : std::max<std::size_t>(at->source().begin.line, 1);
  throw Refusal(line, fmt::format("{}:{}: {}", file_, line, why));
}

void Table::Expect(const std::vector<std::string_view>& keys) const {
  for (const std::string& key : Keys()) {
    if (std::find(keys.begin(), keys.end(), key) != keys.end()) continue;
    // TOML gives a key to the header above it, which is easy to miss when two files are joined.
    const bool at_top = std::find(keys.begin(), keys.end(), "version") != keys.end();
    if (!at_top && (key == "version" || key == "duration" || key == "seed")) {
      Refuse(key, fmt::format("'{}' is for the whole file; move it above the first [header]", key));
    }
    const auto nearest = Nearest(key, keys);
    Refuse(key, nearest ? fmt::format("unknown key '{:.80}'; did you mean '{}'?", key, *nearest)
                        : fmt::format("unknown key '{:.80}'; the keys here are {}", key,
                                      fmt::join(keys, ", ")));
  }
}

bool Table::Has(std::string_view key) const { return Lookup(table_, key) != nullptr; }

bool Table::HasTable(std::string_view key) const {
  return Has(key) && Lookup(table_, key)->is_table();
}

std::vector<std::string> Table::Keys() const {
  std::vector<std::string> keys;
  if (!Exists()) return keys;
  for (const auto& entry : *AsTable(table_)) keys.emplace_back(entry.first.str());
  return keys;
}

Table Table::Child(std::string_view key) const {
  if (!Has(key)) return {nullptr, file_};
  if (!HasTable(key)) {
    Refuse(key,
           fmt::format("'{0:.80}' must be a table: {0:.80} = {{ KEY = VALUE }}, or a header in "
                       "single brackets",
                       key));
  }
  return {Lookup(table_, key)->as_table(), file_};
}

std::vector<Table> Table::Children(std::string_view key) const {
  std::vector<Table> children;
  if (!Has(key)) return children;
  const toml::array* items = Lookup(table_, key)->as_array();
  if (items == nullptr || (!items->empty() && !items->is_array_of_tables())) {
    Refuse(key, fmt::format("'{0}' must be a list of tables, with double brackets: [[{0}]]", key));
  }
  for (const toml::node& item : *items) children.emplace_back(item.as_table(), file_);
  return children;
}

std::optional<bool> Table::Bool(std::string_view key) const {
  if (!Has(key)) return std::nullopt;
  const auto* value = Lookup(table_, key)->as_boolean();
  if (value == nullptr) Refuse(key, fmt::format("'{}' must be true or false, without quotes", key));
  return value->get();
}

std::optional<int> Table::Int(std::string_view key, int least, int most) const {
  if (!Has(key)) return std::nullopt;
  const toml::node* node = Lookup(table_, key);
  const auto value = node->is_number() ? node->value<std::int64_t>() : std::nullopt;
  if (!value || *value < least || *value > most) {
    Refuse(key, fmt::format("'{:.80}' must be a whole number from {} to {}, without quotes", key,
                            least, most));
  }
  return static_cast<int>(*value);
}

std::optional<std::int64_t> Table::Thousandths(std::string_view key, std::int64_t most) const {
  if (!Has(key)) return std::nullopt;
  const double value = Lookup(table_, key)->value_or(-1.0) * 1000;
  const bool in_range = value >= 1 && value <= static_cast<double>(most);
  if (value != 0 && !in_range) {
    Refuse(key, fmt::format("'{}' must be 0 or a number from 0.001 to {}, without quotes", key,
                            most / 1000));
  }
  return std::llround(value);
}

std::optional<std::int64_t> Table::Bytes(std::string_view key) const {
  if (!Has(key)) return std::nullopt;
  const toml::node* node = Lookup(table_, key);
  if (node->is_integer() && node->value_or(1) == 0) return 0;
  const auto bytes = ParseBytes(node->value_or(std::string_view()));
  if (!bytes) {
    Refuse(key, fmt::format(R"('{}' must be a size with a unit, such as "512m" or "4g")", key));
  }
  return bytes;
}

std::optional<std::chrono::milliseconds> Table::Duration(std::string_view key) const {
  if (!Has(key)) return std::nullopt;
  const toml::node* node = Lookup(table_, key);
  if (node->is_integer() && node->value_or(1) == 0) return std::chrono::milliseconds{0};
  const auto duration = ParseDuration(node->value_or(std::string_view()));
  if (!duration) {
    Refuse(key, fmt::format(R"('{}' must be a time with a unit, such as "30s" or "5m", )"
                            "of at most a year",
                            key));
  }
  return duration;
}

std::optional<std::string> Table::Text(std::string_view key) const {
  if (!Has(key)) return std::nullopt;
  if (!Lookup(table_, key)->is_string())
    Refuse(key, fmt::format("'{}' must be text in quotes", key));
  return Texts(key).front();
}

std::vector<std::string> Table::Texts(std::string_view key) const {
  std::vector<std::string> texts;
  if (!Has(key)) return texts;
  const auto add = [&](const toml::node& node) {
    const std::string_view text = Trim(node.value_or(std::string_view()));
    if (text.empty() || text.size() > kLongestText) {
      Refuse(key, fmt::format("'{}' must be text in quotes, of 1 to {} bytes", key, kLongestText));
    }
    texts.emplace_back(text);
  };
  const toml::node& node = *Lookup(table_, key);
  if (const toml::array* items = node.as_array()) {
    for (const toml::node& item : *items) add(item);
  } else {
    add(node);
  }
  return texts;
}

std::optional<std::size_t> Table::Choice(std::string_view key,
                                         const std::vector<std::string_view>& words) const {
  const auto text = Text(key);
  if (!text) return std::nullopt;
  const auto found = std::find(words.begin(), words.end(), Lower(*text));
  if (found == words.end()) {
    Refuse(key, fmt::format(R"('{}' must be one of "{}")", key, fmt::join(words, R"(", ")")));
  }
  return found - words.begin();
}

Result<> ReadToml(const std::string& path, const std::function<void(const Table&)>& read,
                  const MaySkip& may_skip) {
  auto bytes = ReadFile(path, kLargestFile);
  if (!bytes) return Misuse("{}", Printable(bytes.error().message));
  std::string text = AsUtf8(std::move(*bytes));
  if (NestsTooDeep(text)) return Misuse("{}: a line has too many dots; split it", Printable(path));
  Result<> first;
  for (int skipped = 0; skipped <= kMostMistakesSkipped; ++skipped) {
    std::size_t line = 0;
    try {
      const toml::table root = toml::parse(text);
      read(Table(&root, path));
      break;
    } catch (const toml::parse_error& error) {
      line = error.source().begin.line;
      const bool utf8 = ValidUtf8(text).size() == text.size();
      if (first) {
        first = Misuse("{}:{}: {}", Printable(path), line,
                       utf8 ? "this is not TOML: " + Printable(error.description())
                            : "this is not UTF-8; save the file as UTF-8");
      }
    } catch (const Refusal& refusal) {
      line = refusal.line;
      if (first) first = Misuse("{}", Printable(refusal.what()));
    }
    if (!may_skip || !SkipLine(text, line, may_skip)) break;
  }
  return first;
}

}  // namespace giveway::config
