// The status model's words for one application's own Spark UI.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "agent/driver/display.h"
#include "agent/driver/report.h"
#include "agent/snapshot/input.h"

namespace giveway::status {

// "Giveway gave it back for etl (user alice, id app-7): another application is below its share."
[[nodiscard]] std::string RemovalReason(const policy::Snapshot& snapshot,
                                        const policy::Drain& drain);

class SparkTab {
 public:
  static constexpr std::size_t kMostRows = 200;  // of each list

  explicit SparkTab(bool dry_run) : dry_run_(dry_run) {}

  // For every round. It keeps the reclaims, whose other party may have ended when somebody looks.
  void Note(const snapshot::DecisionInput& input, const driver::Report& report);

  // It costs a Summarize. `problem` is why the last round came to no decision, if it did not.
  [[nodiscard]] driver::Display Show(const snapshot::DecisionInput& input,
                                     const policy::Decision& decision, const std::string& problem,
                                     policy::Millis now) const;

 private:
  struct Row {
    driver::Display::Reclaim shown;
    bool under_way = false;
  };
  // By start, donor and number.
  using Rows = std::map<std::tuple<std::int64_t, std::string, std::int64_t>, Row>;

  static void Keep(const policy::Snapshot& snapshot, const policy::Reclaim& reclaim,
                   const std::string& other, Rows& rows);

  bool dry_run_;
  policy::Millis noted_{-1};  // the time of the last snapshot
  Rows given_;
  Rows got_;
};

}  // namespace giveway::status
