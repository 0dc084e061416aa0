#include "agent/status/admin.h"

#include <algorithm>

#include "agent/status/sentences.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/text.h"

namespace giveway::status {
namespace {

constexpr const char* kAgentMetrics = "giveway_agent_";
constexpr std::chrono::seconds kStuckAfter{30};
constexpr int kHighestPort = 65535;

}  // namespace

Admin::Admin() : updated_at_(MonotonicNow()), standing_(kAgentMetrics) {}

Result<std::unique_ptr<Admin>> Admin::Listen(const std::string& address, int port, bool attached) {
  if (port == 0) return nullptr;
  std::unique_ptr<Admin> admin(new Admin());
  const int last = std::min(attached ? port + kPortsForAttachedAgents - 1 : port, kHighestPort);
  std::string problem;
  for (int each = port; each <= last; ++each) {
    auto server = http::WebServer::Listen(
        {.address = address, .port = each},
        [self = admin.get()](const http::WebRequest& request) { return self->Answer(request); });
    if (server) {
      log::Info("metrics are at {}/metrics", (*server)->Url());
      admin->server_ = std::move(*server);
      return admin;
    }
    if (each == port) problem = server.error().message;
  }
  if (!attached) return Failure("{}: choose another --admin-port or --admin-bind", problem);
  log::Warning(
      "{}, nor up to port {}; sharing goes on without metrics. See spark.giveway.adminPort and "
      "adminBind",
      problem, last);
  return nullptr;
}

void Admin::NoteReclaims(const std::vector<policy::Reclaim>& reclaims) {
  const std::lock_guard lock(mutex_);
  tally_.Note(reclaims, MonotonicNow());
}

void Admin::NoteConfigMistake(const std::string& mistake) {
  const std::lock_guard lock(mutex_);
  config_error_ = Printable(DescribeMistake(mistake));
}

void Admin::NoteDecision(const snapshot::DecisionInput& input, const policy::Decision& decision) {
  const std::lock_guard lock(mutex_);
  for (const policy::Standing& standing : decision.standings) {
    if (standing.application != input.snapshot.self) continue;
    standing_ = Exposition(kAgentMetrics);
    ExportAgent(input, standing, standing_);
  }
  problem_.clear();
  updated_at_ = MonotonicNow();
  ++rounds_;
}

void Admin::NoteProblem(const std::string& problem) {
  const std::lock_guard lock(mutex_);
  problem_ = Printable(problem);
  updated_at_ = MonotonicNow();
  ++rounds_;
  ++failed_rounds_;
}

http::WebReply Admin::Answer(const http::WebRequest& request) const {
  const std::lock_guard lock(mutex_);
  const std::string problem =
      MonotonicNow() - updated_at_ > kStuckAfter ? "the agent is stuck" : problem_;
  if (request.path == "/health")
    return http::HealthReply(problem.empty() ? config_error_ : problem);
  if (request.path != "/metrics") return {.status = 404, .body = "GET /health or /metrics\n"};

  // What is no longer known is left out, rather than repeated as if it were.
  Exposition out = problem.empty() ? standing_ : Exposition(kAgentMetrics);
  out.Add("build_info", "The release", 1, {{"version", GIVEWAY_VERSION}});
  out.Add("healthy", "1 if its last round came to a decision", problem.empty() ? 1 : 0);
  out.Add("rounds_total", "Rounds of observing, deciding and acting", static_cast<double>(rounds_));
  out.Add("failed_rounds_total", "Rounds that came to no decision",
          static_cast<double>(failed_rounds_));
  ExportConfigState(config_error_, out);
  tally_.Export(out);
  return out.Reply();
}

}  // namespace giveway::status
