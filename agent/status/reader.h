// Looks at a cluster from outside any application, for `giveway plan`, `status` and `ui`.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "agent/config/config.h"
#include "agent/snapshot/input.h"
#include "agent/view/executor_sizes.h"

namespace giveway::status {

struct Status {
  snapshot::DecisionInput input;
  policy::Decision decision;
  std::string plan_hash;  // that the agents' own were compared with, if any
  bool partial = false;   // the manager hides some applications from this reader
};

[[nodiscard]] Status Replay(snapshot::DecisionInput input);

class StatusReader {
 public:
  // With no `manager_urls`: the configuration's, or else those that this host's agents use.
  [[nodiscard]] static Result<std::unique_ptr<StatusReader>> Open(
      config::Config config, std::vector<std::string> manager_urls);

  // What is: applications without a live agent are fixed load. Follows edits of the plan.
  [[nodiscard]] Result<Status> Present();

  // What would be if every application had an agent; those without are read through their UI.
  [[nodiscard]] Result<Status> WhatIf();

 private:
  Result<std::pair<cluster::View, board::Entries>> Read();
  [[nodiscard]] static Status Conclude(snapshot::DecisionInput input);

  config::Reloader config_{{}};
  std::unique_ptr<board::Board> board_;
  std::unique_ptr<cluster::Manager> manager_;
  cluster::Reported reported_;
  view::ExecutorSizes sizes_;
  bool looked_ = false;
};

}  // namespace giveway::status
