// `giveway agent`: finds the driver, and runs an agent for as long as that lives.
#pragma once

#include <string>
#include <vector>

#include "common/result.h"

namespace giveway::runtime {

struct AgentOptions {
  std::string driver_url;  // one of these two
  std::string control_file;
  std::string config_file;
  std::vector<std::string> manager_urls;
  bool attached = false;
  bool dry_run = false;
  bool persist = false;  // after a failure to start, it tries again
  int wait_seconds = 0;  // for a driver that does not answer yet
  int admin_port = 0;
  std::string admin_bind = "127.0.0.1";
};

[[nodiscard]] Result<> RunAgent(const AgentOptions& options);

}  // namespace giveway::runtime
