// `giveway ui`: watches a cluster, and serves its page and its metrics until told to end.
#pragma once

#include <string>
#include <vector>

#include "common/result.h"

namespace giveway::ui {

struct Options {
  std::string config;
  std::vector<std::string> masters;
  std::string bind = "127.0.0.1";
  int port = 7339;
  std::vector<std::string> allowed_hosts;
  int sidecar_port = 0;
  double interval_seconds = 1;
};

// Prints the page's address.
[[nodiscard]] Result<> Run(const Options& options);

}  // namespace giveway::ui
