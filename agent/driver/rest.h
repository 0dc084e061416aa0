// Reads a driver through Spark's own REST and metrics APIs, which need nothing installed.
#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "agent/driver/report.h"
#include "agent/http/client.h"
#include "common/json.h"
#include "common/spark_properties.h"

namespace giveway::driver {

struct Identity {
  std::string application_id;
  std::string path;           // of its live attempt, below the UI's address
  std::int64_t start_ms = 0;  // both by the driver's clock
  std::int64_t now_ms = 0;
  SparkProperties settings;
};

class Rest {
 public:
  // `ui_url` may hold a proxy's prefix. Only if `access` is to YARN are its credentials used.
  Rest(std::string ui_url, policy::Millis timeout, std::stop_token stop = {},
       const config::ClusterAccess& access = {});

  // Empty while the driver is starting, which is neither idle nor gone.
  [[nodiscard]] Result<std::optional<Identity>> Identify();

  // Always a dry run: the REST API has no way to act.
  [[nodiscard]] Result<Report> Read(const Identity& identity);

 private:
  Result<std::string> Fetch(const std::string& path);
  Result<> GetJson(const std::string& path, const std::function<void(const json::View&)>& read);

  std::string url_;
  std::string user_;
  http::Client client_;
};

// The application as its settings alone describe it.
[[nodiscard]] policy::Application FromSettings(const Identity& identity);

}  // namespace giveway::driver
