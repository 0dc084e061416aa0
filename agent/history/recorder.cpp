#include "agent/history/recorder.h"

namespace giveway::history {
namespace {

// If the two clocks differ by more, the date was set.
constexpr Time kLargestDrift = 2000;
// A date that leaps ahead may be wrong, and must not cost the history while somebody mends it.
constexpr Millis kDoubtedLeap = std::chrono::hours(1);
constexpr Millis kDoubtLasts = std::chrono::days(1);
constexpr Millis kExpirePeriod{10'000};

// Readers no longer take the last reading for the present.
void EndThePresent(Database& database) { database.Run("UPDATE progress SET patience_ms = 0"); }

}  // namespace

Recorder::Recorder(Store& store, const Retention& retention)
    : store_(store), retention_(retention) {}

Recorder::~Recorder() {
  if (!gap_) std::ignore = store_.Write(EndThePresent);
}

Result<> Recorder::Open() {
  return store_.Write([&](Database& database) {
    database.Run("UPDATE progress SET patience_ms = 0, retention_ms = ?", {retention_.all.count()});
  });
}

Time Recorder::Place(Moment now) {
  const Time offset = now.wall - now.steady.count();
  if (const Time leap = offset - offset_.value_or(offset); std::abs(leap) > kLargestDrift) {
    gap_ = gap_.value_or(GapCause::kClock);
    if (leap > kDoubtedLeap.count()) expire_at_ = now.steady + kDoubtLasts;
  }
  if (!gap_ && now.steady > overdue_at_) gap_ = GapCause::kNotSeen;
  if (gap_) offset_ = offset;
  return now.steady.count() + *offset_;
}

Result<> Recorder::Note(const status::Status& status, const Loans& loans, Moment now,
                        Millis patience) {
  const Time time = Place(now);
  overdue_at_ = now.steady + patience;
  // In a transaction of its own, since it may be what makes room for the other.
  const auto expire = [&](Database& database) {
    expire_at_ = now.steady + kExpirePeriod;
    if (Expire(database, retention_, time)) expire_at_ = now.steady;
  };
  const auto record = [&](Database& database) {
    if (!writer_) writer_.emplace(database, time);
    writer_->Note(status, loans, time, gap_, retention_);
    database.Run(
        "UPDATE progress SET since_ms = coalesce(min(since_ms, ?1), ?1), until_ms = ?1,"
        " patience_ms = ?2, retention_ms = ?3",
        {time, patience.count(), retention_.all.count()});
  };
  auto written = now.steady >= expire_at_ ? store_.Write(expire) : Result<>();
  if (written) written = store_.Write(record);
  gap_ = written ? std::nullopt : std::optional(GapCause::kNotWritten);
  if (!written) writer_.reset();
  return written;
}

void Recorder::NoteFailure(Time now) {
  const auto written = store_.Write([&](Database& database) {
    EndThePresent(database);
    AddGap(database, now, gap_.value_or(GapCause::kNotSeen));
  });
  gap_ = written ? GapCause::kNotSeen : GapCause::kNotWritten;
  if (!written) writer_.reset();
}

}  // namespace giveway::history
