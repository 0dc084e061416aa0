// The configuration's consumers as a tree, with what their applications hold.
#pragma once

#include <vector>

#include "agent/status/model.h"

namespace giveway::status {

// Consumers without applications are there too. Users are its leaves, and stand at the top where
// their applications are in no consumer.
[[nodiscard]] std::vector<BranchRow> GrowConsumerTree(
    const policy::Settings& settings, const std::vector<ApplicationRow>& applications);

}  // namespace giveway::status
