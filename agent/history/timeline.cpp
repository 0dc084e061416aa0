#include "agent/history/timeline.h"

#include <fmt/format.h>

#include "agent/status/explain.h"

namespace giveway::history {
namespace {

constexpr int kRowsRemovedAtOnce = 1000;
// Rows are in the order of their start. This many of the first are looked at, since those that
// have lasted stay among them.
constexpr int kRowsLookedAt = 20'000;
// Each reading that fails adds to its gap, and one may take this long to fail.
constexpr Time kGapGoesOnFor = 30'000;

std::string GapSentence(const std::string& cause) {
  if (cause == "not_running") return "giveway ui was not running";
  if (cause == "not_seen") return "the cluster could not be seen";
  if (cause == "not_written") return "the history could not be written";
  return cause == "clock" ? "the clock was set forward, or the machine slept"
                          : "nothing has been recorded since";
}

// The last reading, or the end of a later gap. None before the first reading.
std::optional<Time> AccountedUntil(Database& database, Time now) {
  return database.Int(
      "SELECT max(until_ms, coalesce((SELECT max(until_ms) FROM gaps WHERE until_ms <= ?), 0))"
      " FROM progress",
      {now});
}

}  // namespace

Timeline::Timeline(Database& open, Time now) : database(open), now_(now) {
  database.Each("SELECT since_ms, until_ms, patience_ms, retention_ms FROM progress", {},
                [&](Row& row) {
                  about.since_ms = row.MaybeInt();
                  about.until_ms = row.MaybeInt();
                  const std::int64_t patience_ms = row.Int();
                  about.live = about.until_ms && std::abs(now - *about.until_ms) < patience_ms;
                  about.retention_ms = row.Int();
                });
}

Span Timeline::Round(Span span) const {
  const auto round = [&](Time time) {
    time = std::min(time, End());
    return RoundDown(time, FinestStepAt(database, time));
  };
  const Time from = round(span.from);
  return {from, std::max(from, round(span.until))};
}

Span Timeline::Widen(Span span) const {
  if (span.until < End()) span.until = RoundUp(span.until, FinestStepAt(database, span.until));
  return {RoundDown(span.from, FinestStepAt(database, span.from)), span.until};
}

Span Timeline::Kept(Span span) const {
  return {std::max(span.from, RoundDown(about.since_ms.value_or(0), kLastingStep)), span.until};
}

std::vector<Gap> Timeline::Gaps(Span span) const {
  std::vector<Gap> gaps;
  const auto add = [&](Span gap, const std::string& cause) {
    if (gap.Overlap(span) == 0) return;
    gaps.push_back({std::max(gap.from, span.from), std::min(gap.until, span.until), cause,
                    GapSentence(cause)});
  };
  const Time accounted = AccountedUntil(database, End()).value_or(End());
  const bool goes_on = accounted != about.until_ms && End() - accounted < kGapGoesOnFor;
  if (!goes_on) add({accounted, End()}, about.problem.empty() ? "unknown" : "not_written");
  database.Each(
      "SELECT from_ms, until_ms, cause FROM gaps WHERE until_ms >= ? AND from_ms < ?"
      " ORDER BY until_ms DESC LIMIT 1000",
      {std::min(span.from, accounted), span.until}, [&](Row& row) {
        Span gap{row.Int(), row.Int()};
        if (goes_on && gap.until == accounted) gap.until = End();
        add(gap, row.Text());
      });
  std::ranges::reverse(gaps);
  return gaps;
}

void AddGap(Database& database, Time now, GapCause cause) {
  const Time from = AccountedUntil(database, now).value_or(now);
  if (from >= now) return;
  const std::string name = status::EnumName(cause);
  if (database.Run("UPDATE gaps SET until_ms = ? WHERE until_ms = ? AND cause = ?",
                   {now, from, name}) == 0) {
    database.Run("INSERT INTO gaps VALUES(?, ?, ?)", {now, from, name});
  }
}

bool Expire(Database& database, const Retention& retention, Time now) {
  bool more = ExpireFrames(database, retention, now);
  const Time cutoff = now - retention.all.count();
  const auto remove = [&](std::string_view table, std::string_view key, const std::string& chosen) {
    const int removed =
        database.Run(fmt::format("DELETE FROM {0} WHERE ({1}) IN (SELECT {1} FROM {2} LIMIT {3})",
                                 table, key, chosen, kRowsRemovedAtOnce),
                     {cutoff});
    more = more || removed == kRowsRemovedAtOnce;
  };
  // A record may tell of reclaims from before the history began.
  remove("reclaims", "started_ms, donor, number", "reclaims WHERE started_ms < ?");
  if (database.Run("UPDATE progress SET since_ms = ?1 WHERE since_ms <= ?1", {cutoff}) == 0) {
    return more;
  }
  for (const char* table : {"waits", "applications"}) {
    remove(table, "key",
           fmt::format("(SELECT key, until_ms FROM {} ORDER BY key LIMIT {}) WHERE until_ms < ?",
                       table, kRowsLookedAt));
  }
  remove("gaps", "until_ms", "gaps WHERE until_ms < ?");
  remove("controls", "rowid", "controls WHERE until_ms < ?");
  remove("holders", "key", fmt::format("holders WHERE used_ms < ? - {}", kSteps.back()));
  return more;
}

}  // namespace giveway::history
