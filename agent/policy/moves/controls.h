// What a pause and a protection do to the drains under way.
#pragma once

#include "agent/policy/moves/draft.h"

namespace giveway::policy {

// Every drain, whatever it is for and however far it has come.
[[nodiscard]] std::vector<Recall> RecallsForPause(const Snapshot& snapshot);

// Calls off the drains that would leave an application with less than is protected.
void RecallTheProtected(Draft& draft);

}  // namespace giveway::policy
