#include "agent/ui/shares.h"

#include <algorithm>

namespace giveway::ui {

std::map<std::string, int> Shares(const policy::Settings& settings, policy::Snapshot snapshot) {
  constexpr policy::Millis kBeyondAnyTimeout = std::chrono::years(50);
  snapshot.single_look = true;
  for (policy::Application& application : snapshot.applications) {
    application.fixed.clear();
    application.other_plan = false;
    application.notice = {};
    application.preemption_request.reset();
    application.idle_for = kBeyondAnyTimeout;
    for (policy::Executor& executor : application.executors) {
      executor.facts = policy::ExecutorFacts{.idle_for = kBeyondAnyTimeout};
    }
  }
  std::map<std::string, int> shares;
  const policy::Decision decision = policy::Decide(settings, snapshot, {}).decision;
  for (const policy::Standing& standing : decision.standings) {
    shares[standing.application] = std::min(standing.target, standing.wanted);
  }
  return shares;
}

}  // namespace giveway::ui
