// The ResourceManager's queues, whichever scheduler keeps them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/policy/resources.h"
#include "common/result.h"

namespace giveway::cluster::yarn {

// What a queue is entitled to in one partition of the nodes.
struct Entitlement {
  double weight = 1;  // among its siblings
  // The Capacity Scheduler's, as parts of the partition.
  double guaranteed_part = 0;
  double largest_part = 1;
  // The Fair Scheduler's. Zero is none.
  policy::Resources min;
  policy::Resources max;
};

struct SchedulerQueue {
  std::string path;  // "root.research.notebooks"
  int parent = -1;
  std::vector<int> children;
  std::map<std::string, Entitlement> partitions;  // by label; "" is always there
  std::string default_label;
  double user_limit_factor = 0;  // of the guarantee; 0 or less: no limit
  std::optional<std::int64_t> max_applications;
  bool preemptable = false;
  bool limits_users = false;        // to a part of the queue, while others wait in it
  bool preempts_for_users = false;  // and takes back what one holds beyond that
};

struct Scheduler {
  enum class Type { kFifo, kFair, kCapacity };

  Type type = Type::kFifo;
  std::vector<SchedulerQueue> queues;  // the root first, and parents before their children
  std::map<std::string, int> by_name;  // paths, and the leaves' own names where those are unique

  // -1 if there is none.
  [[nodiscard]] int Find(const std::string& name) const;
};

[[nodiscard]] Result<Scheduler> ParseScheduler(std::string_view text);

}  // namespace giveway::cluster::yarn
