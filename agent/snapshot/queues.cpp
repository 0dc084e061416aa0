#include "agent/snapshot/queues.h"

#include <algorithm>
#include <climits>
#include <set>
#include <tuple>

#include "agent/cluster/holdings.h"
#include "agent/config/consumers.h"
#include "agent/config/settings.h"

namespace giveway::snapshot {
namespace {

using cluster::Queue;
using policy::Resources;

void MakeConsumers(const std::vector<Queue>& queues, policy::Settings& settings,
                   policy::Snapshot& snapshot) {
  std::map<std::string, std::string> consumers;  // by queue
  std::set<std::string> unwritten;               // that only a queue makes a consumer
  const bool any_written = !settings.consumers.empty();
  settings.adds_to_queues = true;
  for (const Queue& queue : queues) {
    consumers[queue.name] = queue.consumer;
    if (!settings.consumers.contains(queue.consumer)) unwritten.insert(queue.consumer);
    config::Declare(queue.consumer, settings);
    for (const auto& [label, share] : queue.shares) {
      policy::Group& group = label.empty() ? settings.ungrouped : settings.groups[label];
      if (!label.empty()) group.labels = {label};
      group.shares[queue.consumer] = share;
    }
  }
  // The manager has placed each application, and checked its right to be there.
  for (policy::Application& application : snapshot.applications) {
    // Only queues with applications are listed, so such a claim would hold now and then.
    if (unwritten.contains(application.consumer)) application.consumer.clear();
    (any_written ? application.queue_consumer : application.consumer) =
        consumers[application.queue];
  }
}

// How many executors of `size` fit between what is used and the quota.
std::int64_t RoomUnder(const policy::Quota& quota, const Resources& used, const Resources& size) {
  std::int64_t room = INT_MAX;
  const auto bound = [&](const char* name, std::int64_t Resources::* kind) {
    const auto most = quota.find(name);
    if (most == quota.end() || size.*kind <= 0) return;
    room =
        std::min(room, most->second < used.*kind ? -1 : (most->second - used.*kind) / size.*kind);
  };
  bound("cores", &Resources::millicores);
  bound("memory", &Resources::memory_mib);
  return room;
}

void Bound(std::int64_t room, std::string why, policy::Application& application) {
  if (room <= 0 && application.held_back.empty()) application.held_back = std::move(why);
  if (room <= 0 || room >= INT_MAX / 2) return;
  const int most = cluster::Executors(application) + static_cast<int>(room);
  application.max_executors = std::min(application.max_executors.value_or(most), most);
}

// Room that the manager would not let an application take is not worth making.
void BoundDemand(const std::vector<Queue>& queues, bool by_queues_too, policy::Snapshot& snapshot) {
  std::map<std::string, const Queue*> by_name;
  std::map<std::string, const Queue*> by_consumer;
  for (const Queue& queue : queues) by_name[queue.name] = by_consumer[queue.consumer] = &queue;
  const cluster::Partitions partitions(snapshot.nodes);
  const auto label_in = [&](const Queue& queue, const policy::Application& application) {
    const std::string label = partitions.Of(application);
    return queue.shares.contains(label) ? label : "";
  };
  // By queue, label and account. The whole queue's is under no account.
  std::map<std::tuple<const Queue*, std::string, std::string>, Resources> used;
  for (const policy::Application& application : snapshot.applications) {
    const Queue* leaf = by_name[application.queue];
    if (leaf == nullptr) continue;
    const std::string label = label_in(*leaf, application);
    const Resources holdings = cluster::Holdings(application);
    if (!application.account.empty()) used[{leaf, label, application.account}] += holdings;
    for (const Queue* at = leaf; at != nullptr; at = by_consumer[config::ParentOf(at->consumer)]) {
      used[{at, label, ""}] += holdings;
    }
  }
  for (policy::Application& application : snapshot.applications) {
    const Queue* leaf = by_name[application.queue];
    if (leaf == nullptr) continue;
    const std::string label = label_in(*leaf, application);
    const Resources& size = application.executor_size;
    if (const auto most = leaf->user_max.find(label); most != leaf->user_max.end()) {
      Bound(1 + RoomUnder(most->second, used[{leaf, label, application.account}], size),
            fmt::format("{} is at the user limit of {}", application.account, leaf->name),
            application);
    }
    for (const Queue* at = leaf; at != nullptr && by_queues_too;
         at = by_consumer[config::ParentOf(at->consumer)]) {
      if (!at->shares.contains(label)) continue;
      Bound(RoomUnder(at->shares.at(label).max, used[{at, label, ""}], size),
            at->name + " is at its limit", application);
    }
  }
}

}  // namespace

void FollowQueues(const std::vector<Queue>& queues, policy::Settings& settings,
                  policy::Snapshot& snapshot) {
  if (queues.empty()) return;
  const bool own_consumers =
      !settings.adds_to_queues && (!settings.consumers.empty() || !settings.groups.empty());
  BoundDemand(queues, own_consumers, snapshot);
  if (!own_consumers) MakeConsumers(queues, settings, snapshot);
}

}  // namespace giveway::snapshot
