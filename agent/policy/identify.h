// How sentences name an application that an operator may have to act on.
#pragma once

#include <string>

#include "agent/policy/snapshot.h"

namespace giveway::policy {

// "etl (user alice, id app-7)". A user or an id that only repeats the name is left out.
[[nodiscard]] std::string Identify(const Application& application);

}  // namespace giveway::policy
