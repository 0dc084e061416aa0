// What the Giveway tab of a driver's UI shows. The plugin only lays it out, and it orders nothing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent/policy/snapshot.h"

namespace giveway::driver {

struct Display {
  struct Fact {
    std::string name;
    std::string text;

    static void Fields(auto& self, auto&& field) {
      field("name", self.name);
      field("text", self.text);
    }
  };

  struct Reclaim {
    std::int64_t started_at_ms = 0;
    policy::Millis elapsed{0};
    std::string executor;
    std::string host;
    std::string other;  // the beneficiary or the donor
    std::string why;
    std::string outcome;

    static void Fields(auto& self, auto&& field) {
      field("started_at_ms", self.started_at_ms);
      field("elapsed_ms", self.elapsed);
      field("executor", self.executor);
      field("host", self.host);
      field("other", self.other);
      field("why", self.why);
      field("outcome", self.outcome);
    }
  };

  policy::Millis age{0};  // of the decision that it describes
  std::vector<std::string> notices;
  std::vector<Fact> facts;  // none until the agent has come to a decision
  std::vector<std::string> controls;
  std::vector<Reclaim> given;  // the newest first
  std::vector<Reclaim> got;    // likewise

  static void Fields(auto& self, auto&& field) {
    field("age_ms", self.age);
    field("notices", self.notices);
    field("facts", self.facts);
    field("controls", self.controls);
    field("given", self.given);
    field("got", self.got);
  }
};

}  // namespace giveway::driver
