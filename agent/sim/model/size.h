// How large a cluster the simulator can play. Every agent holds a copy of all of it.
#pragma once

#include <cstdint>

#include "agent/sim/model/scenario.h"
#include "common/result.h"

namespace giveway::sim {

// Of the cluster at one moment.
struct Size {
  std::int64_t agents = 0;
  std::int64_t applications = 0;
  std::int64_t nodes = 0;
  std::int64_t executors = 0;
};

[[nodiscard]] Result<> CheckSize(const Size& size, Millis at);

// As far as that can be told beforehand: applications that wait for room stay longer.
[[nodiscard]] Result<> CheckSize(const Scenario& scenario);

}  // namespace giveway::sim
