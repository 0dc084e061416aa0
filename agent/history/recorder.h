// Dates and commits each reading, and removes what has expired. For one thread at a time.
#pragma once

#include <optional>

#include "agent/history/reading_writer.h"
#include "agent/history/store.h"

namespace giveway::history {

// Durations come from the steady clock alone. The other one only places them.
struct Moment {
  Millis steady{0};
  Time wall = 0;
};

class Recorder {
 public:
  Recorder(Store& store, const Retention& retention);
  ~Recorder();

  // Creates the history, or checks the one that is there.
  [[nodiscard]] Result<> Open();

  // A reading stands until the next, unless that takes longer than `patience`. Each is committed.
  // After a failure it goes on by itself, with a gap.
  [[nodiscard]] Result<> Note(const status::Status& status, const Loans& loans, Moment now,
                              Millis patience);

  // The cluster could not be read, so the time from the last reading until the next is a gap.
  void NoteFailure(Time now);

 private:
  [[nodiscard]] Time Place(Moment now);

  Store& store_;
  Retention retention_;
  std::optional<ReadingWriter> writer_;  // none after a failure, since its last writes were undone
  std::optional<GapCause> gap_ = GapCause::kNotRunning;
  std::optional<Time> offset_;  // from the steady clock to the other
  Millis overdue_at_{0};
  Millis expire_at_{0};
};

}  // namespace giveway::history
