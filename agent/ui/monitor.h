// All that `giveway ui` knows. One thread brings looks; any number read.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "agent/status/metrics.h"
#include "agent/ui/history.h"
#include "agent/ui/ledger.h"
#include "agent/ui/sidecars.h"

namespace giveway::ui {

// Times are those of the monotonic clock.
class Monitor {
 public:
  // `interval` is the time between looks. With `sidecar_port` 0, no sidecar is asked.
  Monitor(policy::Millis interval, int sidecar_port, policy::Millis now);

  void Note(const status::Status& status, policy::Millis took, policy::Millis now);
  void NoteFailure(const Error& error);

  // Why the cluster cannot be seen at present; empty if it can.
  [[nodiscard]] std::string Problem(policy::Millis now) const;
  // The page's data, as JSON.
  [[nodiscard]] std::string State(const ChartQuery& query, std::size_t ledger_rows,
                                  policy::Millis now) const;
  [[nodiscard]] status::Exposition Metrics(policy::Millis now) const;

  // How long to leave the manager alone after a look that took so long.
  [[nodiscard]] policy::Millis PauseAfter(policy::Millis took) const;

 private:
  [[nodiscard]] bool Overdue(policy::Millis now) const;
  [[nodiscard]] std::string ProblemLocked(policy::Millis now) const;
  void TimeWaits(Overview& overview, policy::Millis now);

  const policy::Millis interval_;
  std::optional<Sidecars> sidecars_;

  mutable std::mutex mutex_;
  std::optional<Overview> overview_;  // of the last look that succeeded
  policy::Millis seen_at_;
  policy::Millis took_{0};
  std::string failure_;
  std::map<std::string, policy::Millis> short_since_;  // by application id
  History history_;
  Ledger ledger_;
  status::ReclaimTally tally_;
};

}  // namespace giveway::ui
