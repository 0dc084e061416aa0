// An operator's control as a board stores it. Unlike a record, it outlasts its writer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agent/policy/control.h"
#include "common/result.h"

namespace giveway::board {

inline constexpr std::size_t kMaxControlBytes = 8 << 10;
inline constexpr std::size_t kMostControls = 1000;

struct StoredControl {
  static constexpr int kVersion = 1;

  int version = 0;  // set by EncodeControl
  policy::Control control;
  std::string cluster_url;  // of a protection, so that it can be removed when its application ends
  // Only in a directory, where one account cannot remove another's file. The highest number counts.
  std::int64_t sequence = 0;
  bool lifted = false;

  static void Fields(auto& self, auto&& field) {
    field("version", self.version);
    field("control", self.control);
    field("cluster_url", self.cluster_url);
    field("sequence", self.sequence);
    field("lifted", self.lifted);
  }
};

[[nodiscard]] std::string EncodeControl(StoredControl stored);
// Refuses an unknown version or kind, and impossible numbers.
[[nodiscard]] Result<StoredControl> DecodeControl(std::string_view text);

// The same for all controls of one kind and target: up to 58 lower-case letters, digits and inner
// hyphens.
[[nodiscard]] std::string ControlName(const policy::Control& control);

// Those that have not run out, in the same order for every reader.
[[nodiscard]] std::vector<policy::Control> InForce(const std::vector<StoredControl>& stored,
                                                   std::int64_t now_ms);

// What an agent's record says of the controls that it obeys. For none it is 0.
[[nodiscard]] std::int64_t ControlsDigest(const std::vector<policy::Control>& controls);

}  // namespace giveway::board
