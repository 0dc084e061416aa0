// `giveway doctor`: examines this host, and prints a fix for each fault. It changes nothing.
#pragma once

#include <string>
#include <vector>

#include "common/result.h"

namespace giveway::doctor {

struct Options {
  std::string config;
  std::vector<std::string> masters;
  bool json = false;
  bool list = false;
};

// Returns the exit status: 1 if it found a fault.
[[nodiscard]] Result<int> Run(const Options& options);

}  // namespace giveway::doctor
