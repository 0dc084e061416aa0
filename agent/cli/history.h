// `giveway why` and `giveway usage`.
#pragma once

#include <string>
#include <vector>

#include "common/result.h"

namespace giveway::cli {

struct HistoryOptions {
  std::string state_dir;
  std::string url;
  std::string since;
  std::string until;
  std::string rows;
  bool json = false;

  std::string application;
  std::string config;
  std::vector<std::string> masters;

  std::string by;
  std::string user;
  std::string consumer;
  bool csv = false;
};

[[nodiscard]] Result<> RunWhy(const HistoryOptions& options);
[[nodiscard]] Result<> RunUsage(const HistoryOptions& options);

}  // namespace giveway::cli
