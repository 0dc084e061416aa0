#include "agent/history/queries.h"

namespace giveway::history {
namespace {

constexpr std::int64_t kMostLedgerRows = 1000;

void SelectReclaims(const Timeline& timeline, const std::string& terms, Database::Values values,
                    Reclaims& reclaims) {
  const auto add = [&](Row& row) {
    Reclaim reclaim{.started_at_ms = row.Int(),
                    .donor = ApplicationAt(timeline, row.Int()),
                    .beneficiary = ApplicationAt(timeline, row.Int()),
                    .executor = row.Text(),
                    .host = row.Text(),
                    .reason = row.Text(),
                    .state = row.Text(),
                    .elapsed_ms = row.Int(),
                    .outcome = row.Text(),
                    .out_of_sight = row.Int() != 0,
                    .lost_bytes = row.Int(),
                    .killed_tasks = row.Int()};
    reclaim.costly = reclaim.lost_bytes > 0 || reclaim.killed_tasks > 0;
    const bool under_way = reclaim.state == "waiting" || reclaim.state == "saving";
    if (under_way && !reclaim.out_of_sight && !timeline.about.live) {
      reclaim.out_of_sight = true;
      ++reclaims.unknown;
    }
    reclaims.rows.push_back(std::move(reclaim));
  };
  timeline.database.Each(
      "SELECT started_ms, donor, beneficiary, executor, host, reason, state, elapsed_ms, outcome,"
      " out_of_sight, lost_bytes, killed_tasks FROM reclaims " +
          terms,
      values, add);
}

Reclaims SelectTotals(Database& database, const std::string& sql, Database::Values values) {
  Reclaims totals;
  database.Each(sql, values, [&](Row& row) {
    totals = {{}, row.Int(), row.Int(), row.Int(), row.Int(), row.Int()};
  });
  return totals;
}

}  // namespace

Reclaims ReclaimsOf(const Timeline& timeline, const Subject& subject, Side side, Span span,
                    std::int64_t rows) {
  const std::string terms = fmt::format(
      fmt::runtime(subject.application ? "INDEXED BY reclaims_by_{0} WHERE {0} = ?1 AND {1}"
                                       : "INDEXED BY reclaims_by_{0}_holder WHERE {0}_holder IN"
                                         " (SELECT key FROM holders WHERE user = ?1) AND {1}"),
      side == Side::kDonor ? "donor" : "beneficiary", "started_ms >= ?2 AND started_ms < ?3");
  const Value whose = subject.application ? Value(subject.application->key) : Value(*subject.user);
  Reclaims reclaims = SelectTotals(timeline.database,
                                   "SELECT count(*), sum(state = 'done'), sum(out_of_sight),"
                                   " total(lost_bytes), total(killed_tasks) FROM reclaims " +
                                       terms,
                                   {whose, span.from, span.until});
  SelectReclaims(timeline, terms + " ORDER BY started_ms DESC LIMIT ?4",
                 {whose, span.from, span.until, rows}, reclaims);
  return reclaims;
}

Reclaims Ledger(const Timeline& timeline, std::int64_t rows) {
  Database& database = timeline.database;
  Reclaims ledger = SelectTotals(database, "SELECT * FROM reclaim_totals", {});
  ledger.since_ms = timeline.about.since_ms;
  const auto oldest = database.Int("SELECT min(started_ms) FROM reclaims");
  if (oldest && oldest < ledger.since_ms) ledger.since_ms = oldest;
  const std::string newest = "ORDER BY started_ms DESC, donor DESC, number DESC LIMIT ?";
  SelectReclaims(timeline, newest, {std::min(rows, kMostLedgerRows)}, ledger);
  database.Each("SELECT state = 'done', started_ms + elapsed_ms FROM reclaims " + newest,
                {kMostLedgerRows}, [&](Row& row) {
                  if (row.Int() != 0) ledger.done_at_ms.push_back(row.Int());
                });
  return ledger;
}

}  // namespace giveway::history
