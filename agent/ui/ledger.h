// The cluster's reclaims. A record ends with its application; these rows outlive it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "agent/snapshot/input.h"

namespace giveway::ui {

// Its text is printable and of bounded length.
struct LedgerRow {
  std::int64_t started_at_ms = 0;  // since the epoch
  std::string donor;
  std::string beneficiary;  // empty for headroom or a limit
  std::string executor;
  std::string host;
  policy::Reason reason = policy::Reason::kFairShare;
  policy::ReclaimState state = policy::ReclaimState::kWaiting;
  policy::Millis elapsed{0};
  std::string outcome;
  std::int64_t lost_bytes = 0;
  int killed_tasks = 0;
  bool out_of_sight = false;  // it was under way when its record was last seen

  static void Fields(auto& self, auto&& field) {
    field("started_at_ms", self.started_at_ms);
    field("donor", self.donor);
    field("beneficiary", self.beneficiary);
    field("executor", self.executor);
    field("host", self.host);
    field("reason", self.reason);
    field("state", self.state);
    field("elapsed_ms", self.elapsed);
    field("outcome", self.outcome);
    field("costly", self.lost_bytes > 0 || self.killed_tasks > 0);
    field("out_of_sight", self.out_of_sight);
  }
};

struct LedgerPage {
  std::vector<LedgerRow> rows;  // the newest first
  // Of all the rows that are kept.
  int total = 0;
  std::vector<std::int64_t> done_at_ms;
  std::int64_t lost_bytes = 0;
  std::int64_t killed_tasks = 0;

  static void Fields(auto& self, auto&& field) {
    field("rows", self.rows);
    field("total", self.total);
    field("done_at_ms", self.done_at_ms);
    field("lost_bytes", self.lost_bytes);
    field("killed_tasks", self.killed_tasks);
  }
};

class Ledger {
 public:
  static constexpr std::size_t kMostRows = 1000;

  void Note(const snapshot::DecisionInput& input);

  [[nodiscard]] LedgerPage Latest(std::size_t rows) const;

 private:
  // By start, application and number.
  std::map<std::tuple<std::int64_t, std::string, std::int64_t>, LedgerRow> rows_;
};

}  // namespace giveway::ui
