#include "agent/status/ledger.h"

#include <algorithm>
#include <ranges>

namespace giveway::status {

void Ledger::Note(std::span<const ReclaimRow> listed) {
  constexpr std::size_t kLongestText = 256;  // more than the page shows
  for (auto& [key, row] : rows_) row.out_of_sight = row.reclaim.UnderWay();
  for (const ReclaimRow& now : listed.last(std::min(listed.size(), kMostRows))) {
    const policy::Reclaim& reclaim = now.reclaim;
    // Names stay as they were at first sight, while those who bear them still ran.
    ReclaimRow& row =
        rows_.try_emplace({reclaim.started_at_ms, reclaim.order.application, reclaim.number}, now)
            .first->second;
    row.reclaim = reclaim;
    row.out_of_sight = now.out_of_sight;
    policy::Drain& order = row.reclaim.order;
    for (std::string* text : {&row.donor, &row.beneficiary, &row.host, &row.reclaim.note,
                              &order.executor, &order.node, &order.beneficiary}) {
      text->resize(std::min(text->size(), kLongestText));
      text->shrink_to_fit();
    }
  }
  while (rows_.size() > kMostRows) rows_.erase(rows_.begin());
}

LedgerPage Ledger::Latest(std::size_t rows) const {
  LedgerPage page{.total = static_cast<int>(rows_.size())};
  for (const auto& [key, row] : std::views::reverse(rows_)) {
    const policy::Reclaim& reclaim = row.reclaim;
    if (page.rows.size() < rows) page.rows.push_back(row);
    if (reclaim.state == policy::ReclaimState::kDone) {
      page.done_at_ms.push_back(reclaim.started_at_ms + reclaim.elapsed.count());
    }
    page.lost_bytes += reclaim.lost_bytes;
    page.killed_tasks += reclaim.killed_tasks;
  }
  return page;
}

}  // namespace giveway::status
