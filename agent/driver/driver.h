// A Spark driver, as its agent sees it: it reports, and takes orders.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/driver/display.h"
#include "agent/driver/report.h"
#include "common/result.h"

namespace giveway::driver {

// They hold for kOrdersLease from the report that they were decided on, unless they are renewed.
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
  std::vector<std::string> holds;  // draining executors that are not to end yet
  int shown = 0;  // executors to ask the manager for at most, if that is more than the cap
  std::vector<std::string> declined;          // starting executors, by the manager's names for them
  std::vector<std::string> on_leaving_nodes;  // executors beside which no data is safe
  std::vector<std::string> cordoned_hosts;    // it is to report what it has on these
  std::vector<std::string> hosts_to_leave;    // and to keep its tasks and data off these
  bool paused = false;  // so that the plugin also stops what it does without orders
  std::map<std::string, std::string> removals;  // for each of `drains`: what Spark's UI is to say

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
    field("holds", self.holds);
    field("shown", self.shown);
    field("declined", self.declined);
    field("on_leaving_nodes", self.on_leaving_nodes);
    field("cordoned_hosts", self.cordoned_hosts);
    field("hosts_to_leave", self.hosts_to_leave);
    field("paused", self.paused);
    field("removals", self.removals);
  }
};

class Driver {
 public:
  virtual ~Driver() = default;

  [[nodiscard]] virtual Result<Report> Read() = 0;
  [[nodiscard]] virtual Result<> Send(const Orders& orders) = 0;
  // Only for a driver whose report asks for it.
  [[nodiscard]] virtual Result<> Show(const Display& /*display*/) { return {}; }
  // Calls `on_event`, from any thread, whenever the driver has news, for as long as this lives.
  virtual void Follow(const std::function<void()>& /*on_event*/) {}
};

}  // namespace giveway::driver
