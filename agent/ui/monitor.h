// All that `giveway ui` knows. One thread brings readings; any number read.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "agent/status/history.h"
#include "agent/status/ledger.h"
#include "agent/status/metrics.h"
#include "agent/ui/sidecars.h"

namespace giveway::ui {

// Times are those of the monotonic clock.
class Monitor {
 public:
  // `interval` is the time between readings. With `sidecar_port` 0, no sidecar is asked.
  Monitor(policy::Millis interval, int sidecar_port, policy::Millis now);

  void Note(const status::Reading& reading, policy::Millis took, policy::Millis now);
  void NoteFailure(const Error& error);

  // Why the cluster cannot be seen at present; empty if it can.
  [[nodiscard]] std::string Problem(policy::Millis now) const;
  // The page's data, as JSON.
  [[nodiscard]] std::string State(const status::ChartQuery& query, std::size_t ledger_rows,
                                  policy::Millis now) const;
  [[nodiscard]] status::Exposition Metrics(policy::Millis now) const;

  // How long to leave the manager alone after a reading that took so long.
  [[nodiscard]] policy::Millis PauseAfter(policy::Millis took) const;

 private:
  [[nodiscard]] bool Overdue(policy::Millis now) const;
  [[nodiscard]] std::string ProblemLocked(policy::Millis now) const;
  void TimeWaits(status::Status& cluster, policy::Millis now);

  const policy::Millis interval_;
  std::optional<Sidecars> sidecars_;

  mutable std::mutex mutex_;
  std::optional<status::Status> cluster_;  // of the last reading that succeeded
  policy::Millis seen_at_;
  policy::Millis took_{0};
  std::string failure_;
  std::map<std::string, policy::Millis> short_since_;  // by application id
  status::History history_;
  status::Ledger ledger_;
  status::ReclaimTally tally_;
};

}  // namespace giveway::ui
