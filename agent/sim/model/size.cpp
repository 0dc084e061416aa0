#include "agent/sim/model/size.h"

#include <algorithm>
#include <map>

#include "agent/sim/model/driver.h"
#include "common/text.h"

namespace giveway::sim {
namespace {

constexpr std::int64_t kMostExecutors = 20'000;
constexpr std::int64_t kMostCopies = 500'000;

Millis EarliestEnd(const Workload& workload, Millis duration) {
  const Millis end = std::min(workload.leaves.value_or(duration), duration);
  if (workload.phases.empty()) return end;
  Millis once{1};
  for (const Phase& phase : workload.phases) once += phase.tasks > 0 ? phase.task : phase.idle;
  return std::min(end, workload.arrives + std::min(once, duration) * workload.repeat);
}

std::int64_t MostWanted(const Workload& workload) {
  const policy::Application& identity = workload.identity;
  int wanted = workload.wants;
  if (!workload.phases.empty()) {
    const int tasks = std::ranges::max(workload.phases, {}, &Phase::tasks).tasks;
    wanted = (tasks - 1) / CoresOf(identity.executor_size) + 1;
  }
  return std::clamp(wanted, identity.min_executors,
                    identity.max_executors.value_or(std::max(wanted, identity.min_executors)));
}

std::int64_t RoomFor(const policy::Resources& executor, const std::vector<policy::Node>& nodes) {
  if (executor.millicores == 0) return std::ssize(nodes);
  std::int64_t room = 0;
  for (const policy::Node& node : nodes) {
    room += std::min(node.capacity.millicores / executor.millicores,
                     node.capacity.memory_mib / std::max<std::int64_t>(executor.memory_mib, 1));
  }
  return room;
}

}  // namespace

Result<> CheckSize(const Size& size, Millis at) {
  if (size.executors > kMostExecutors) {
    return Misuse(
        "the scenario is too large: at {} it has {}, and the simulator plays at most {}; use fewer "
        "nodes or larger executors",
        FormatDuration(at), Count(size.executors, "executor"), kMostExecutors);
  }
  const std::int64_t copies = size.agents * (size.applications + size.nodes + size.executors);
  if (copies <= kMostCopies) return {};
  return Misuse(
      "the scenario is too large: at {} it has {}, each of which follows {}, {} and {}. That makes "
      "{} in all, and the simulator plays at most {}; use fewer applications at once, or a smaller "
      "cluster",
      FormatDuration(at), Count(size.agents, "agent"), Count(size.applications, "application"),
      Count(size.nodes, "node"), Count(size.executors, "executor"), copies, kMostCopies);
}

Result<> CheckSize(const Scenario& scenario) {
  std::map<Millis, Size> changes;
  std::int64_t room = 0;
  for (const Workload& workload : scenario.workloads) {
    if (workload.arrives >= scenario.duration) continue;
    const std::int64_t fitting = RoomFor(workload.identity.executor_size, scenario.nodes);
    room = std::max(room, fitting);
    const auto count = [&](Size& change, int sign) {
      change.agents += workload.has_agent ? sign : 0;
      change.applications += sign;
      change.executors += sign * std::min(MostWanted(workload), fitting);
    };
    count(changes[workload.arrives], 1);
    count(changes[EarliestEnd(workload, scenario.duration)], -1);
  }
  Size size{.nodes = std::ssize(scenario.nodes)};
  std::int64_t wanted = 0;
  for (const auto& [at, change] : changes) {
    size.agents += change.agents;
    size.applications += change.applications;
    wanted += change.executors;
    size.executors = std::min(wanted, room);
    if (auto checked = CheckSize(size, at); !checked) return checked;
  }
  return {};
}

}  // namespace giveway::sim
