#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <map>
#include <random>

#include "agent/policy/decide.h"
#include "agent/sim/model/simulation.h"
#include "tests/bench/policy/benches.h"

namespace giveway::bench {
namespace {

using namespace std::chrono_literals;

constexpr int kApplications = 1000;
constexpr int kNodesPerApplication = 5;
constexpr int kRounds = 31;

// The policy neither waits nor starts threads, so this is its time without other processes' share.
double ProcessorSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

enum class Situation { kSettled, kNewcomers, kEmpty };

struct Input {
  policy::Settings settings;
  policy::Snapshot snapshot;
  policy::Memory memory;
};

// Deals out executors in turn, until no node has room for any.
void Fill(policy::Snapshot& snapshot, std::size_t holders, std::mt19937& chance) {
  std::size_t turn = 0;
  for (const policy::Node& node : snapshot.nodes) {
    policy::Resources room = node.capacity;
    for (int misses = 0; misses < 12; ++turn) {
      policy::Application& holder = snapshot.applications[turn % holders];
      if (!holder.executor_size.FitsIn(room)) {
        ++misses;
        continue;
      }
      room -= holder.executor_size;
      holder.executors.push_back(
          {.id = std::to_string(holder.executors.size()),
           .node = node.id,
           .size = holder.executor_size,
           .facts = policy::ExecutorFacts{.age = 1s * (chance() % 1000),
                                          .running_tasks = 2,
                                          .task_time_left = 1ms * (chance() % 5000),
                                          .spillable_bytes = static_cast<std::int64_t>(chance() % 2)
                                                             << 28,
                                          .free_memory_bytes = std::int64_t{1} << 30}});
    }
  }
}

// Carries out the plans until one moves nothing.
void Settle(Input& input) {
  policy::Snapshot& snapshot = input.snapshot;
  std::map<std::string, policy::Application*> by_id;
  for (policy::Application& application : snapshot.applications)
    by_id[application.id] = &application;
  snapshot.single_look = true;
  for (int round = 0; round < 30; ++round) {
    const policy::Decision decision = Decide(input.settings, snapshot, {}).decision;
    if (decision.drains.empty()) break;
    // Each victim's room shrinks to what its beneficiary takes of it, so that the node stays full.
    std::map<std::string, policy::Resources> freed;
    for (const policy::Drain& drain : decision.drains) {
      policy::Application& donor = *by_id.at(drain.application);

      const auto victim = std::find_if(donor.executors.begin(), donor.executors.end(),
                                       [&](const auto& each) { return each.id == drain.executor; });
      policy::Executor successor = *victim;
      donor.executors.erase(victim);
      policy::Resources& room = freed[drain.node] += successor.size;
      if (drain.beneficiary.empty()) continue;
      policy::Application& taker = *by_id.at(drain.beneficiary);
      if (!taker.executor_size.FitsIn(room)) continue;
      room -= successor.size = taker.executor_size;
      successor.id = fmt::format("{}.{}", round, &drain - decision.drains.data());
      taker.executors.push_back(successor);
    }
    for (policy::Node& node : snapshot.nodes) node.other_load += freed[node.id];
  }
  snapshot.single_look = false;
}

// Sixteen-core nodes, eight executor sizes, a two-level tree, and everybody wants more.
Input MakeInput(int applications, Situation situation) {
  std::mt19937 chance(1);
  Input input;
  const int queues = applications / 4;
  const auto path = [](int queue) { return fmt::format("unit{}/queue{}", queue / 10, queue); };
  for (int queue = 0; queue < queues; ++queue) {
    input.settings.consumers[path(queue)];
    policy::Share& share = input.settings.ungrouped.shares[path(queue)];
    share.weight = policy::kUnitWeight * (1 + queue % 2);
    if (queue % 10 == 0) share.min = {{"cores", 100'000}};
    if (queue % 10 == 1) share.max = {{"cores", 600'000}};
  }
  policy::Snapshot& snapshot = input.snapshot;
  for (int node = 0; node < applications * kNodesPerApplication; ++node) {
    snapshot.nodes.push_back(
        {.id = fmt::format("worker-20250101000000-10.0.{}.{}-7078", node / 250, node % 250),
         .capacity = {16'000, 64 << 10}});
  }
  for (int number = 0; number < applications; ++number) {
    const auto cores = static_cast<std::int64_t>(2 + chance() % 4);
    const auto gib_per_core = static_cast<std::int64_t>(2 + 2 * (chance() % 2));
    snapshot.applications.push_back({.id = fmt::format("app-20250101000000-{:04}", number),
                                     .user = fmt::format("user{}", chance() % 3),
                                     .consumer = path(number % queues),
                                     .submitted_ms = number,
                                     .executor_size = {cores * 1000, cores * gib_per_core << 10},
                                     .wanted = 200,
                                     .keeps = {.shuffle = true, .disk_blocks = true}});
  }
  snapshot.self = snapshot.applications.front().id;
  if (situation == Situation::kNewcomers) Fill(snapshot, applications * 9 / 10, chance);
  if (situation == Situation::kSettled) {
    Fill(snapshot, applications, chance);
    Settle(input);
  }
  std::shuffle(snapshot.nodes.begin(), snapshot.nodes.end(), chance);
  std::shuffle(snapshot.applications.begin(), snapshot.applications.end(), chance);
  input.memory = Decide(input.settings, snapshot, {}).memory;
  snapshot.now += 6s;
  return input;
}

double Milliseconds(const Input& input) {
  const double started = ProcessorSeconds();
  std::ignore = Decide(input.settings, input.snapshot, input.memory);
  return (ProcessorSeconds() - started) * 1000;
}

double Median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

bool MeasureDecisions() {
  fmt::print("One decision for {} applications on {} nodes, median of {}\n", kApplications,
             kApplications * kNodesPerApplication, kRounds);
  constexpr auto kRow = "  {:<26}{:>10}{:>8}{:>12}{:>16}{:>8}\n";
  fmt::print(kRow, "", "executors", "drains", "time", "at a tenth", "ratio");
  bool met = true;
  for (const auto& [situation, name] : {std::pair{Situation::kSettled, "full and settled"},
                                        {Situation::kNewcomers, "full, a tenth are new"},
                                        {Situation::kEmpty, "empty, all are new"}}) {
    const Input large = MakeInput(kApplications, situation);
    const Input small = MakeInput(kApplications / 10, situation);
    std::vector<double> large_times;
    std::vector<double> small_times;
    for (int round = 0; round < kRounds; ++round) {
      large_times.push_back(Milliseconds(large));
      small_times.push_back(Milliseconds(small));
    }
    const double time = Median(large_times);
    const double ratio = time / Median(small_times);
    const policy::Decision decision = Decide(large.settings, large.snapshot, large.memory).decision;
    int executors = 0;
    for (const policy::Standing& standing : decision.standings) executors += standing.target;
    fmt::print(kRow, name, executors, decision.drains.size(), fmt::format("{:.1f} ms", time),
               fmt::format("{:.2f} ms", time / ratio), fmt::format("{:.1f}x", ratio));
    met &= time <= 20 && ratio <= 15;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double mebibytes = static_cast<double>(usage.ru_maxrss) / 1024;
  fmt::print("  Peak memory of the process, with the snapshots: {:.0f} MiB\n", mebibytes);
  fmt::print("  Targets: 20 ms, 15x, 50 MiB\n");
  return met && mebibytes <= 50;
}

bool MeasureSimulation(const sim::Scenario& scenario) {
  const double started = ProcessorSeconds();
  for (const sim::Sharing sharing : sim::kEverySharing) std::ignore = Simulate(scenario, sharing);
  const double seconds = ProcessorSeconds() - started;
  fmt::print("\n{} consumers on {} nodes, simulated in all four ways: {:.1f} s\n  Target: 10 s\n",
             scenario.settings.consumers.size(), scenario.nodes.size(), seconds);
  return seconds <= 10;
}

}  // namespace giveway::bench
