// `giveway cordon`: sets the control, and then follows the host until it can be switched off.
#pragma once

#include <optional>
#include <string>

#include "agent/cli/controls.h"

namespace giveway::cli {

struct CordonOptions {
  bool json = false;
  bool no_wait = false;
  std::optional<std::string> timeout;
};

// Succeeds only if the host can be switched off without loss.
[[nodiscard]] Result<> RunCordon(ControlOptions control, const CordonOptions& options);

// Indented lines, with the advice.
[[nodiscard]] std::string FormatRemainders(const status::CordonRow& row);

}  // namespace giveway::cli
