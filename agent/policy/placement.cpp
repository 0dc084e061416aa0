#include "agent/policy/placement.h"

#include <algorithm>

namespace giveway::policy {
namespace {

bool AnyMatches(const std::vector<std::string>& patterns, std::string_view text) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const std::string& pattern) { return Matches(pattern, text); });
}

bool Allows(const Consumer& consumer, const Application& application) {
  return consumer.allow.empty() || AnyMatches(consumer.allow, application.account);
}

bool Applies(const Rule& rule, const Application& application) {
  const auto fits = [](const std::string& pattern, const std::string& text) {
    return pattern.empty() || Matches(pattern, text);
  };
  return fits(rule.user, application.user) && fits(rule.queue, application.queue) &&
         fits(rule.name, application.name) &&
         (rule.tag.empty() ||
          std::any_of(application.tags.begin(), application.tags.end(),
                      [&](const std::string& tag) { return Matches(rule.tag, tag); }));
}

}  // namespace

bool Matches(std::string_view pattern, std::string_view text) {
  std::size_t in_pattern = 0;
  std::size_t in_text = 0;
  std::size_t after_star = std::string_view::npos;
  std::size_t star_end = 0;
  while (in_text < text.size()) {
    const bool more = in_pattern < pattern.size();
    if (more && pattern[in_pattern] == '*') {
      after_star = ++in_pattern;
      star_end = in_text;
    } else if (more && (pattern[in_pattern] == '?' || pattern[in_pattern] == text[in_text])) {
      ++in_pattern;
      ++in_text;
    } else if (after_star != std::string_view::npos) {
      in_pattern = after_star;
      in_text = ++star_end;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', in_pattern) == std::string_view::npos;
}

Placement Place(const Settings& settings, const Application& application) {
  std::string note;
  if (!application.consumer.empty()) {
    const auto claimed = settings.consumers.find(application.consumer);
    if (claimed == settings.consumers.end()) {
      note = "it claims the consumer " + application.consumer +
             ", which the configuration does not have";
    } else if (Allows(claimed->second, application)) {
      return {claimed->first, &claimed->second.drain_settings};
    } else {
      note = "the consumer " + application.consumer + " does not allow " + application.account;
    }
  }
  for (const Rule& rule : settings.rules) {
    if (!Applies(rule, application)) continue;
    const auto placed = settings.consumers.find(rule.consumer);
    if (placed != settings.consumers.end() && Allows(placed->second, application)) {
      return {placed->first, &placed->second.drain_settings, std::move(note)};
    }
  }
  return {{}, &settings.drain_settings, std::move(note)};
}

bool InGroup(const Group& group, const Node& node) {
  return AnyMatches(group.hosts, node.host) ||
         std::find_first_of(node.labels.begin(), node.labels.end(), group.labels.begin(),
                            group.labels.end()) != node.labels.end();
}

}  // namespace giveway::policy
