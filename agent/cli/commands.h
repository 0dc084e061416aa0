// `giveway plan` and `giveway status`.
#pragma once

#include <string>
#include <vector>

#include "common/result.h"

namespace giveway::cli {

struct StatusOptions {
  std::string config;
  std::vector<std::string> masters;
  bool json = false;
  bool watch = false;
  std::string record;
  std::string replay;
};

[[nodiscard]] Result<> RunPlan(const StatusOptions& options);
[[nodiscard]] Result<> RunStatus(const StatusOptions& options);

}  // namespace giveway::cli
