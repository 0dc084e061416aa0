// All that `giveway ui` knows. One thread brings readings; any number read.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "agent/history/api.h"
#include "agent/history/recorder.h"
#include "agent/status/metrics.h"
#include "agent/ui/sidecars.h"

namespace giveway::ui {

// Times are those of the monotonic clock.
class Monitor {
 public:
  // `interval` is the time between readings. With `sidecar_port` 0, no sidecar is asked. With no
  // `state_dir`, the history is in memory.
  Monitor(policy::Millis interval, int sidecar_port, policy::Millis now,
          const std::string& state_dir = {}, const history::Retention& retention = {});

  // Fails only for what will not pass by itself, and so not for a full disk.
  [[nodiscard]] Result<> OpenHistory();

  void Note(const status::Reading& reading, policy::Millis took, policy::Millis now);
  void NoteFailure(const Error& error);

  // Why the cluster cannot be seen at present; empty if it can.
  [[nodiscard]] std::string Problem(policy::Millis now) const;
  // The page's data, as JSON.
  [[nodiscard]] std::string State(const std::map<std::string, std::string>& query,
                                  policy::Millis now) const;
  // For a path under /api/.
  [[nodiscard]] http::WebReply Ask(const http::WebRequest& request, policy::Millis now) const;
  [[nodiscard]] status::Exposition Metrics(policy::Millis now) const;

  // How long to leave the manager alone after a reading that took so long.
  [[nodiscard]] policy::Millis PauseAfter(policy::Millis took) const;

 private:
  [[nodiscard]] bool Overdue(policy::Millis now) const;
  [[nodiscard]] std::string ProblemLocked(policy::Millis now) const;
  void TimeWaits(status::Status& cluster, policy::Millis now);
  void NoteRecording(const Result<>& written);
  // Valid for as long as `cluster_` is kept.
  [[nodiscard]] history::Source SourceLocked(policy::Millis now) const;

  const policy::Millis interval_;
  std::optional<Sidecars> sidecars_;

  history::Store store_;
  history::Recorder recorder_;
  const std::shared_ptr<int> questions_ = std::make_shared<int>();

  // Never held while the history is read or written.
  mutable std::mutex mutex_;
  std::shared_ptr<const status::Status> cluster_;  // of the last reading that succeeded
  policy::Millis seen_at_;
  policy::Millis took_{0};
  std::string failure_;
  std::map<std::string, policy::Millis> short_since_;  // by application id
  std::string not_recording_;                          // why
  status::ReclaimTally tally_;
};

}  // namespace giveway::ui
