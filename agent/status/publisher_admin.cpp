#include "agent/status/publisher_admin.h"

#include "agent/status/metrics.h"
#include "common/log.h"
#include "common/text.h"

namespace giveway::status {
namespace {

constexpr std::chrono::seconds kPublisherStuckAfter{30};

}  // namespace

Result<std::unique_ptr<PublisherAdmin>> PublisherAdmin::Listen(const std::string& address,
                                                               int port) {
  if (port == 0) return nullptr;
  auto admin = std::make_unique<PublisherAdmin>();
  auto server = http::WebServer::Listen(
      {.address = address, .port = port},
      [self = admin.get()](const http::WebRequest& request) { return self->Answer(request); });
  if (!server) {
    return Failure("{}: choose another --admin-port or --admin-bind", server.error().message);
  }
  log::Info("metrics are at {}/metrics", (*server)->Url());
  admin->server_ = std::move(*server);
  return admin;
}

void PublisherAdmin::Note(const Round& round, const std::string& config_mistake) {
  const std::lock_guard lock(mutex_);
  last_ = round;
  config_mistake_ = config_mistake;
  noted_at_ = MonotonicNow();
}

http::WebReply PublisherAdmin::Answer(const http::WebRequest& request) const {
  const std::lock_guard lock(mutex_);
  const Round round = MonotonicNow() - noted_at_ > kPublisherStuckAfter
                          ? Round{.problem = "the service is stuck"}
                          : last_;
  if (request.path == "/health") return http::HealthReply(Printable(round.problem));
  if (request.path != "/metrics") return {.status = 404, .body = "GET /health or /metrics\n"};

  Exposition out("giveway_publish_");
  out.Add("build_info", "The release", 1, {{"version", GIVEWAY_VERSION}});
  out.Add("healthy", "1 if it publishes the view, or is ready to", round.problem.empty() ? 1 : 0);
  out.Add("leading", "1 if it publishes the view", round.leads ? 1 : 0);
  // Not in /health, which is a readiness probe: the service works on with what it had.
  ExportConfigState(config_mistake_, out);
  if (round.problem.empty()) {
    out.Add("applications", "Applications in its view", static_cast<double>(round.applications));
    out.Add("partial", "1 if the manager hides a part of the cluster", round.partial ? 1 : 0);
  }
  return out.Reply();
}

}  // namespace giveway::status
