// The agent's end of the line to the driver plugin.
#pragma once

#include <memory>
#include <string>

#include "agent/driver/driver.h"

namespace giveway::driver {

// For as long as the result lives, this is the application's one agent.
[[nodiscard]] Result<std::unique_ptr<Driver>> ClaimPlugin(const std::string& control_file);

}  // namespace giveway::driver
