// Carries out the part of a plan that concerns the snapshot's own application, and no other.
#pragma once

#include <memory>

#include "agent/policy/plan.h"
#include "agent/spark/plugin.h"

namespace giveway::runtime {

class Actuator {
 public:
  virtual ~Actuator() = default;

  // `report` is the one that `snapshot` was made from.
  [[nodiscard]] virtual Result<> Apply(const policy::Snapshot& snapshot, const policy::Plan& plan,
                                       const spark::Report& report) = 0;
};

[[nodiscard]] spark::Orders OrdersFor(const policy::Snapshot& snapshot, const policy::Plan& plan);

[[nodiscard]] std::unique_ptr<Actuator> MakeLiveActuator(const spark::Endpoint& endpoint);

// Only logs what would be done.
[[nodiscard]] std::unique_ptr<Actuator> MakeDryRunActuator();

}  // namespace giveway::runtime
