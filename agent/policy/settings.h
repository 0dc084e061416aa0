// The operator's resource plan, as parsed. Its defaults give equal shares.
#pragma once

#include "agent/policy/snapshot.h"

namespace giveway::policy {

struct Settings {
  Millis demand_delay{1000};

  static void Fields(auto& self, auto&& field) { field("demand_delay_ms", self.demand_delay); }
};

}  // namespace giveway::policy
