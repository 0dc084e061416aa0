// What an agent's policy tells the other agents about its own application, through the board, so
// that agents with different pasts still agree.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace giveway::policy {

// A user's last turn with an executor, while users take turns.
struct Turn {
  std::int64_t user = 0;  // a digest of the names of the user and the consumer
  std::chrono::milliseconds length{0};
  std::int64_t size = 0;                // of that executor, in billionths of the cluster
  std::chrono::milliseconds waited{0};  // since it ended
  bool ended = false;

  bool operator==(const Turn&) const = default;

  static void Fields(auto& self, auto&& field) {
    field("user", self.user);
    field("length_ms", self.length);
    field("size", self.size);
    field("waited_ms", self.waited);
    field("ended", self.ended);
  }
};

struct Notice {
  int past_use = 0;                      // its recent share of the cluster, in ten-thousandths
  int turns_waited = 0;                  // with work but no executor
  std::vector<std::string> passed_over;  // applications that this agent saw leave room unused
  std::vector<std::string> refused;      // beneficiaries for which it kept giving way in vain
  bool at_limit = false;                 // its configuration lets it grow no further
  std::vector<Turn> turns;               // of all users, sorted; only from the oldest application

  bool operator==(const Notice&) const = default;

  static void Fields(auto& self, auto&& field) {
    field("past_use", self.past_use);
    field("turns_waited", self.turns_waited);
    field("passed_over", self.passed_over);
    field("refused", self.refused);
    field("at_limit", self.at_limit);
    field("turns", self.turns);
  }
};

}  // namespace giveway::policy
