// The agent's end of the line to the driver plugin.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "agent/driver/report.h"
#include "agent/http/client.h"
#include "common/file.h"

namespace giveway::driver {

// They hold for ten seconds from the report that they were decided on, unless they are renewed.
struct Orders {
  std::int64_t report_clock_ms = 0;
  std::optional<int> cap;
  int ask_for = 0;  // executors to ask the manager for at once, without Spark's ramp-up
  std::vector<policy::Drain> drains;
  std::vector<policy::Recall> recalls;
  std::vector<std::string> overdue;  // draining executors whose tasks may run no longer
  std::vector<std::int64_t> logged;  // reclaims, by number
  std::vector<std::string> kills;  // draining executors whose tasks end now, unless one has before
  std::map<std::string, int> borrowed_slots;  // by executor
  bool warm = false;

  static void Fields(auto& self, auto&& field) {
    field("report_clock_ms", self.report_clock_ms);
    field("cap", self.cap);
    field("ask_for", self.ask_for);
    field("drains", self.drains);
    field("recalls", self.recalls);
    field("overdue", self.overdue);
    field("logged", self.logged);
    field("kills", self.kills);
    field("borrowed_slots", self.borrowed_slots);
    field("warm", self.warm);
  }
};

struct Endpoint {
  std::string url;
  std::string token;
  UniqueFd lock;  // held for as long as this is the application's one agent
};

[[nodiscard]] Result<Endpoint> ClaimEndpoint(const std::string& control_file);

class Plugin {
 public:
  explicit Plugin(const Endpoint& endpoint);

  [[nodiscard]] Result<Report> Read();
  [[nodiscard]] Result<> Send(const Orders& orders);

 private:
  std::string url_;
  http::Client client_;
};

// Calls `on_event` whenever the driver has news, until `stop`.
void FollowEvents(const Endpoint& endpoint, const std::stop_token& stop,
                  const std::function<void()>& on_event);

}  // namespace giveway::driver
