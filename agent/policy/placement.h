// Which consumer an application belongs to, and which group a node.
#pragma once

#include <string>
#include <string_view>

#include "agent/policy/settings.h"
#include "agent/policy/snapshot.h"

namespace giveway::policy {

// `*` stands for any run of characters and `?` for one.
[[nodiscard]] bool Matches(std::string_view pattern, std::string_view text);

struct Placement {
  std::string_view consumer;  // a key of the settings; empty: it shares as its user, at the top
  const DrainSettings* drain_settings = nullptr;
  std::string note;  // why it may not be where it was meant to be
};

// The first of these whose consumer allows it: a rule that names its id, its own claim, any other
// rule that matches.
[[nodiscard]] Placement Place(const Settings& settings, const Application& application);

[[nodiscard]] bool InGroup(const Group& group, const Node& node);

}  // namespace giveway::policy
