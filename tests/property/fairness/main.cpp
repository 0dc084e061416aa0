// Plays many seeds of messy clusters, or replays one and shows every move.
#include <fmt/format.h>

#include <algorithm>

#include "common/json_fields.h"
#include "common/text.h"
#include "tests/property/fairness/checks.h"

namespace giveway::sim {
namespace {

void Describe(const MessyCluster& messy) {
  const Scenario& scenario = messy.scenario;
  fmt::print("A round is {} ms. Settings: {}\n", messy.Round().count(),
             json::Encode(scenario.settings));
  for (const policy::Node& node : scenario.nodes) {
    fmt::print("{} has {}\n", node.id, json::Encode(node.capacity));
  }
  for (const Workload& workload : scenario.workloads) {
    const policy::Application& identity = workload.identity;
    fmt::print(
        "{} of {} in '{}', priority {}, from {} s: {} of {} cores and {} MiB, tasks of {} ms\n",
        identity.id, identity.user, identity.consumer, identity.priority,
        workload.arrives.count() / 1000,
        workload.phases.empty() ? fmt::format("wants {}", workload.wants) : "a job",
        identity.executor_size.millicores / 1000, identity.executor_size.memory_mib,
        workload.task.count());
  }
}

bool PlaySeeds(std::uint64_t first, std::int64_t count, const PlayOptions& options) {
  Findings all;
  std::map<std::string_view, int> failures;
  int failed = 0;
  double figures = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const MessyCluster messy = DrawMessyCluster(seed, options.agents);
    if (options.verbose) Describe(messy);
    const Findings findings = PlayAndCheck(messy, options);
    for (const auto& [check, how] : findings.broken) {
      ++failures[check];
      fmt::print("Seed {0} fails \"{1}\": {2}\n  Replay it: scripts/bench fairness {3}--seed {0}\n",
                 seed, check, how, options.agents ? "--agents " : "");
    }
    failed += findings.broken.empty() ? 0 : 1;
    for (const auto& [kind, cases] : findings.reached) all.reached[kind] += cases;
    for (const auto& [kind, cases] : findings.noted) all.noted[kind] += cases;
    AddCauses(findings.causes, all.causes);
    all.lowest_share = std::min(all.lowest_share, findings.lowest_share);
    all.longest_wait = std::max(all.longest_wait, findings.longest_wait);
    figures += findings.mean_figure;
  }
  bool all_reached = true;
  for (const auto& [kind, cases] : all.reached) {
    fmt::print("{:>10} {}\n", cases, kind);
    all_reached &= cases > 0 || options.verbose;
  }
  for (const auto& [kind, cases] : all.noted) fmt::print("{:>10} {}\n", cases, kind);
  PrintCauses(all.causes);
  fmt::print(
      "The mean fairness is {:.0f}%. With one executor added, the worst-off user has {:.0f}% of "
      "their share.\nThe longest wait is {:.0f}% of its bound.\n",
      100 * figures / static_cast<double>(count), 100 * std::min(all.lowest_share, 1.0),
      100 * all.longest_wait);
  for (const auto& [check, seeds] : failures)
    fmt::print("\"{}\" fails for {}.\n", check, Count(seeds, "seed"));
  fmt::print("{}: {} failed.\n", Count(count, "seed"), failed);
  if (!all_reached) fmt::print("Some kind of case was never reached: play more seeds.\n");
  return failed == 0 && all_reached;
}

}  // namespace
}  // namespace giveway::sim

int main(int argc, char** argv) {
  std::vector<std::string_view> words(argv + 1, argv + argc);
  const giveway::sim::PlayOptions options{.agents = std::erase(words, "--agents") > 0,
                                          .first_rules = std::erase(words, "--first-rules") > 0,
                                          .verbose = std::erase(words, "--seed") > 0};
  if (options.verbose) words.insert(words.begin(), "1");
  const auto number = [&](std::size_t index, std::int64_t otherwise) {
    return index < words.size() ? giveway::ParseInt(words[index]).value_or(-1) : otherwise;
  };
  const std::int64_t count = number(0, options.agents ? 100 : 10'000);
  const std::int64_t first = number(1, 1);
  if (words.size() > 2 || count < 1 || first < 0 || (options.agents && options.first_rules)) {
    fmt::print(stderr,
               "usage: scripts/bench fairness [--agents | --first-rules] [COUNT [FIRST-SEED] | "
               "--seed SEED]\n");
    return 2;
  }
  return giveway::sim::PlaySeeds(first, count, options) ? 0 : 1;
}
