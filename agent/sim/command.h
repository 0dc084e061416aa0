// `giveway simulate`: plays a scenario through the real agent and prints the outcome to stdout.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "common/result.h"

namespace giveway::sim {

struct Options {
  std::string file;
  bool json = false;
  std::string svg;                    // if not empty: where to draw who held what
  std::optional<std::uint64_t> seed;  // in place of the scenario's
};

[[nodiscard]] Result<> Run(const Options& options);

}  // namespace giveway::sim
