#include "agent/policy/cluster.h"

#include <algorithm>

namespace giveway::policy {

bool Shape::Allows(int node) const {
  return !nodes || std::binary_search(nodes->begin(), nodes->end(), node);
}

Amount Shape::SizeIn(const Amount& room) const {
  Amount taken = size;
  if (takes_all_cores) taken.of[kCores] = std::max(size.of[kCores], room.of[kCores]);
  return taken;
}

const Seat* ApplicationState::SeatIn(int pool) const {
  for (const Seat& seat : seats) {
    if (seat.pool == pool) return &seat;
  }
  return nullptr;
}

bool ApplicationState::Refuses(int beneficiary) const {
  return std::find(refuses.begin(), refuses.end(), beneficiary) != refuses.end();
}

int ApplicationState::Uncappable() const {
  if (passed_over) return 0;
  return movable ? std::min(source->min_executors, wanted) : wanted;
}

int Cluster::Find(const std::string& application) const {
  const auto found = std::partition_point(
      applications.begin(), applications.end(),
      [&](const ApplicationState& state) { return state.source->id < application; });
  if (found == applications.end() || found->source->id != application) return kNone;
  return static_cast<int>(found - applications.begin());
}

std::span<const int> Cluster::Residents(int node) const {
  return std::span(residents).subspan(nodes[node].first_resident, nodes[node].residents);
}

int Cluster::LeafOf(const ExecutorState& executor) const {
  return applications[executor.application].SeatIn(nodes[executor.node].pool)->leaf;
}

Price Cluster::Release(int executor) {
  ExecutorState& state = executors[executor];
  ApplicationState& application = applications[state.application];
  NodeState& node = nodes[state.node];
  state.leaving = true;
  node.free += state.size;
  pools[node.pool].tree.Remove(LeafOf(state), state.size);
  if (state.counted) --application.kept;
  if (state.luggage.facts == nullptr) return {};
  const std::int64_t disk = state.luggage.facts->free_disk_bytes.value_or(kUnlimited);
  const Price price = application.refuge.Leave(state.luggage, disk - node.parked_bytes);
  node.parked_bytes += state.luggage.parkable;
  return price;
}

void Cluster::Restore(int executor) {
  ExecutorState& state = executors[executor];
  ApplicationState& application = applications[state.application];
  NodeState& node = nodes[state.node];
  state.leaving = false;
  node.free -= state.size;
  pools[node.pool].tree.Add(LeafOf(state), state.size);
  if (state.counted) ++application.kept;
  if (state.luggage.facts == nullptr) return;
  application.refuge.Return(state.luggage);
  node.parked_bytes -= state.luggage.parkable;
}

}  // namespace giveway::policy
