// What the checks report.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/setup/doctor/faults.h"
#include "agent/setup/doctor/shell.h"

namespace giveway::doctor {

// With a fault, jobs fail or do not share. With a warning they share, but less well than they
// could, or the operator may have meant it.
enum class State { kOk, kSkipped, kWarning, kFault };

constexpr auto EnumNames(State) {
  return std::to_array<std::string_view>({"ok", "skipped", "warning", "fault"});
}

struct Fix {
  std::string advice;
  Commands commands;  // for the shell of the user who ran the doctor, unless the advice says where
};

struct Finding {
  std::string check;
  State state = State::kOk;
  std::string fault;
  std::string message;
  Fix fix;

  static void Fields(auto& self, auto&& field) {
    field("check", self.check);
    field("state", self.state);
    field("fault", self.fault);
    field("message", self.message);
    field("advice", self.fix.advice);
    field("commands", self.fix.commands);
  }
};

// The findings of one check.
class Findings {
 public:
  explicit Findings(std::string check) : check_(std::move(check)) {}

  // Says what was found, unless something was wrong.
  void Conclude(std::string message) {
    if (all_.empty()) all_.push_back({.check = check_, .message = std::move(message)});
  }
  void Skip(std::string why) { all_.push_back({check_, State::kSkipped, "", std::move(why)}); }
  void Add(State state, Fault fault, std::string message, Fix fix) {
    all_.push_back({check_, state, std::string(fault.Name()), std::move(message), std::move(fix)});
  }
  void Warn(Fault fault, std::string message, Fix fix) {
    Add(State::kWarning, fault, std::move(message), std::move(fix));
  }
  void Fail(Fault fault, std::string message, Fix fix) {
    Add(State::kFault, fault, std::move(message), std::move(fix));
  }

  [[nodiscard]] bool Failed() const {
    return std::ranges::find(all_, State::kFault, &Finding::state) != all_.end();
  }
  [[nodiscard]] const std::vector<Finding>& All() const { return all_; }

 private:
  std::string check_;
  std::vector<Finding> all_;
};

}  // namespace giveway::doctor
