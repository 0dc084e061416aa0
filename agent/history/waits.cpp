#include "agent/history/waits.h"

#include <fmt/format.h>

#include <algorithm>

namespace giveway::history {
namespace {

// A wait that comes back this soon goes on in its row, so a flicker between two costs two rows.
constexpr Time kComesBackWithin = 60'000;
// An application may begin so many rows at once, and one more in each period. Beyond that, a wait
// joins the last hour's row of its cause, whomever it is behind.
constexpr Time kRowsAtOnce = 20;
constexpr Time kRowPeriod = 900'000;
constexpr Time kJoinsWithin = 3'600'000;
constexpr std::size_t kMostRecent = 48;

constexpr std::string_view kStopWaits =
    "UPDATE waits SET until_ms = ?1, waited_ms = waited_ms + max(?1 - resumed_ms, 0),"
    " resumed_ms = NULL WHERE resumed_ms NOT NULL";

std::string Listed(const std::vector<Key>& keys) { return fmt::format("{}", fmt::join(keys, " ")); }

}  // namespace

bool WaitLog::Covers(const status::ApplicationRow& row) const {
  if (!row.Waits()) return current_ == 0;
  return current_ != 0 && cause_ == row.cause && behind_ == row.behind && (short_ || !row.Short());
}

WaitLog::Recent* WaitLog::Choose(const std::string& cause, const std::vector<Key>& behind,
                                 Time now) {
  const auto find = [&](Time within, bool exact) {
    const auto found = std::ranges::find_if(recent_, [&](const Recent& recent) {
      return recent.cause == cause && recent.stopped <= now && recent.stopped >= now - within &&
             (!exact || std::ranges::is_permutation(recent.behind, behind));
    });
    return found == recent_.end() ? nullptr : &*found;
  };
  if (Recent* same = find(kComesBackWithin, true)) return same;
  allowance_from_ = std::clamp(allowance_from_, now - kRowsAtOnce * kRowPeriod, now);
  if (allowance_from_ + kRowPeriod > now) return find(kJoinsWithin, false);
  allowance_from_ += kRowPeriod;
  return nullptr;
}

void WaitLog::Note(Database& database, const status::ApplicationRow& row, const Keys& keys,
                   Time now) {
  Stop(database, now);
  if (!row.Waits()) return;
  cause_ = row.cause;
  behind_ = row.behind;
  short_ = row.Short();
  if (Recent* recent = Choose(cause_, keys.behind, now)) {
    for (const Key other : keys.behind) {
      if (recent->behind.size() < kMostBehind && std::ranges::count(recent->behind, other) == 0) {
        recent->behind.push_back(other);
      }
    }
    current_ = recent->key;
    database.Run(
        "UPDATE waits SET until_ms = ?, resumed_ms = ?, short = short OR ?, behind = ? WHERE key = "
        "?",
        {kNotYet, now, short_, Listed(recent->behind), current_});
    return;
  }
  current_ = database.Insert(
      "INSERT INTO waits VALUES(NULL, ?1, ?2, ?3, ?4, ?3, 0, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
      {keys.application, keys.holder, now, kNotYet, short_, row.standing.held, row.share,
       row.Wanted(), cause_.empty() ? "unknown" : status::Excerpt(cause_), Listed(keys.behind),
       status::Excerpt(row.sentences.waiting, kLongestSentence)});
  recent_.push_front({current_, cause_, keys.behind});
  if (recent_.size() > kMostRecent) recent_.pop_back();
}

void WaitLog::Stop(Database& database, Time now) {
  if (current_ == 0) return;
  database.Run(fmt::format("{} AND key = ?2", kStopWaits), {now, current_});
  std::ranges::find(recent_, current_, &Recent::key)->stopped = now;
  current_ = 0;
}

void WaitLog::StopAll(Database& database, Time now) { database.Run(kStopWaits, {now}); }

}  // namespace giveway::history
