// The clock for durations, which no change of the date moves.
#pragma once

#include <chrono>
#include <functional>

namespace giveway {

[[nodiscard]] inline std::chrono::milliseconds MonotonicNow() {
  return std::chrono::duration_cast<std::chrono::milliseconds>(
      std::chrono::steady_clock::now().time_since_epoch());
}

// All that an agent knows of time.
class Clock {
 public:
  using Millis = std::chrono::milliseconds;

  virtual ~Clock() = default;

  [[nodiscard]] virtual Millis Now() const = 0;  // monotonic
  [[nodiscard]] virtual Millis SinceEpoch() const = 0;
  // Runs `slow`, perhaps on another thread, and calls `meanwhile` each `period` until that is done.
  virtual void Await(const std::function<void()>& slow, Millis period,
                     const std::function<void()>& meanwhile) = 0;
};

[[nodiscard]] Clock& SystemClock();

}  // namespace giveway
