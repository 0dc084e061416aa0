#include "agent/runtime/control_watch.h"

#include <algorithm>

#include "agent/status/controls.h"
#include "common/log.h"

namespace giveway::runtime {

bool ControlWatch::Update(board::Board& board, std::int64_t now_ms,
                          const policy::Application& own) {
  const auto stored = board.ReadControls();
  if (!stored) return false;
  const auto before = std::exchange(controls_, board::InForce(*stored, now_ms));
  if (before == controls_) return false;

  const policy::Snapshot names{.applications = {own}};
  const auto concerns_us = [&](const policy::Control& control) {
    return control.kind != policy::Control::Kind::kProtect || control.target == own.id;
  };
  for (const policy::Control& control : before) {
    const bool stays = std::ranges::any_of(controls_, [&](const policy::Control& present) {
      return present.kind == control.kind && present.target == control.target;
    });
    if (stays || !concerns_us(control)) continue;
    log::Info("{} has {}.", status::NameControl(control, names),
              control.until_ms.value_or(now_ms + 1) <= now_ms ? "run out" : "been lifted");
  }
  for (const policy::Control& control : controls_) {
    if (concerns_us(control) && std::ranges::count(before, control) == 0) {
      log::Info("{}", status::DescribeControl(control, names));
    }
  }
  return true;
}

}  // namespace giveway::runtime
