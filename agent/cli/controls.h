// `giveway pause`, `protect` and `cordon`, and their reverses.
#pragma once

#include <unistd.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/status/reader.h"

namespace giveway::cli {

struct ControlOptions {
  std::string config;
  std::vector<std::string> masters;
  std::string target;  // as it was typed
  std::optional<std::string> duration;
  std::string reason;
  int output = STDOUT_FILENO;  // for what Set prints
};

struct SetControl {
  policy::Control control;
  std::unique_ptr<status::Reader> reader;  // null if a pause was set with no manager to ask
  Result<> confirmed;                      // by every live agent
};

// Both print what they did, and wait some seconds for the agents to confirm it.
[[nodiscard]] Result<SetControl> Set(policy::Control::Kind kind, const ControlOptions& options);
[[nodiscard]] Result<> Lift(policy::Control::Kind kind, const ControlOptions& options);

}  // namespace giveway::cli
