// Reads the manager, no more often than is useful.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "agent/view/executor_sizes.h"
#include "common/clock.h"

namespace giveway::view {

using Connector = std::function<decltype(cluster::Connect)>;

class Poller {
 public:
  struct Reading {
    Result<cluster::View> view;
    policy::Millis done;
    bool urgent = false;  // it was asked for, or is the first, or follows a failure
  };

  Poller(board::Board& board, Clock& clock, Connector connect, bool dry_run)
      : board_(board), clock_(clock), connect_(std::move(connect)), dry_run_(dry_run) {}

  void Disconnect() { manager_.reset(); }
  // The next reading is due at once, or as soon as the manager may be asked again.
  void StartOver() { polled_at_.reset(); }
  void Hurry() { hurried_ = true; }
  // Absent before the first reading.
  [[nodiscard]] std::optional<policy::Millis> DueAt() const;

  // `last` is the agent's latest view, or null. `while_slow` is told how long the reading has
  // taken.
  [[nodiscard]] Reading Read(const config::ClusterAccess& access, const cluster::View* last,
                             policy::Millis now,
                             const std::function<void(policy::Millis)>& while_slow);
  [[nodiscard]] const Result<>& LastResult() const { return result_; }
  // Readings fail on purpose until then, after another manager has taken over.
  [[nodiscard]] policy::Millis RecoveredAt() const { return recovered_at_; }

 private:
  Result<cluster::View> ReadManager(const config::ClusterAccess& access, const cluster::View* last,
                                    policy::Millis now,
                                    const std::function<void(policy::Millis)>& while_slow);

  board::Board& board_;
  Clock& clock_;
  Connector connect_;
  bool dry_run_;
  std::unique_ptr<cluster::Manager> manager_;
  bool manager_answered_ = false;
  policy::Millis recovered_at_{0};
  ExecutorSizes sizes_;
  Result<> result_;
  std::optional<policy::Millis> polled_at_;
  policy::Millis read_took_{0};
  std::int64_t applications_ = 0;
  bool hurried_ = false;
  bool moving_ = false;
};

}  // namespace giveway::view
