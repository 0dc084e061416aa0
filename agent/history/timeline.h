// Which times the history has, and which it lacks.
#pragma once

#include "agent/history/answers.h"
#include "agent/history/frames.h"

namespace giveway::history {

enum class GapCause { kNotRunning, kNotSeen, kNotWritten, kClock };

constexpr auto EnumNames(GapCause) {
  return std::to_array<std::string_view>({"not_running", "not_seen", "not_written", "clock"});
}

// One state of the history, as a query sees it.
class Timeline {
 public:
  Timeline(Database& open, Time now);

  // The last reading while that stands for the present, or else now.
  [[nodiscard]] Time End() const { return about.live ? *about.until_ms : now_; }
  // With both ends moved back to where frames begin, so that adjacent periods add up.
  [[nodiscard]] Span Round(Span span) const;
  // With both ends moved outwards to where frames begin, so that nothing within it is left out.
  [[nodiscard]] Span Widen(Span span) const;
  // The part of it that has not expired.
  [[nodiscard]] Span Kept(Span span) const;
  // The newest thousand, oldest first.
  [[nodiscard]] std::vector<Gap> Gaps(Span span) const;

  Database& database;
  About about;

 private:
  Time now_;
};

// Accounts for the time from the last reading or the last gap, whichever is later, until `now`.
void AddGap(Database& database, Time now, GapCause cause);

// Removes a few of the rows that are too old. True if more may be left.
bool Expire(Database& database, const Retention& retention, Time now);

}  // namespace giveway::history
