#include "agent/policy/placement.h"

#include <algorithm>

namespace giveway::policy {
namespace {

bool AnyMatches(const std::vector<std::string>& patterns, std::string_view text) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const std::string& pattern) { return Matches(pattern, text); });
}

// Finds one application's consumer, and remembers what its owner should hear of.
class Placer {
 public:
  using Entry = decltype(Settings::consumers)::value_type;

  Placer(const Settings& settings, const Application& application)
      : settings_(settings), application_(application) {}

  // Null if it is in none. A rule for one application is the operator's last word on it.
  const Entry* Find() {
    if (const Entry* named = ByRule(true)) return named;
    if (const Entry* claimed = ByClaim()) return claimed;
    return ByRule(false);
  }

  std::string Note() && {
    if (!lacked_groups_) return std::move(note_);
    return note_ + (note_.empty() ? "" : "; ") + "the Unix groups of " + application_.account +
           " are not known, so it counts as in none";
  }

 private:
  const Entry* ByClaim() {
    if (application_.consumer.empty()) return nullptr;
    const auto claimed = settings_.consumers.find(application_.consumer);
    if (claimed == settings_.consumers.end()) {
      note_ = "it claims the consumer " + application_.consumer +
              ", which the configuration does not have";
      return nullptr;
    }
    if (Allows(claimed->second)) return &*claimed;
    NoteRefusal(claimed->first);
    return nullptr;
  }

  const Entry* ByRule(bool with_ids) {
    for (const Rule& rule : settings_.rules) {
      if (rule.ids.empty() == with_ids || !Applies(rule)) continue;
      const auto placed = settings_.consumers.find(rule.consumer);
      if (placed == settings_.consumers.end()) continue;
      if (Allows(placed->second)) return &*placed;
      if (with_ids) NoteRefusal(placed->first);
    }
    return nullptr;
  }

  void NoteRefusal(const std::string& consumer) {
    note_ = "the consumer " + consumer + " does not allow " + application_.account;
  }

  bool Allows(const Consumer& consumer) {
    return (consumer.allow.empty() && consumer.allow_ids.empty() &&
            consumer.allow_unix_groups.empty()) ||
           AnyMatches(consumer.allow, application_.account) ||
           AnyMatches(consumer.allow_ids, application_.id) ||
           (!consumer.allow_unix_groups.empty() && InAnyOf(consumer.allow_unix_groups));
  }

  bool Applies(const Rule& rule) {
    const auto fits = [](const std::string& first, const std::vector<std::string>& others,
                         const std::string& text) {
      return first.empty() || Matches(first, text) || AnyMatches(others, text);
    };
    const auto fits_tag = [&](const std::string& tag) {
      return fits(rule.tag, rule.other_tags, tag);
    };
    return fits(rule.user, rule.other_users, application_.user) &&
           fits(rule.queue, rule.other_queues, application_.queue) &&
           fits(rule.name, rule.other_names, application_.name) &&
           (rule.tag.empty() || std::ranges::any_of(application_.tags, fits_tag)) &&
           (rule.ids.empty() || AnyMatches(rule.ids, application_.id)) &&
           (rule.unix_groups.empty() || InAnyOf(rule.unix_groups));
  }

  bool InAnyOf(const std::vector<std::string>& patterns) {
    lacked_groups_ = !application_.unix_groups;
    return application_.unix_groups &&
           std::ranges::any_of(*application_.unix_groups,
                               [&](const std::string& name) { return AnyMatches(patterns, name); });
  }

  const Settings& settings_;
  const Application& application_;
  std::string note_;
  bool lacked_groups_ = false;  // where they could have made a difference
};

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
  Placer placer(settings, application);
  const Placer::Entry* chosen = placer.Find();
  const auto queue = settings.consumers.find(application.queue_consumer);
  const Placer::Entry* sharing = queue == settings.consumers.end() ? chosen : &*queue;
  if (sharing == nullptr) return {{}, &settings.drain_settings, std::move(placer).Note()};
  return {sharing->first, &(chosen != nullptr ? chosen : sharing)->second.drain_settings,
          std::move(placer).Note()};
}

bool InGroup(const Group& group, const Node& node) {
  return AnyMatches(group.hosts, node.host) ||
         std::find_first_of(node.labels.begin(), node.labels.end(), group.labels.begin(),
                            group.labels.end()) != node.labels.end();
}

}  // namespace giveway::policy
