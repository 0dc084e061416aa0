// Checks that what people are told agrees with the state that it is about.
#pragma once

#include <map>
#include <string>

#include "agent/board/board.h"
#include "agent/snapshot/input.h"

namespace giveway::sim {

using CauseCounts = std::map<std::string, std::int64_t>;

// For the moments of one run, in their order.
class ReasonCheck {
 public:
  // Looks at the moment as the agent that decided it, and as a reader to whom the records still
  // give the reasons of the last moment. Returns what is false, or nothing.
  [[nodiscard]] std::string FindFalsehood(const snapshot::DecisionInput& input,
                                          const policy::Decision& decision);

  [[nodiscard]] const CauseCounts& Causes() const { return causes_; }

 private:
  board::Entries old_records_;
  CauseCounts causes_;
};

void AddCauses(const CauseCounts& more, CauseCounts& sum);
void PrintCauses(const CauseCounts& causes);

}  // namespace giveway::sim
