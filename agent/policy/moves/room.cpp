#include "agent/policy/moves/room.h"

namespace giveway::policy {

RoomFinder::RoomFinder(const Cluster& cluster, int pool)
    : cluster_(cluster), cursors_(cluster.shapes.size()) {
  for (const int node : cluster.pools[pool].nodes) {
    if (cluster.HasRoom(cluster.nodes[node].free)) open_.push_back(node);
  }
}

int RoomFinder::Find(int shape) {
  const Shape& needs = cluster_.shapes[shape];
  const auto advance = [&](std::size_t& cursor, Amount NodeState::* room) {
    for (; cursor < open_.size(); ++cursor) {
      const NodeState& node = cluster_.nodes[open_[cursor]];
      if (needs.size.FitsIn(node.*room) && needs.size.FitsIn(node.free) && !node.overcommitted &&
          needs.Allows(open_[cursor])) {
        return open_[cursor];
      }
    }
    return kNone;
  };
  const int node = advance(cursors_[shape].now, &NodeState::free_now);
  return node != kNone ? node : advance(cursors_[shape].later, &NodeState::free);
}

int RoomFinder::Emptiest(int shape) {
  const Shape& needs = cluster_.shapes[shape];
  int emptiest = Find(shape);
  if (emptiest == kNone) return kNone;
  for (const int node : open_) {
    const Amount& free = cluster_.nodes[node].free;
    if (free.of[kCores] > cluster_.nodes[emptiest].free.of[kCores] && needs.size.FitsIn(free) &&
        needs.Allows(node)) {
      emptiest = node;
    }
  }
  return emptiest;
}

bool RoomFinder::HasRoomNow(int shape) {
  return Find(shape) != kNone && cursors_[shape].now < open_.size();
}

}  // namespace giveway::policy
