#include "agent/sim/model/simulation.h"

#include <algorithm>
#include <optional>

#include "agent/sim/model/cluster.h"
#include "agent/sim/model/rivals.h"

namespace giveway::sim {
namespace {

Holding HoldingOf(const Driver& driver) {
  std::int64_t millicores = 0;
  for (const auto& [id, executor] : driver.Executors()) millicores += executor.size.millicores;
  const float held = static_cast<float>(millicores) / 1000;
  return {held, static_cast<float>(driver.BusyCores())};
}

std::pair<Millis, Millis> MedianAndWorst(std::vector<Millis> times) {
  if (times.empty()) return {};
  std::sort(times.begin(), times.end());
  return {(times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2, times.back()};
}

}  // namespace

Outcome Simulate(const Scenario& scenario, Sharing sharing, const Harness& harness) {
  EventClock clock;
  Cluster cluster(scenario, clock);
  std::optional<Fleet> fleet;
  if (sharing == Sharing::kGiveway) fleet.emplace(scenario, clock, cluster, harness.agents);
  if (sharing == Sharing::kStaticSplit) SplitStatically(scenario, cluster);
  if (sharing == Sharing::kBlindKill) PreemptBlindly(scenario, clock, cluster);

  const std::deque<Driver>& drivers = cluster.Drivers();
  Outcome outcome{.sharing = sharing, .fates = std::vector<Fate>(drivers.size())};
  FairnessMeter fairness(scenario);
  for (int sample = 1; sample <= harness.samples; ++sample) {
    clock.RunUntil(scenario.duration * sample / harness.samples);
    if (fleet && !fleet->Fits()) return {.fits = fleet->Fits()};
    if (harness.measures_fairness) fairness.Sample(drivers, clock.Now());
    for (std::size_t index = 0; index < drivers.size(); ++index) {
      outcome.fates[index].timeline.push_back(HoldingOf(drivers[index]));
    }
    if (fleet && harness.inspect) harness.inspect(clock.Now(), *fleet, cluster);
    harness.progress(static_cast<double>(sample) / harness.samples);
  }

  for (std::size_t index = 0; index < drivers.size(); ++index) {
    Fate& fate = outcome.fates[index];
    fate.tally = drivers[index].TallyNow();
    fate.wanted = drivers[index].Wanted();
    for (const auto& [id, executor] : drivers[index].Executors()) {
      if (!executor.departure) ++fate.executors;
    }
    if (drivers[index].Running()) {
      cluster.List(drivers[index], outcome.listing.applications.emplace_back());
    }
    if (fleet && fate.executors < fate.wanted) fate.waiting = fleet->Members()[index].Waiting();
  }
  if (fleet) {
    outcome.load = fleet->LoadSoFar();
    outcome.faults_reached = fleet->FaultsReached();
  }
  outcome.users = fairness.Users();
  outcome.listing.nodes = scenario.nodes;
  outcome.free_room = cluster.FreeRoom();
  return outcome;
}

double TotalCores(const Scenario& scenario) {
  std::int64_t millicores = 0;
  for (const policy::Node& node : scenario.nodes) millicores += node.capacity.millicores;
  return static_cast<double>(millicores) / 1000;
}

Summary Summarise(const Scenario& scenario, const Outcome& outcome) {
  Summary summary{.fairness = FairnessOf(outcome.users)};
  std::vector<Millis> waits;
  std::vector<Millis> job_times;
  Millis useful{0};
  for (const Fate& fate : outcome.fates) {
    const Tally& tally = fate.tally;
    waits.insert(waits.end(), tally.waits.begin(), tally.waits.end());
    job_times.insert(job_times.end(), tally.job_times.begin(), tally.job_times.end());
    useful += tally.useful_work;
    summary.reclaims += static_cast<int>(tally.reclaims.size());
    if (!tally.reclaims.empty()) {
      summary.last_reclaim = std::max(summary.last_reclaim, tally.reclaims.back().done);
    }
    summary.killed_tasks += tally.killed_tasks;
    summary.lost_work += tally.lost_work;
    summary.moved_bytes += tally.moved_bytes;
    summary.parked_bytes += tally.parked_bytes;
  }
  std::tie(summary.median_wait, summary.worst_wait) = MedianAndWorst(std::move(waits));
  std::tie(summary.median_job, summary.worst_job) = MedianAndWorst(std::move(job_times));
  summary.utilisation =
      std::chrono::duration<double>(useful) / scenario.duration / TotalCores(scenario);
  return summary;
}

}  // namespace giveway::sim
