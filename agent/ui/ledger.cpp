#include "agent/ui/ledger.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "agent/status/explain.h"
#include "agent/status/metrics.h"

namespace giveway::ui {
namespace {

// Names are noted at first sight, while those who bear them still run.
LedgerRow OpenRow(const policy::Snapshot& snapshot, const policy::Reclaim& reclaim) {
  using status::Excerpt;
  const policy::Drain& order = reclaim.order;
  const auto node = std::find_if(snapshot.nodes.begin(), snapshot.nodes.end(),
                                 [&](const policy::Node& each) { return each.id == order.node; });
  return {.started_at_ms = reclaim.started_at_ms,
          .donor = Excerpt(status::NameOf(snapshot, order.application)),
          .beneficiary = Excerpt(status::NameOf(snapshot, order.beneficiary)),
          .executor = Excerpt(order.executor),
          .host = Excerpt(node == snapshot.nodes.end() ? order.node : node->host),
          .reason = order.reason};
}

}  // namespace

void Ledger::Note(const snapshot::DecisionInput& input) {
  for (auto& [key, row] : rows_) {
    row.out_of_sight = policy::Reclaim{.state = row.state}.UnderWay();
  }
  const std::span listed(input.reclaims);
  for (const policy::Reclaim& reclaim : listed.last(std::min(listed.size(), kMostRows))) {
    const std::string& donor = reclaim.order.application;
    const auto [entry, added] = rows_.try_emplace({reclaim.started_at_ms, donor, reclaim.number});
    LedgerRow& row = entry->second;
    if (added) row = OpenRow(input.snapshot, reclaim);
    row.state = reclaim.state;
    row.elapsed = reclaim.elapsed;
    row.outcome = status::Excerpt(status::Outcome(reclaim));
    row.lost_bytes = reclaim.lost_bytes;
    row.killed_tasks = reclaim.killed_tasks;
    row.out_of_sight =
        reclaim.UnderWay() && input.agents.at(donor) == snapshot::AgentState::kSilent;
  }
  while (rows_.size() > kMostRows) rows_.erase(rows_.begin());
}

LedgerPage Ledger::Latest(std::size_t rows) const {
  LedgerPage page{.total = static_cast<int>(rows_.size())};
  for (const auto& [key, row] : std::views::reverse(rows_)) {
    if (page.rows.size() < rows) page.rows.push_back(row);
    if (row.state == policy::ReclaimState::kDone) {
      page.done_at_ms.push_back(row.started_at_ms + row.elapsed.count());
    }
    page.lost_bytes += row.lost_bytes;
    page.killed_tasks += row.killed_tasks;
  }
  return page;
}

}  // namespace giveway::ui
