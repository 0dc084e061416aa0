// Simulated time, and chance that a seed repeats.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <random>
#include <tuple>
#include <utility>
#include <vector>

#include "agent/sim/model/scenario.h"

namespace giveway::sim {

class EventClock {
 public:
  [[nodiscard]] Millis Now() const { return now_; }

  // Events of one moment happen in the order in which they were set.
  void After(Millis delay, std::function<void()> action) {
    events_.push_back({now_ + delay, ++set_, std::move(action)});
    std::push_heap(events_.begin(), events_.end(), Later{});
  }

  void RunUntil(Millis end) {
    while (!events_.empty() && events_.front().at <= end) {
      std::pop_heap(events_.begin(), events_.end(), Later{});
      const Event event = std::move(events_.back());
      events_.pop_back();
      now_ = event.at;
      event.action();
    }
    now_ = end;
  }

 private:
  struct Event {
    Millis at;
    std::uint64_t number;
    std::function<void()> action;
  };
  struct Later {
    bool operator()(const Event& a, const Event& b) const {
      return std::tie(a.at, a.number) > std::tie(b.at, b.number);
    }
  };

  Millis now_{0};
  std::uint64_t set_ = 0;
  std::vector<Event> events_;
};

// The standard fixes the engine's output but not the distributions', so none is used.
class Chance {
 public:
  Chance(std::uint64_t seed, std::uint64_t stream) : engine_(seed * 1'000'003 + stream) {}

  Millis UpTo(Millis most) {
    return Millis(engine_() % (static_cast<std::uint64_t>(most.count()) + 1));
  }
  bool OneIn(unsigned chances) { return engine_() % chances == 0; }
  Millis Around(Millis mean, int spread_percent) {
    const Millis spread = mean * spread_percent / 100;
    return std::max(mean - spread + UpTo(2 * spread), Millis{1});
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace giveway::sim
