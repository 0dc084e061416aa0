#include "agent/policy/state/cluster.h"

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

const Membership* ApplicationState::MembershipIn(int pool) const {
  for (const Membership& membership : memberships) {
    if (membership.pool == pool) return &membership;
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
  return applications[executor.application].MembershipIn(nodes[executor.node].pool)->leaf;
}

Price Cluster::Release(int executor) {
  ExecutorState& state = executors[executor];
  ApplicationState& application = applications[state.application];
  NodeState& node = nodes[state.node];
  state.leaving = true;
  node.free += state.size;
  pools[node.pool].tree.Remove(LeafOf(state), state.size);
  if (state.counted) {
    --application.kept;
    --users[application.user].kept;
  }
  if (state.data.facts == nullptr) return {};
  const std::int64_t disk = state.data.facts->free_disk_bytes.value_or(kUnlimited);
  const Price price = application.peers.Leave(state.data, disk - node.parked_bytes);
  node.parked_bytes += state.data.parkable;
  return price;
}

void Cluster::Restore(int executor) {
  ExecutorState& state = executors[executor];
  ApplicationState& application = applications[state.application];
  NodeState& node = nodes[state.node];
  state.leaving = false;
  node.free -= state.size;
  pools[node.pool].tree.Add(LeafOf(state), state.size);
  if (state.counted) {
    ++application.kept;
    ++users[application.user].kept;
  }
  if (state.data.facts == nullptr) return;
  application.peers.Return(state.data);
  node.parked_bytes -= state.data.parkable;
}

}  // namespace giveway::policy
