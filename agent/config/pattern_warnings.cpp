#include <fmt/format.h>

#include <algorithm>

#include "agent/config/consumers.h"
#include "agent/config/warnings.h"
#include "common/text.h"

namespace giveway::config {
namespace {

using Patterns = std::vector<std::string>;

// What a pattern is matched against, which decides the characters that are at home in it.
enum class Subject {
  kAccount,
  kWord,
  kDotted,    // "root.research.*", "10.0.*"
  kFreeText,  // "[prod] Daily report (EU)", "domain users"
};

bool HasAnyOf(std::string_view pattern, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](auto part) { return pattern.find(part) != pattern.npos; });
}

// "etl-.*" and "etl.*", but not "com.example.*".
bool HasRegexWildcard(std::string_view pattern, Subject subject) {
  const std::size_t at = pattern.find(".*");
  if (at == pattern.npos) return false;
  if (at == 0 || pattern[at - 1] == '-' || pattern[at - 1] == '_') return true;
  return subject != Subject::kDotted && pattern.find('.') == at;
}

bool LooksLikeRegex(std::string_view pattern, Subject subject) {
  // A backslash alone is at home in "CORP\dave".
  return pattern.starts_with('^') || pattern.ends_with('$') || pattern.ends_with("\\d") ||
         HasRegexWildcard(pattern, subject) ||
         HasAnyOf(pattern, {"|", ".+", "\\.", "\\d+", "\\d*", "\\d{", "\\w+", "\\w*", "[0-9",
                            "[a-z", "[A-Z", "[^"}) ||
         (subject != Subject::kFreeText && HasAnyOf(pattern, {"[", "(", "{"}));
}

// The items of "alice, bob" or "alice|bob"; nothing if it is no list.
Patterns ItemsOf(std::string pattern, Subject subject) {
  if (HasAnyOf(pattern, {"(", "{"})) return {};
  const std::string_view separators = subject == Subject::kFreeText ? ",;|" : ",;| \t\n";
  if (pattern.find_first_of(separators) == pattern.npos) return {};
  if (pattern.starts_with('[') && pattern.ends_with(']')) {
    pattern = pattern.substr(1, pattern.size() - 2);
    std::erase_if(pattern, [](char c) { return c == '"' || c == '\''; });
  }
  std::ranges::replace_if(pattern, [&](char c) { return separators.find(c) != pattern.npos; }, ',');
  return Split(pattern, ',');
}

// "ml" for "@ml", as in limits.conf, or for "%ml", as in sudoers.
std::string UnixGroupIn(const std::string& pattern) {
  for (const std::string_view prefix : {"@", "%", "group:"}) {
    if (pattern.starts_with(prefix)) return pattern.substr(prefix.size());
  }
  return "";
}

// Empty if it looks like a pattern.
std::string DoubtAbout(std::string_view key, const std::string& pattern, Subject subject) {
  if (const Patterns items = ItemsOf(pattern, subject); !items.empty()) {
    return fmt::format(R"(looks like a list, but is one pattern; write {} = ["{:.200}"])", key,
                       fmt::format("{}", fmt::join(items, R"(", ")")));
  }
  if (LooksLikeRegex(pattern, subject)) {
    return "looks like a regular expression, but only * (any text) and ? (one character) are "
           "special in a pattern; for several choices, write a list";
  }
  const std::string group = subject == Subject::kAccount ? UnixGroupIn(pattern) : "";
  if (group.empty()) return "";
  const std::string meant = fmt::format(R"(unix_group = "{:.80}")", group);
  return "looks like a Unix group, but is taken for a name; write " +
         (key == "user" ? meant : "allow = { " + meant + " }");
}

void CheckPatterns(const std::string& place, std::string_view key, const Patterns& patterns,
                   Subject subject, std::vector<Warning>& warnings) {
  for (const std::string& pattern : patterns) {
    const std::string doubt = DoubtAbout(key, pattern, subject);
    if (doubt.empty()) continue;
    warnings.push_back(
        {fmt::format(R"(in {}, {} = "{:.200}" {})", place, key, pattern, doubt), pattern});
  }
}

Patterns WholeList(const std::string& first, Patterns others) {
  if (!first.empty()) others.insert(others.begin(), first);
  return others;
}

}  // namespace

std::vector<Warning> PatternWarnings(const policy::Settings& settings) {
  using enum Subject;
  std::vector<Warning> warnings;
  std::string place;
  const auto check = [&](std::string_view key, const Patterns& patterns, Subject subject) {
    CheckPatterns(place, key, patterns, subject, warnings);
  };
  for (const auto& [path, consumer] : settings.consumers) {
    place = fmt::format("the consumer '{:.80}'", path);
    // What it inherits was told of at its parent.
    const auto parent = settings.consumers.find(ParentOf(path));
    const auto own = [&, &child = consumer](Patterns policy::Consumer::* list) {
      const bool inherited =
          parent != settings.consumers.end() && parent->second.*list == child.*list;
      return inherited ? Patterns() : child.*list;
    };
    check("allow", own(&policy::Consumer::allow), kAccount);
    check("allow.unix_group", own(&policy::Consumer::allow_unix_groups), kFreeText);
    check("allow.id", own(&policy::Consumer::allow_ids), kWord);
  }
  for (int number = 0; const policy::Rule& rule : settings.rules) {
    place = fmt::format("rule {}", ++number);
    check("user", WholeList(rule.user, rule.other_users), kAccount);
    check("queue", WholeList(rule.queue, rule.other_queues), kDotted);
    check("name", WholeList(rule.name, rule.other_names), kFreeText);
    check("tag", WholeList(rule.tag, rule.other_tags), kFreeText);
    check("unix_group", rule.unix_groups, kFreeText);
    check("id", rule.ids, kWord);
  }
  for (const auto& [name, group] : settings.groups) {
    place = fmt::format("the group '{:.80}'", name);
    check("hosts", group.hosts, kDotted);
    check("labels", group.labels, kDotted);
  }
  return warnings;
}

}  // namespace giveway::config
