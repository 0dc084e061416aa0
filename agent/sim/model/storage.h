// The data on one simulated executor.
#pragma once

#include <cstdint>
#include <vector>

#include "agent/policy/snapshot.h"

namespace giveway::sim {

struct Storage {
  std::int64_t capacity = 0;  // of `memory`
  std::int64_t memory = 0;
  std::int64_t disk = 0;
  std::int64_t shuffle = 0;  // that no service serves

  [[nodiscard]] bool Empty() const { return memory + disk + shuffle == 0; }
  void Cache(std::int64_t bytes, bool memory_only);
};

// Where a leaving executor's data would go.
struct Evacuation {
  std::int64_t to_memory = 0;
  std::int64_t to_disk = 0;  // a peer's
  std::int64_t shuffle = 0;
  std::int64_t parked = 0;
  std::int64_t lost_cache = 0;
  std::int64_t lost_shuffle = 0;

  [[nodiscard]] bool Loses() const { return lost_cache + lost_shuffle > 0; }
};

struct Passage {
  policy::Keeps keeps;
  bool memory_only = false;
  bool migrate = true;
};

[[nodiscard]] Evacuation PlanEvacuation(const Storage& leaving, const std::vector<Storage*>& peers,
                                        const Passage& passage);
void Evacuate(const Evacuation& evacuation, const std::vector<Storage*>& peers);

}  // namespace giveway::sim
