// Finds a node by its id. Every executor is looked up in every decision, so the table and the ids
// lie close together: std::unordered_map spends most of its time waiting for memory.
#pragma once

#include <bit>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "agent/policy/shares/tree.h"

namespace giveway::policy {

class NodeIndex {
 public:
  explicit NodeIndex(std::size_t most) : slots_(std::bit_ceil(4 * most + 1), kNone) {}

  // Nodes are numbered in the order in which they are added.
  void Add(std::string_view id) {
    int& slot = slots_[SlotOf(id)];
    if (slot == kNone) slot = static_cast<int>(starts_.size()) - 1;
    ids_ += id;
    starts_.push_back(ids_.size());
  }

  // kNone if there is no such node.
  [[nodiscard]] int Find(std::string_view id) const { return slots_[SlotOf(id)]; }

 private:
  [[nodiscard]] std::string_view IdOf(int node) const {
    return {ids_.data() + starts_[node], starts_[node + 1] - starts_[node]};
  }

  [[nodiscard]] std::size_t SlotOf(std::string_view id) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = std::hash<std::string_view>{}(id)&mask;
    while (slots_[slot] != kNone && IdOf(slots_[slot]) != id) slot = (slot + 1) & mask;
    return slot;
  }

  std::vector<int> slots_;
  std::string ids_;
  std::vector<std::size_t> starts_{0};
};

}  // namespace giveway::policy
