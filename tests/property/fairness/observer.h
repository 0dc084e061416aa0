// Decides for all applications at once, and only when something has happened or a timer has run
// out. A day of half-hour tasks would take the real agents minutes, since each has a round in every
// second.
#pragma once

#include <functional>

#include "agent/policy/decide.h"
#include "agent/sim/model/cluster.h"

namespace giveway::sim {

class Observer {
 public:
  using Listener = std::function<void(const policy::Snapshot&, const policy::Decision&)>;

  Observer(const Scenario& scenario, EventClock& clock, Cluster& cluster, bool first_rules,
           Listener listener);

 private:
  void DecideWithin(Millis delay);
  void Decide();
  void Describe(Driver& driver, policy::Application& application, driver::Orders& orders);

  const Scenario& scenario_;
  EventClock& clock_;
  Cluster& cluster_;
  Listener listener_;
  policy::Snapshot snapshot_;
  policy::Memory memory_;
  std::optional<Millis> next_;
};

}  // namespace giveway::sim
