// What one agent's policy carries from one decision to the next.
#pragma once

#include <optional>

#include "agent/policy/snapshot.h"

namespace giveway::policy {

struct Memory {
  std::optional<Millis> decided_at;

  static void Fields(auto& self, auto&& field) { field("decided_at_ms", self.decided_at); }
};

}  // namespace giveway::policy
