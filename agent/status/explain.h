// Plans and reclaims in an operator's words. Names in the results still need Printable.
#pragma once

#include <map>
#include <string>

#include "agent/policy/reclaim.h"
#include "agent/policy/snapshot.h"

namespace giveway::status {

// Null if it is not there.
[[nodiscard]] const policy::Application* FindApplication(const policy::Snapshot& snapshot,
                                                         const std::string& id);

// Its name, with the id where that alone would be unclear; the id if it has ended.
[[nodiscard]] std::string NameOf(const policy::Snapshot& snapshot, const std::string& id);

// "2 cores, 4 GiB"
[[nodiscard]] std::string Describe(const policy::Resources& resources);

[[nodiscard]] int SlotsIn(const std::map<std::string, int>& by_executor);

struct DrainStory {
  std::string what;  // "executor 3 of etl on host-1, for notebook"
  std::string why;
  std::string why_this_one;
  std::string cost;
};

[[nodiscard]] DrainStory Explain(const policy::Snapshot& snapshot, const policy::Drain& drain);

// "12 MiB moved, nothing lost"
[[nodiscard]] std::string Outcome(const policy::Reclaim& reclaim);

// The ledger's line for the log: one JSON object.
[[nodiscard]] std::string LedgerLine(const policy::Snapshot& snapshot,
                                     const policy::Reclaim& reclaim);

}  // namespace giveway::status
