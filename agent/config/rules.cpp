#include "agent/config/rules.h"

#include <fmt/format.h>

#include <set>

namespace giveway::config {
namespace {

// An empty list would read as "nobody" and act as "anybody".
std::vector<std::string> ReadPatterns(const Table& table, std::string_view key) {
  std::vector<std::string> patterns = Canonical(table.Texts(key));
  if (table.Has(key) && patterns.empty()) {
    table.Refuse(key, fmt::format(R"('{}' needs at least one pattern; "*" matches anything)", key));
  }
  return patterns;
}

void ReadPatterns(const Table& table, std::string_view key, std::string& first,
                  std::vector<std::string>& others) {
  others = ReadPatterns(table, key);
  if (others.empty()) return;
  first = std::move(others.front());
  others.erase(others.begin());
}

// "group" alone is a group of nodes everywhere else.
void RefusePlainGroup(const Table& table) {
  for (const char* key : {"group", "groups"}) {
    if (!table.Has(key)) continue;
    table.Refuse(key, fmt::format("unknown key '{}'; did you mean 'unix_group'?", key));
  }
}

}  // namespace

std::vector<std::string> Canonical(const std::vector<std::string>& list) {
  const std::set<std::string> sorted(list.begin(), list.end());
  return {sorted.begin(), sorted.end()};
}

policy::Rule ReadRule(const Table& table, const policy::Settings& settings) {
  RefusePlainGroup(table);
  table.Expect({"user", "unix_group", "queue", "name", "tag", "id", "consumer"});
  policy::Rule rule{.consumer = table.Text("consumer").value_or(""),
                    .unix_groups = ReadPatterns(table, "unix_group"),
                    .ids = ReadPatterns(table, "id")};
  ReadPatterns(table, "user", rule.user, rule.other_users);
  ReadPatterns(table, "queue", rule.queue, rule.other_queues);
  ReadPatterns(table, "name", rule.name, rule.other_names);
  ReadPatterns(table, "tag", rule.tag, rule.other_tags);
  if (rule.consumer.empty()) table.Refuse("consumer", R"(a rule needs consumer = "PATH")");
  if (!settings.consumers.contains(rule.consumer)) {
    std::vector<std::string_view> paths;
    paths.reserve(settings.consumers.size());
    for (const auto& [path, consumer] : settings.consumers) paths.push_back(path);
    const auto nearest = Nearest(rule.consumer, paths);
    table.Refuse("consumer",
                 fmt::format("there is no consumer '{}'; {}", rule.consumer,
                             nearest ? fmt::format("did you mean '{}'?", *nearest)
                                     : fmt::format(R"(add [consumer."{}"])", rule.consumer)));
  }
  return rule;
}

void ReadAllow(const Table& table, policy::Consumer& consumer) {
  if (!table.Has("allow")) return;
  if (table.HasTable("allow")) {
    const Table allow = table.Child("allow");
    RefusePlainGroup(allow);
    allow.Expect({"account", "unix_group", "id"});
    consumer.allow = ReadPatterns(allow, "account");
    consumer.allow_unix_groups = ReadPatterns(allow, "unix_group");
    consumer.allow_ids = ReadPatterns(allow, "id");
  } else {
    consumer.allow = Canonical(table.Texts("allow"));
    consumer.allow_unix_groups.clear();
    consumer.allow_ids.clear();
  }
  if (consumer.allow.empty() && consumer.allow_unix_groups.empty() && consumer.allow_ids.empty()) {
    table.Refuse("allow", R"('allow' needs an account; "*" is anybody)");
  }
}

std::vector<std::string> UnixGroupsOf(const policy::Settings& settings) {
  std::set<std::string> groups;
  for (const policy::Rule& rule : settings.rules) {
    groups.insert(rule.unix_groups.begin(), rule.unix_groups.end());
  }
  for (const auto& [path, consumer] : settings.consumers) {
    groups.insert(consumer.allow_unix_groups.begin(), consumer.allow_unix_groups.end());
  }
  return {groups.begin(), groups.end()};
}

}  // namespace giveway::config
