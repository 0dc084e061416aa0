// What an application holds, as a manager's queues count it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/policy/snapshot.h"

namespace giveway::cluster {

[[nodiscard]] policy::Resources Holdings(const policy::Application& application);

// Those of the default profile, listed or not.
[[nodiscard]] int Executors(const policy::Application& application);

// For an executor that is listed from now on. Replies differ in age, so it may not have been there.
void TakeOffLoad(const policy::Resources& size, policy::Node& node);

// The label of a node's partition; empty for the default one.
[[nodiscard]] std::string LabelOf(const policy::Node& node);

class Partitions {
 public:
  explicit Partitions(const std::vector<policy::Node>& nodes);

  // The label of the nodes that the application runs on.
  [[nodiscard]] std::string Of(const policy::Application& application) const;

 private:
  std::map<std::string, std::string> labels_;  // by node
};

}  // namespace giveway::cluster
