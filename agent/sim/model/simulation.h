// Plays a scenario under one way of sharing, and measures it.
#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "agent/sim/model/driver.h"
#include "agent/sim/model/fairness.h"
#include "agent/sim/model/fleet.h"
#include "agent/sim/model/scenario.h"

namespace giveway::sim {

enum class Sharing { kGiveway, kStock, kStaticSplit, kBlindKill };

inline constexpr std::array kEverySharing = {Sharing::kGiveway, Sharing::kStock,
                                             Sharing::kStaticSplit, Sharing::kBlindKill};

// What one application had at one moment, in cores.
struct Holding {
  float held = 0;
  float busy = 0;  // more than that with borrowed slots
};

struct Fate {
  Tally tally;
  int executors = 0;  // at the end, without those that are leaving
  int wanted = 0;
  std::string waiting;
  std::vector<Holding> timeline;  // at equal steps, the first one step after the start
};

struct Outcome {
  Sharing sharing = Sharing::kGiveway;
  std::vector<Fate> fates;  // by workload
  std::vector<UserShare> users;
  policy::Snapshot listing;                  // what the manager shows at the end
  std::vector<policy::Resources> free_room;  // by node, at the end
  Result<> fits;                             // otherwise the run was cut short
  Load load;
  std::vector<bool> faults_reached;  // in the scenario's order
};

struct Harness {
  Fleet::Options agents;
  int samples = 600;
  bool measures_fairness = true;
  std::function<void(double done)> progress = [](double) {};
  // Called at each sample, under Giveway.
  std::function<void(Millis now, const Fleet&, const Cluster&)> inspect;
};

[[nodiscard]] Outcome Simulate(const Scenario& scenario, Sharing sharing,
                               const Harness& harness = {});

// An outcome's totals.
struct Summary {
  Millis median_wait{0};
  Millis worst_wait{0};
  Millis median_job{0};
  Millis worst_job{0};
  double utilisation = 0;  // of all core time, by work that was not lost or repeated
  Fairness fairness;
  int reclaims = 0;
  Millis last_reclaim{0};
  int killed_tasks = 0;
  Millis lost_work{0};
  std::int64_t moved_bytes = 0;
  std::int64_t parked_bytes = 0;
};

[[nodiscard]] Summary Summarise(const Scenario& scenario, const Outcome& outcome);
[[nodiscard]] double TotalCores(const Scenario& scenario);

}  // namespace giveway::sim
