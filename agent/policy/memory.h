// What one agent's policy carries from one decision to the next. Times are by that agent's clock.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/policy/snapshot.h"

namespace giveway::policy {

// Kept for an application that wants more than it holds, or did lately.
struct PastDemand {
  int held = 0;
  int peak_wanted = 0;
  Millis peak_at{0};
  std::optional<Millis> short_since;    // it has wanted more than it holds
  Millis grew_at{0};                    // or became short, if that is later
  std::optional<Millis> offered_since;  // there has been free room for it, which it has not taken

  int strikes = 0;   // how often it left room unused
  int stuck_at = 0;  // while it held this many
  bool passed_over = false;
  std::optional<Millis> passed_over_until;  // if on this agent's own evidence

  static void Fields(auto& self, auto&& field) {
    field("held", self.held);
    field("peak_wanted", self.peak_wanted);
    field("peak_at_ms", self.peak_at);
    field("short_since_ms", self.short_since);
    field("grew_at_ms", self.grew_at);
    field("offered_since_ms", self.offered_since);
    field("strikes", self.strikes);
    field("stuck_at", self.stuck_at);
    field("passed_over", self.passed_over);
    field("passed_over_until_ms", self.passed_over_until);
  }
};

// What the own application has given to whom. An empty beneficiary is a limit, or headroom.
struct ThrashGuard {
  struct Record {
    int donor_held = 0;  // after the last one
    int taker_peak = 0;
    int repeats = 0;          // that got neither further than before
    Millis at{0};             // of the last one
    std::int64_t demand = 0;  // a digest of what those two wanted then
    std::int64_t others = 0;  // and of what all did

    static void Fields(auto& self, auto&& field) {
      field("donor_held", self.donor_held);
      field("taker_peak", self.taker_peak);
      field("repeats", self.repeats);
      field("at_ms", self.at);
      field("demand", self.demand);
      field("others", self.others);
    }
  };

  std::int64_t circumstances = 0;                // a digest of the nodes and the configuration
  std::map<std::string, std::string> under_way;  // beneficiaries by executor
  std::map<std::string, Record> by_beneficiary;

  static void Fields(auto& self, auto&& field) {
    field("circumstances", self.circumstances);
    field("under_way", self.under_way);
    field("by_beneficiary", self.by_beneficiary);
  }
};

struct Memory {
  std::optional<Millis> decided_at;
  Millis watched_until{0};    // the agent kept that decision, and would have heard of a change
  std::int64_t past_use = 0;  // the own application's recent share of the cluster, in billionths
  std::map<std::string, PastDemand> applications;
  ThrashGuard thrash_guard;
  std::vector<Turn> turns;  // as of `decided_at`

  static void Fields(auto& self, auto&& field) {
    field("decided_at_ms", self.decided_at);
    field("watched_until_ms", self.watched_until);
    field("past_use", self.past_use);
    field("applications", self.applications);
    field("gifts", self.thrash_guard);
    field("turns", self.turns);
  }
};

}  // namespace giveway::policy
