// A messy cluster from a seed: mixed sizes and tasks, users with many applications, and arrivals
// that never stop.
#pragma once

#include <cstdint>

#include "agent/sim/model/scenario.h"

namespace giveway::sim {

// A run lasts for this many rounds, and then until its first jobs have ended, up to the most.
inline constexpr int kLeastRounds = 24;
inline constexpr int kMostRounds = 400;

struct MessyCluster {
  Scenario scenario;
  Millis longest_task{0};
  // A turn that stretches to a task's length, a drain that waits for another, and a start.
  [[nodiscard]] Millis Round() const {
    return scenario.settings.turn + 2 * longest_task + Millis{30'000};
  }
};

// With `brief`, its tasks and turns are short enough for the real agents.
[[nodiscard]] MessyCluster DrawMessyCluster(std::uint64_t seed, bool brief);

}  // namespace giveway::sim
