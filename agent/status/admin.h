// An agent's /health and /metrics, for systemd units, containers and Prometheus.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "agent/http/server.h"
#include "agent/snapshot/input.h"
#include "agent/status/metrics.h"
#include "common/result.h"

namespace giveway::status {

class Admin {
 public:
  // The drivers of one host have the same settings, so their agents take the ports that follow.
  static constexpr int kPortsForAttachedAgents = 32;

  // Null if `port` is 0. An agent that its driver started goes on without a port if it finds none.
  [[nodiscard]] static Result<std::unique_ptr<Admin>> Listen(const std::string& address, int port,
                                                             bool attached);

  void NoteReclaims(const std::vector<policy::Reclaim>& reclaims);
  void NoteConfigMistake(const std::string& mistake);  // empty: there is none
  // Each round ends in one of these.
  void NoteDecision(const snapshot::DecisionInput& input, const policy::Decision& decision);
  void NoteProblem(const std::string& problem);

 private:
  Admin();
  [[nodiscard]] http::WebReply Answer(const http::WebRequest& request) const;

  mutable std::mutex mutex_;
  std::string problem_ = "the agent is starting";  // empty: healthy
  std::string config_error_;
  policy::Millis updated_at_;
  std::int64_t rounds_ = 0;
  std::int64_t failed_rounds_ = 0;
  Exposition standing_;
  ReclaimTally tally_;
  std::unique_ptr<http::WebServer> server_;  // last, so that it stops first
};

}  // namespace giveway::status
