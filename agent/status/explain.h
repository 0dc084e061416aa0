// Reclaims in an operator's words, and the wording that all sentences share. Names in the results
// still need Printable or Excerpt.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <string_view>

#include "agent/policy/reclaim.h"
#include "agent/policy/snapshot.h"

namespace giveway::status {

// Somebody else's text, fit for a label or a page: printable, and cut after `most_bytes`.
[[nodiscard]] std::string Excerpt(std::string_view text, std::size_t most_bytes = 200);

[[nodiscard]] std::string EnumName(auto value) {
  return std::string(EnumNames(value).at(static_cast<std::size_t>(value)));
}

[[nodiscard]] std::string InWords(auto value) {
  std::string words = EnumName(value);
  std::ranges::replace(words, '_', ' ');
  return words;
}

// A drain on a leaving node is stored as a preemption, because the first release refuses a reason
// that it does not know. These tell the two apart: as a name, as that name's words, and as a
// clause.
inline constexpr std::string_view kNodeLeaves = "node_leaves";
[[nodiscard]] std::string ReasonName(const policy::Drain& drain);
[[nodiscard]] std::string ReasonInWords(const policy::Drain& drain);
[[nodiscard]] std::string Why(const policy::Drain& drain);

// After which its tasks are killed, if they are.
[[nodiscard]] std::optional<policy::Millis> GraceOf(const policy::Drain& drain);

// Null if it is not there.
[[nodiscard]] const policy::Application* FindApplication(const policy::Snapshot& snapshot,
                                                         const std::string& id);

// Its name, with its user and id where that alone would be unclear; the id if it has ended.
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

// The first release's plugin counts them even if the drain is then called off.
[[nodiscard]] inline int KilledTasks(const policy::Reclaim& reclaim) {
  return reclaim.state == policy::ReclaimState::kDone ? reclaim.killed_tasks : 0;
}

// "12 MiB moved, nothing lost"
[[nodiscard]] std::string Outcome(const policy::Reclaim& reclaim);

// The ledger's line for the log: one JSON object.
[[nodiscard]] std::string LedgerLine(const policy::Snapshot& snapshot,
                                     const policy::Reclaim& reclaim);

}  // namespace giveway::status
