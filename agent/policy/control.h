// An operator's standing order to all agents.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace giveway::policy {

struct Control {
  enum class Kind { kPause, kProtect, kCordon };

  Kind kind = Kind::kPause;
  std::string target;  // the application's id, or the host as the manager names it
  int executors = 0;   // that the application held when it was protected
  std::string set_by;
  std::string reason;
  std::int64_t set_at_ms = 0;            // since the epoch
  std::optional<std::int64_t> until_ms;  // likewise; absent: until it is lifted

  bool operator==(const Control&) const = default;

  static void Fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("target", self.target);
    field("executors", self.executors);
    field("set_by", self.set_by);
    field("reason", self.reason);
    field("set_at_ms", self.set_at_ms);
    field("until_ms", self.until_ms);
  }
};

constexpr auto EnumNames(Control::Kind) {
  return std::to_array<std::string_view>({"pause", "protect", "cordon"});
}

// Null if sharing is not paused.
[[nodiscard]] const Control* FindPause(const std::vector<Control>& controls);

}  // namespace giveway::policy
