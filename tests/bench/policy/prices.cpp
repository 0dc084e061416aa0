#include <fmt/core.h>

#include <algorithm>

#include "agent/sim/model/simulation.h"
#include "tests/bench/policy/benches.h"

namespace giveway::bench {
namespace {

constexpr int kSeeds = 4;

// The facts that the policy is shown. Without any, it knows only whether an executor is idle,
// whether it caches anything, and its age.
struct Factors {
  bool task_time = false;
  bool cache_sizes = false;
  bool room_on_peers = false;
  bool shuffle_output = false;
};

void Blank(const Factors& shown, policy::ExecutorFacts& facts) {
  if (!shown.task_time) facts.task_time_left.reset();
  if (!shown.cache_sizes) {
    const bool caches = facts.spillable_bytes + facts.memory_only_bytes > 0;
    facts.spillable_bytes = caches ? 1 : 0;
    facts.memory_only_bytes = facts.disk_bytes = 0;
  }
  if (!shown.room_on_peers) facts.free_memory_bytes = std::int64_t{1} << 40;
  if (!shown.shuffle_output) facts.shuffle_bytes = 0;
}

// Means for one run, except the drain's.
struct Figures {
  double drain_seconds = 0;
  double wait_seconds = 0;
  double gibibytes = 0;
  double called_off = 0;
};

Figures Measure(sim::Scenario& scenario, const Factors& shown) {
  const auto decide = [&](const auto& settings, policy::Snapshot snapshot, const auto& memory) {
    for (policy::Application& application : snapshot.applications) {
      for (policy::Executor& executor : application.executors) {
        if (executor.facts) Blank(shown, *executor.facts);
      }
    }
    return policy::Decide(settings, snapshot, memory);
  };
  const auto seconds = [](sim::Millis time) { return std::chrono::duration<double>(time).count(); };
  Figures sum;
  double drains = 0;
  double waits = 0;
  for (scenario.seed = 1; scenario.seed <= kSeeds; ++scenario.seed) {
    const sim::Outcome outcome =
        Simulate(scenario, sim::Sharing::kGiveway, {.agents = {.rules = {decide}}, .samples = 1});
    for (const sim::Fate& fate : outcome.fates) {
      const sim::Tally& tally = fate.tally;
      for (const sim::Reclaim& reclaim : tally.reclaims) {
        sum.drain_seconds += seconds(reclaim.done - reclaim.decided);
        ++drains;
      }
      for (const sim::Millis wait : tally.waits) {
        sum.wait_seconds += seconds(wait);
        ++waits;
      }
      sum.gibibytes += static_cast<double>(tally.moved_bytes + tally.parked_bytes) / (1 << 30);
      sum.called_off += tally.called_off;
    }
  }
  return {sum.drain_seconds / drains, sum.wait_seconds / waits, sum.gibibytes / kSeeds,
          sum.called_off / kSeeds};
}

}  // namespace

bool MeasurePriceFactors(sim::Scenario scenario) {
  fmt::print("\nFactors of an executor's price, each added to those above it, mean of {} seeds\n",
             kSeeds);
  fmt::print("  {:<26}{:>10}{:>10}{:>14}{:>22}\n", "", "drain", "wait", "data moved",
             "drains called off");
  Factors shown;
  const auto row = [&](const char* name) {
    const Figures figures = Measure(scenario, shown);
    fmt::print("  {:<26}{:>8.2f} s{:>8.2f} s{:>10.1f} GiB{:>22.1f}\n", name, figures.drain_seconds,
               figures.wait_seconds, figures.gibibytes, figures.called_off);
    return figures;
  };
  struct Step {
    const char* name;
    bool Factors::* factor;
    double Figures::* aim;
  };
  Figures before = row("idle, cached, uptime");
  bool met = true;
  for (const auto& [name, factor, aim] :
       {Step{"+ time left in tasks", &Factors::task_time, &Figures::drain_seconds},
        {"+ bytes to move", &Factors::cache_sizes, &Figures::gibibytes},
        {"+ bytes without a place", &Factors::room_on_peers, &Figures::called_off},
        {"+ shuffle output", &Factors::shuffle_output, &Figures::called_off}}) {
    shown.*factor = true;
    const Figures after = row(name);
    met &= after.*aim < before.*aim;
    before = after;
  }
  fmt::print(
      "  Target: they lower, in turn, the drain, the data moved, and twice the drains called "
      "off\n");
  return met;
}

}  // namespace giveway::bench
