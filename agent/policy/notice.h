// What an agent's policy tells the other agents about its own application, through the board, so
// that agents with different pasts still agree.
#pragma once

#include <string>
#include <vector>

namespace giveway::policy {

struct Notice {
  int past_use = 0;                      // its recent share of the cluster, in ten-thousandths
  int turns_waited = 0;                  // with work but no executor
  std::vector<std::string> passed_over;  // applications that this agent saw leave room unused
  std::vector<std::string> refused;      // beneficiaries for which it kept giving way in vain
  bool at_limit = false;                 // its configuration lets it grow no further

  bool operator==(const Notice&) const = default;

  static void Fields(auto& self, auto&& field) {
    field("past_use", self.past_use);
    field("turns_waited", self.turns_waited);
    field("passed_over", self.passed_over);
    field("refused", self.refused);
    field("at_limit", self.at_limit);
  }
};

}  // namespace giveway::policy
