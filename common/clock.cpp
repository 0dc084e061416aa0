#include "common/clock.h"

#include <future>

namespace giveway {
namespace {

class HostClock final : public Clock {
 public:
  [[nodiscard]] Millis Now() const override { return MonotonicNow(); }

  [[nodiscard]] Millis SinceEpoch() const override {
    return std::chrono::duration_cast<Millis>(std::chrono::system_clock::now().time_since_epoch());
  }

  void Await(const std::function<void()>& slow, Millis period,
             const std::function<void()>& meanwhile) override {
    auto running = std::async(std::launch::async, slow);
    while (running.wait_for(period) != std::future_status::ready) meanwhile();
    running.get();
  }
};

}  // namespace

Clock& SystemClock() {
  static HostClock clock;
  return clock;
}

}  // namespace giveway
