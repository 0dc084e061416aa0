#include "agent/sim/model/storage.h"

#include <algorithm>

namespace giveway::sim {

void Storage::Cache(std::int64_t bytes, bool memory_only) {
  const std::int64_t fitting = std::min(bytes, capacity - memory);
  memory += fitting;
  if (!memory_only) disk += bytes - fitting;
}

Evacuation PlanEvacuation(const Storage& leaving, const std::vector<Storage*>& peers,
                          const Passage& passage) {
  std::int64_t room = 0;
  for (const Storage* peer : peers) room += peer->capacity - peer->memory;
  Evacuation evacuation{.to_memory = passage.migrate ? std::min(leaving.memory, room) : 0};
  const std::int64_t rest = leaving.memory - evacuation.to_memory;
  if (passage.keeps.disk_blocks) {
    evacuation.parked = rest;
  } else {
    (peers.empty() || passage.memory_only ? evacuation.lost_cache : evacuation.to_disk) =
        rest + leaving.disk;
  }
  (peers.empty() ? evacuation.lost_shuffle : evacuation.shuffle) = leaving.shuffle;
  return evacuation;
}

void Evacuate(const Evacuation& evacuation, const std::vector<Storage*>& peers) {
  if (peers.empty()) return;
  std::int64_t left = evacuation.to_memory;
  for (Storage* peer : peers) {
    const std::int64_t taken = std::min(left, peer->capacity - peer->memory);
    peer->memory += taken;
    left -= taken;
  }
  peers.front()->disk += evacuation.to_disk;
  peers.front()->shuffle += evacuation.shuffle;
}

}  // namespace giveway::sim
