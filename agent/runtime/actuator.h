// Carries out the part of a decision that concerns the snapshot's own application, and no other.
#pragma once

#include <memory>

#include "agent/driver/driver.h"
#include "agent/policy/decision.h"

namespace giveway::runtime {

class Actuator {
 public:
  virtual ~Actuator() = default;

  // `report` is the one that `snapshot` was made from.
  [[nodiscard]] virtual Result<> Apply(const policy::Snapshot& snapshot,
                                       const policy::Decision& decision,
                                       const driver::Report& report) = 0;
};

[[nodiscard]] driver::Orders OrdersFor(const policy::Snapshot& snapshot,
                                       const policy::Decision& decision);

[[nodiscard]] std::unique_ptr<Actuator> MakeLiveActuator(driver::Driver& driver);

// Only logs what would be done.
[[nodiscard]] std::unique_ptr<Actuator> MakeDryRunActuator();

}  // namespace giveway::runtime
