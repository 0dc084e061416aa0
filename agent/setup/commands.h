// `giveway conf`, `giveway run` and `giveway prepare`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/result.h"

namespace giveway::setup {

struct Options {
  std::string config;
  bool dry_run = false;
  bool no_shuffle_service = false;
  bool yarn_preemption = false;
  std::optional<std::string> prepared;
  std::vector<std::string> command;  // for `run`
  bool print = false;                // that command, in place of running it
};

[[nodiscard]] Result<> Conf(const Options& options);
// Returns the command's exit status.
[[nodiscard]] Result<int> Run(const Options& options);
[[nodiscard]] Result<> Prepare(const Options& options);

}  // namespace giveway::setup
