// Finds free room in one pool.
#pragma once

#include <vector>

#include "agent/policy/state/cluster.h"

namespace giveway::policy {

class RoomFinder {
 public:
  RoomFinder(const Cluster& cluster, int pool);

  // A node with room for the shape, or kNone. Room that is free now comes before room that drains
  // will free.
  [[nodiscard]] int Find(int shape);
  [[nodiscard]] bool HasRoomNow(int shape);
  // Of the nodes with room, the one that the manager would choose.
  [[nodiscard]] int Emptiest(int shape);

  // A node may have more room than it had.
  void Reopen(int node) { open_.push_back(node); }

 private:
  // Room only shrinks, so no node is looked at again for a shape that it could not hold.
  struct Cursors {
    std::size_t now = 0;
    std::size_t later = 0;
  };

  const Cluster& cluster_;
  std::vector<int> open_;
  std::vector<Cursors> cursors_;  // by shape
};

}  // namespace giveway::policy
