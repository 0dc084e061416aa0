// Plays many seeds of faults against the real agent, or replays one with its agents' logs.
#include <fmt/format.h>

#include "common/text.h"
#include "tests/property/faults/checks.h"
#include "tests/property/faults/draw.h"

namespace giveway::sim {
namespace {

// A few runs take the slow way, through JSON and zlib.
bool UsesTheStoredFormat(std::uint64_t seed) { return seed % 25 == 0; }

std::string_view NameOf(const Fault& fault) {
  return Fault::kNames.at(static_cast<std::size_t>(fault.kind));
}

void Describe(const Scenario& scenario) {
  for (const policy::Node& node : scenario.nodes) {
    fmt::print("{} has room for {}\n", node.id, Count(node.capacity.millicores / 1000, "executor"));
  }
  for (const Workload& workload : scenario.workloads) {
    const std::string& id = workload.identity.id;
    fmt::print(
        "{} of weight {} arrives at {} ms {}\n", id,
        scenario.settings.ungrouped.shares.at(id).weight / 1000, workload.arrives.count(),
        workload.phases.empty()
            ? fmt::format("and wants {}", workload.wants)
            : fmt::format("and caches {}{}", workload.memory_only ? "in memory only" : "data",
                          workload.phases.size() > 1 ? ", then idles" : ""));
  }
  for (const Fault& fault : scenario.faults) {
    fmt::print("{} for {} from {} ms {}, by {} ms\n", NameOf(fault),
               fault.application.empty() ? "all" : fault.application, fault.at.count(),
               fault.lasts ? fmt::format("to {} ms", fault.Ends().count()) : "on",
               fault.by.count());
  }
  if (scenario.change) {
    fmt::print("other weights are rolled out from {} ms to {} ms\n", scenario.change->at.count(),
               (scenario.change->at + scenario.change->over).count());
  }
  fmt::print("the manager's view lags by up to {} ms\n\n", scenario.view_lag.count());
}

bool Passed(std::uint64_t seed, const Verdict& verdict) {
  for (const auto& [check, how] : verdict.broken) {
    fmt::print("Seed {0} fails \"{1}\": {2}\n  Replay it: scripts/bench faults --seed {0}\n", seed,
               check, how);
  }
  return verdict.broken.empty();
}

bool Replay(std::uint64_t seed) {
  const Scenario scenario = DrawFaultyScenario(seed);
  Describe(scenario);
  const auto log = [](Millis now, std::string_view application, std::string_view line) {
    fmt::print("{:>7} ms {}: {}\n", now.count(), application, line);
  };
  return Passed(seed,
                PlayAndCheck(scenario, {.stored_format = UsesTheStoredFormat(seed), .log = log}));
}

bool PlaySeeds(std::uint64_t first, std::int64_t count) {
  struct Counts {
    int drawn = 0;
    int reached = 0;
  };
  std::map<std::string_view, Counts> kinds;
  for (const std::string_view name : Fault::kNames) kinds[name];
  int failed = 0;
  CauseCounts causes;
  std::int64_t reclaims = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const Scenario scenario = DrawFaultyScenario(seed);
    const Verdict verdict = PlayAndCheck(scenario, {.stored_format = UsesTheStoredFormat(seed)});
    failed += Passed(seed, verdict) ? 0 : 1;
    AddCauses(verdict.causes, causes);
    reclaims += Summarise(scenario, verdict.outcome).reclaims;
    const auto tally = [&](std::string_view kind, bool reached) {
      ++kinds[kind].drawn;
      kinds[kind].reached += reached ? 1 : 0;
    };
    for (std::size_t index = 0; index < scenario.faults.size(); ++index) {
      tally(NameOf(scenario.faults[index]), verdict.outcome.faults_reached[index]);
    }
    if (scenario.change) tally("rollout", verdict.outcome.load.decisions_in_a_rollout > 0);
  }
  fmt::print("{:<16}{:>8}{:>10}\n", "Fault", "drawn", "reached");
  bool all_reached = true;
  for (const auto& [kind, counts] : kinds) {
    fmt::print("{:<16}{:>8}{:>10}\n", kind, counts.drawn, counts.reached);
    all_reached &= counts.reached > 0;
  }
  PrintCauses(causes);
  fmt::print("{} with {}: {} failed.\n", Count(count, "seed"), Count(reclaims, "reclaim"), failed);
  if (!all_reached) fmt::print("Some kind of fault was never reached: play more seeds.\n");
  return failed == 0 && all_reached;
}

}  // namespace
}  // namespace giveway::sim

int main(int argc, char** argv) {
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  const auto number = [&](std::size_t index, std::int64_t otherwise) {
    return index < words.size() ? giveway::ParseInt(words[index]).value_or(-1) : otherwise;
  };
  if (words.size() == 2 && words[0] == "--seed" && number(1, 0) >= 0) {
    return giveway::sim::Replay(number(1, 0)) ? 0 : 1;
  }
  const std::int64_t count = number(0, 10'000);
  const std::int64_t first = number(1, 1);
  if (words.size() > 2 || count < 1 || first < 0) {
    fmt::print(stderr, "usage: scripts/bench faults [COUNT [FIRST-SEED] | --seed SEED]\n");
    return 2;
  }
  return giveway::sim::PlaySeeds(first, count) ? 0 : 1;
}
