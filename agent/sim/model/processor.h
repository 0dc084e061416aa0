// A node's cores, which its tasks share equally when borrowed slots make them too many.
#pragma once

#include <algorithm>
#include <chrono>

#include "agent/sim/model/clock.h"

namespace giveway::sim {

class Processor {
 public:
  Processor(const EventClock& clock, int cores) : clock_(clock), cores_(cores) {}

  void AddTasks(int count) {
    lag_ = Lag();
    changed_at_ = clock_.Now();
    tasks_ += count;
  }

  // The progress of a task that had run here from the start.
  [[nodiscard]] Millis Progress() const { return clock_.Now() - std::chrono::floor<Millis>(Lag()); }

 private:
  using Exact = std::chrono::duration<double, std::milli>;

  [[nodiscard]] Exact Lag() const {
    const double waiting = std::max(tasks_ - cores_, 0);
    return lag_ + (clock_.Now() - changed_at_) * waiting / std::max(tasks_, 1);
  }

  const EventClock& clock_;
  int cores_;
  int tasks_ = 0;
  Millis changed_at_{0};
  Exact lag_{0};
};

}  // namespace giveway::sim
