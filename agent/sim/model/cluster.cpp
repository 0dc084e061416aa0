#include "agent/sim/model/cluster.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

namespace giveway::sim {

Cluster::Cluster(const Scenario& scenario, EventClock& clock) : scenario_(scenario), clock_(clock) {
  for (const policy::Node& node : scenario.nodes) {
    free_.emplace_back(node.capacity) -= node.other_load;
    processors_.emplace_back(clock, static_cast<int>(node.capacity.millicores / 1000));
  }
  std::vector<std::size_t> oldest_first;
  for (const Workload& workload : scenario.workloads) {
    oldest_first.push_back(drivers_.size());
    Listener& listener = *this;
    drivers_.emplace_back(workload, scenario, clock, listener,
                          Chance(scenario.seed, drivers_.size() + 1));
    const std::set ids(workload.identity.allowed_nodes.begin(),
                       workload.identity.allowed_nodes.end());
    std::vector<int>& allowed = allowed_.emplace_back();
    for (int node = 0; node < std::ssize(scenario.nodes); ++node) {
      if (ids.empty() || ids.contains(scenario.nodes[node].id)) allowed.push_back(node);
    }
  }
  std::sort(oldest_first.begin(), oldest_first.end(), [&](std::size_t a, std::size_t b) {
    return std::pair(scenario.workloads[a].arrives, a) <
           std::pair(scenario.workloads[b].arrives, b);
  });
  places_.resize(oldest_first.size());
  for (std::size_t place = 0; place < oldest_first.size(); ++place) {
    places_[oldest_first[place]] = place;
  }
}

void Cluster::List(const Driver& driver, policy::Application& listing) const {
  listing = driver.Work().identity;
  listing.submitted_ms = static_cast<std::int64_t>(places_[IndexOf(driver)]) + 1;
  listing.wanted = driver.Request();
  listing.executors.reserve(driver.Executors().size());
  for (const auto& [id, executor] : driver.Executors()) {
    policy::Executor& listed = listing.executors.emplace_back();
    listed.id = std::to_string(id);
    listed.node = scenario_.nodes[executor.node].id;
    listed.size = executor.size;
  }
}

std::size_t Cluster::IndexOf(const Driver& driver) const {
  return static_cast<std::size_t>(&driver.Work() - scenario_.workloads.data());
}

void Cluster::ArrivedOrEnded(const Driver& driver) {
  const std::size_t index = IndexOf(driver);
  const auto place = std::ranges::lower_bound(running_, places_[index], {},
                                              [&](std::size_t other) { return places_[other]; });
  if (driver.Running()) {
    running_.insert(place, index);
  } else if (place != running_.end() && *place == index) {
    running_.erase(place);
  }
  on_arrival_or_end(driver);
}

void Cluster::RequestChanged() {
  if (!std::exchange(schedule_is_due_, true)) clock_.After(Millis{1}, [this] { Schedule(); });
}

void Cluster::ExecutorLeft(const Executor& executor) {
  free_[executor.node] += executor.size;
  RequestChanged();
}

void Cluster::Schedule() {
  schedule_is_due_ = false;
  for (const std::size_t index : running_) {
    const Driver& driver = drivers_[index];
    while (std::ssize(driver.Executors()) < driver.Request() && LaunchOne(index)) {
    }
  }
}

bool Cluster::LaunchOne(std::size_t driver) {
  policy::Resources size = drivers_[driver].Work().identity.executor_size;
  const bool takes_all_cores = size.millicores == 0;
  if (takes_all_cores) size.millicores = 1000;
  int best = -1;
  for (const int node : allowed_[driver]) {
    if ((best < 0 || free_[node].millicores > free_[best].millicores) && size.FitsIn(free_[node])) {
      best = node;
    }
  }
  if (best < 0) return false;
  if (takes_all_cores) size.millicores = free_[best].millicores;
  free_[best] -= size;
  drivers_[driver].Launch(best, processors_[best], size);
  return true;
}

}  // namespace giveway::sim
