// The simulated cluster under Spark's standalone master: free room goes to the oldest application
// that asks for it, on the node with the most free cores.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "agent/sim/model/clock.h"
#include "agent/sim/model/driver.h"
#include "agent/sim/model/scenario.h"

namespace giveway::sim {

class Cluster : private Driver::Listener {
 public:
  Cluster(const Scenario& scenario, EventClock& clock);

  [[nodiscard]] std::deque<Driver>& Drivers() { return drivers_; }  // in the scenario's order
  [[nodiscard]] const std::vector<policy::Resources>& FreeRoom() const { return free_; }

  [[nodiscard]] const std::vector<std::size_t>& Running() const {
    return running_;
  }  // oldest first
  [[nodiscard]] std::size_t IndexOf(const Driver& driver) const;

  // What the manager knows of an application.
  void List(const Driver& driver, policy::Application& listing) const;

  std::function<void(const Driver&)> on_arrival_or_end = [](const Driver&) {};
  std::function<void(const Driver&)> on_news = [](const Driver&) {};

 private:
  void RequestChanged() override;
  void ExecutorLeft(const Executor& executor) override;
  void ArrivedOrEnded(const Driver& driver) override;
  void HasNews(const Driver& driver) override { on_news(driver); }

  void Schedule();
  bool LaunchOne(std::size_t driver);

  const Scenario& scenario_;
  EventClock& clock_;
  std::vector<policy::Resources> free_;  // by node
  std::deque<Processor> processors_;     // likewise
  std::deque<Driver> drivers_;
  std::vector<std::size_t> running_;
  std::vector<std::size_t> places_;        // by driver, in the order of arrival
  std::vector<std::vector<int>> allowed_;  // by driver: its nodes
  bool schedule_is_due_ = false;
};

}  // namespace giveway::sim
