// What became of a drain: one row of the ledger.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "agent/policy/decision.h"

namespace giveway::policy {

enum class ReclaimState { kWaiting, kSaving, kDone, kRecalled, kRefused };

constexpr auto EnumNames(ReclaimState) {
  return std::to_array<std::string_view>({"waiting", "saving", "done", "recalled", "refused"});
}

struct Reclaim {
  std::int64_t number = 0;  // counts up within one application
  Drain order;
  ReclaimState state = ReclaimState::kWaiting;
  std::int64_t started_at_ms = 0;  // since the epoch
  Millis elapsed{0};
  std::int64_t moved_bytes = 0;
  std::int64_t parked_bytes = 0;
  std::int64_t lost_bytes = 0;
  int killed_tasks = 0;
  std::string note;          // why it was called off, or why something was lost
  bool logged = false;       // so that a restarted agent does not log it again
  Millis lost_task_time{0};  // that the killed tasks had run, in all
  std::string step;          // of the plugin, such as "hold"

  [[nodiscard]] bool UnderWay() const {
    return state == ReclaimState::kWaiting || state == ReclaimState::kSaving;
  }

  static void Fields(auto& self, auto&& field) {
    field("number", self.number);
    field("order", self.order);
    field("state", self.state);
    field("started_at_ms", self.started_at_ms);
    field("elapsed_ms", self.elapsed);
    field("moved_bytes", self.moved_bytes);
    field("parked_bytes", self.parked_bytes);
    field("lost_bytes", self.lost_bytes);
    field("killed_tasks", self.killed_tasks);
    field("note", self.note);
    field("logged", self.logged);
    field("lost_task_ms", self.lost_task_time);
    field("step", self.step);
  }
};

}  // namespace giveway::policy
