// Who uses what is another's at one moment. docs/reference/history.md has the definitions.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/history/frames.h"
#include "agent/status/model.h"

namespace giveway::history {

struct Loans {
  std::map<std::size_t, Measures> applications;  // by place in the status
  std::map<std::string, Measures> consumers;     // what each lends of what it owns
};

[[nodiscard]] Loans FindLoans(const snapshot::DecisionInput& input, const status::Status& status);

}  // namespace giveway::history
