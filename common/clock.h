// The clock for durations, which no change of the date moves.
#pragma once

#include <chrono>

namespace giveway {

[[nodiscard]] inline std::chrono::milliseconds MonotonicNow() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::steady_clock::now().time_since_epoch());
}

}  // namespace giveway
