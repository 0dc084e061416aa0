#include "agent/sim/model/rivals.h"

#include <algorithm>
#include <limits>
#include <map>
#include <string>

#include "agent/policy/decide.h"

namespace giveway::sim {
namespace {

constexpr Millis kKillWarning{15'000};
constexpr Millis kPreemptionRound{1000};

}  // namespace

const policy::Settings& SettingsAt(const Scenario& scenario, Millis now) {
  return scenario.change && now >= scenario.change->at ? scenario.change->settings
                                                       : scenario.settings;
}

void SplitStatically(const Scenario& scenario, Cluster& cluster) {
  policy::Snapshot all_busy{.single_look = true, .nodes = scenario.nodes};
  std::map<std::string_view, Driver*> drivers;
  for (Driver& driver : cluster.Drivers()) {
    const Workload& workload = driver.Work();
    drivers[workload.identity.id] = &driver;
    policy::Application& application = all_busy.applications.emplace_back(workload.identity);
    application.submitted_ms = workload.arrives.count();
    application.wanted = std::numeric_limits<int>::max();
  }
  const policy::Decision decision = policy::Decide(scenario.settings, all_busy, {}).decision;
  for (const policy::Standing& standing : decision.standings) {
    drivers.at(standing.application)->Limit(std::max(standing.target, 1));
  }
}

void PreemptBlindly(const Scenario& scenario, EventClock& clock, Cluster& cluster) {
  policy::Snapshot view{.single_look = true, .nodes = scenario.nodes, .first_rules = true};
  std::map<std::string_view, Driver*> drivers;
  for (Driver& driver : cluster.Drivers()) {
    if (!driver.Running()) continue;
    drivers[driver.Work().identity.id] = &driver;
    policy::Application& listing = view.applications.emplace_back();
    cluster.List(driver, listing);
    int staying = 0;
    auto listed = listing.executors.begin();
    for (const auto& [id, executor] : driver.Executors()) {
      const Millis age = clock.Now() - executor.ready_since.value_or(clock.Now());
      listed->facts = {.age = age, .running_tasks = 1, .task_time_left = kKillWarning};
      listed->draining = driver.MarkOf(id);
      if (!executor.departure) ++staying;
      ++listed;
    }
    // An idle container looks like any other.
    listing.wanted = std::max(driver.Wanted(), staying);
  }
  const policy::Decision decision =
      policy::Decide(SettingsAt(scenario, clock.Now()), view, {}).decision;
  for (const policy::Standing& standing : decision.standings) {
    drivers.at(standing.application)->Limit(standing.cap);
  }
  for (const policy::Recall& recall : decision.recalls)
    drivers.at(recall.application)->Recall(std::stoi(recall.executor));
  for (const policy::Drain& drain : decision.drains) {
    drivers.at(drain.application)->KillAfter(drain, kKillWarning);
  }
  clock.After(kPreemptionRound, [&] { PreemptBlindly(scenario, clock, cluster); });
}

}  // namespace giveway::sim
