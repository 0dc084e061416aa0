// The bound that a standalone master puts on applications that name no spark.cores.max. Their own
// pages say "Unlimited" whatever it is.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "agent/http/client.h"
#include "common/result.h"

namespace giveway::cluster {

inline constexpr std::string_view kDefaultCoresKey = "spark.deploy.defaultCores";

struct DefaultCores {
  bool told = false;  // Spark 3.5's master has no page for its settings
  std::optional<int> cores;
};

// Absent unless it is a bound.
[[nodiscard]] std::optional<int> ParseDefaultCores(std::string_view value);

// Fails only if the master does not answer.
[[nodiscard]] Result<DefaultCores> AskDefaultCores(http::Client& client, const std::string& url);

// From the spark-defaults.conf that this process's environment leads to.
[[nodiscard]] std::optional<int> LocalDefaultCores();

}  // namespace giveway::cluster
