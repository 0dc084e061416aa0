// Plays a messy cluster, and checks that it was fair to everybody.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "tests/property/fairness/draw.h"
#include "tests/property/reasons/check.h"

namespace giveway::sim {

struct Findings {
  std::map<std::string_view, std::string> broken;    // by check: how
  std::map<std::string_view, std::int64_t> reached;  // cases that many seeds must have some of
  std::map<std::string_view, std::int64_t> noted;
  CauseCounts causes;
  // The closest calls, as parts of what the checks allow.
  double lowest_share = 1e9;
  double longest_wait = 0;
  double mean_figure = 1;
};

struct PlayOptions {
  bool agents = false;       // the real ones, instead of one observer
  bool first_rules = false;  // to see the checks fail
  bool verbose = false;
};

[[nodiscard]] Findings PlayAndCheck(const MessyCluster& messy, const PlayOptions& options);

}  // namespace giveway::sim
