// Which of a scenario's faults are in force, and which of them have met anything.
#pragma once

#include <string>
#include <vector>

#include "agent/sim/model/clock.h"

namespace giveway::sim {

class Faults {
 public:
  Faults(const std::vector<Fault>& faults, const EventClock& clock)
      : faults_(faults), clock_(clock), reached_(faults.size()) {}

  // Null if none of that kind is in force for the application now.
  [[nodiscard]] const Fault* Find(Fault::Kind kind, const std::string& application) const {
    for (const Fault& fault : faults_) {
      if (fault.kind == kind && fault.at <= clock_.Now() && clock_.Now() < fault.Ends() &&
          fault.Concerns(application)) {
        return &fault;
      }
    }
    return nullptr;
  }

  // Likewise, for a caller that suffers it.
  const Fault* Strike(Fault::Kind kind, const std::string& application) {
    const Fault* fault = Find(kind, application);
    if (fault != nullptr) reached_[fault - faults_.data()] = true;
    return fault;
  }

  [[nodiscard]] const std::vector<bool>& Reached() const { return reached_; }

 private:
  const std::vector<Fault>& faults_;
  const EventClock& clock_;
  std::vector<bool> reached_;
};

}  // namespace giveway::sim
