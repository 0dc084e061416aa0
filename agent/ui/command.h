// `giveway ui`: watches a cluster, and serves its page and its metrics until told to end.
#pragma once

#include <string>
#include <vector>

#include "common/result.h"

namespace giveway::ui {

inline constexpr int kDefaultPort = 7339;

struct Options {
  std::string config;
  std::vector<std::string> masters;
  std::string bind = "127.0.0.1";
  int port = kDefaultPort;
  std::vector<std::string> allowed_hosts;
  int sidecar_port = 0;
  double interval_seconds = 1;
  std::string state_dir;
  std::string retention;
};

// Prints the page's address.
[[nodiscard]] Result<> Run(const Options& options);

}  // namespace giveway::ui
