#include "agent/status/ended_donors.h"

#include <algorithm>
#include <tuple>

#include "common/clock.h"

namespace giveway::status {
namespace {

// An agent can outlast its application's listing, and its last record take a while to arrive.
constexpr policy::Millis kAskedForAfterItsEnd{30'000};

}  // namespace

void EndedDonors::AddReclaims(board::Board& board, const cluster::View& view,
                              const board::Entries& entries,
                              std::vector<policy::Reclaim>& reclaims) {
  // Each time, since the board may have been replaced, or its directory made, since the last.
  board.KeepLastRecords();
  const policy::Millis now = MonotonicNow();
  for (const policy::Application& each : view.applications) {
    const auto entry = entries.find(each.id);
    const auto [known, added] = listed_.try_emplace(each.id);
    known->second.at = now;
    // On Kubernetes the time of submission changes when the agent ends.
    if (!added && (entry == entries.end() || !entry->second.live)) continue;
    known->second.application = {
        .id = each.id, .account = each.account, .submitted_ms = each.submitted_ms};
  }
  for (const auto& [id, listed] : listed_) {
    const auto entry = entries.find(id);
    if (entry != entries.end() && (entry->second.live || !entry->second.record.reclaims.empty())) {
      continue;
    }
    for (policy::Reclaim& reclaim : board.LastReclaims(listed.application)) {
      reclaim.order.application = id;
      reclaims.push_back(std::move(reclaim));
    }
  }
  std::erase_if(listed_,
                [&](const auto& item) { return now - item.second.at > kAskedForAfterItsEnd; });
  std::ranges::sort(reclaims, {}, [](const policy::Reclaim& reclaim) {
    return std::tie(reclaim.started_at_ms, reclaim.number, reclaim.order.application);
  });
}

}  // namespace giveway::status
