// Tells an application's own log why it waits: one line when the reason changes, and none
// otherwise.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "agent/snapshot/input.h"

namespace giveway::runtime {

class WaitLog {
 public:
  // A reason, and the end of a wait, count once they have lasted this long.
  static constexpr policy::Millis kSettlesAfter{5000};
  // A wait whose reason never settles still gets one line.
  static constexpr policy::Millis kLongestSilentWait{30'000};

  // For every round that came to a decision.
  void Note(const snapshot::DecisionInput& input, const policy::Decision& decision,
            policy::Millis now);

 private:
  // A cause, and whom it is behind. A sentence would not do, since its numbers change.
  using Reason = std::pair<std::string, std::vector<std::string>>;

  void Tell(const snapshot::DecisionInput& input, const policy::Decision& decision);

  std::optional<Reason> present_;  // absent while it does not wait
  policy::Millis present_since_{0};
  std::optional<policy::Millis> wait_since_;
  std::optional<Reason> settled_;  // in this wait
  std::optional<Reason> told_;     // likewise; the status model may have refined it
};

}  // namespace giveway::runtime
