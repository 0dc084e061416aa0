// The cluster's reclaims. A record ends with its application; these rows outlive it.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "agent/status/model.h"

namespace giveway::status {

struct LedgerPage {
  std::vector<ReclaimRow> rows;  // the newest first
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

  void Note(std::span<const ReclaimRow> listed);

  [[nodiscard]] LedgerPage Latest(std::size_t rows) const;

 private:
  // By start, application and number.
  std::map<std::tuple<std::int64_t, std::string, std::int64_t>, ReclaimRow> rows_;
};

}  // namespace giveway::status
