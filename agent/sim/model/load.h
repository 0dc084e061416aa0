// What the agents of one run cost, all together.
#pragma once

#include <cstdint>

namespace giveway::sim {

struct Load {
  std::int64_t rounds = 0;
  std::int64_t decisions = 0;               // without those for wake lists
  std::int64_t decisions_in_a_rollout = 0;  // beside an agent with another configuration
  std::int64_t manager_reads = 0;
  std::int64_t board_writes = 0;
  std::int64_t board_bytes = 0;  // written; true only in the stored format
  std::int64_t lost_claims = 0;  // of the leadership
};

}  // namespace giveway::sim
