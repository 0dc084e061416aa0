#include "sidecar/admin/admin.h"

#include <httplib.h>

#include <cstdint>
#include <vector>

#include "common/json_fields.h"
#include "common/sidecar_health.h"

namespace giveway::shuffle {
namespace {

constexpr std::size_t kAdminThreads = 8;

struct ExecutorView {
  std::string id;
  std::vector<std::string> local_dirs;
  std::int64_t registered_at_ms = 0;
  std::int64_t served_bytes = 0;

  static void Fields(auto& self, auto&& field) {
    field("id", self.id);
    field("local_dirs", self.local_dirs);
    field("registered_at_ms", self.registered_at_ms);
    field("served_bytes", self.served_bytes);
  }
};

struct ApplicationView {
  std::string id;
  std::vector<ExecutorView> executors;

  static void Fields(auto& self, auto&& field) {
    field("id", self.id);
    field("executors", self.executors);
  }
};

struct AnnouncedView {
  std::string id;
  std::string user;
  bool has_secret = false;
  bool persisted = false;

  static void Fields(auto& self, auto&& field) {
    field("id", self.id);
    field("user", self.user);
    field("has_secret", self.has_secret);
    field("persisted", self.persisted);
  }
};

struct YarnView {
  bool connected = false;
  std::vector<AnnouncedView> applications;

  static void Fields(auto& self, auto&& field) {
    field("connected", self.connected);
    field("applications", self.applications);
  }
};

YarnView DescribeYarn(const BlockStore& store, const Metrics& metrics) {
  YarnView view{.connected = metrics.node_managers.Value() > 0};
  for (const YarnApplicationPtr& each : store.Executors().Applications()) {
    view.applications.push_back({each->id, each->user, !each->secret.empty(), each->persisted});
  }
  return view;
}

SidecarHealth CheckHealth(const Server& server, const BlockStore& store) {
  SidecarHealth health{.problem = server.Problem(),
                       .version = GIVEWAY_VERSION,
                       .port = server.Port(),
                       .roots = server.InEffect().roots,
                       .authenticate = server.InEffect().auth.required};
  if (health.problem.empty()) health.problem = store.Executors().WriteProblem();
  health.status = health.problem.empty() ? "ok" : "failing";
  return health;
}

std::vector<ApplicationView> ListApplications(const BlockStore& store) {
  std::vector<ApplicationView> applications;
  for (const ExecutorPtr& executor : store.Executors().All()) {
    if (applications.empty() || applications.back().id != executor->application) {
      applications.push_back({.id = executor->application});
    }
    applications.back().executors.push_back({executor->executor, executor->local_dirs,
                                             executor->registered_at_ms, executor->served_bytes});
  }
  return applications;
}

void SetJson(httplib::Response& response, const auto& value) {
  response.set_content(json::Encode(value) + '\n', "application/json");
}

}  // namespace

AdminServer::AdminServer(const Server& server, BlockStore& store, const Metrics& metrics)
    : http_(std::make_unique<httplib::Server>()) {
  http_->new_task_queue = [] { return new httplib::ThreadPool(kAdminThreads); };
  // The default adds SO_REUSEPORT, with which two sidecars would share a port unawares.
  http_->set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  // A connection holds a thread, so none may linger.
  http_->set_keep_alive_max_count(1);
  http_->set_keep_alive_timeout(1);
  http_->set_read_timeout(1);
  // Refused before routing, a request's body is never read.
  http_->set_pre_routing_handler([](const httplib::Request& request, httplib::Response& response) {
    response.set_header("X-Content-Type-Options", "nosniff");
    if (request.method == "GET" || request.method == "HEAD") {
      return httplib::Server::HandlerResponse::Unhandled;
    }
    response.status = 405;
    response.set_header("Allow", "GET, HEAD");
    return httplib::Server::HandlerResponse::Handled;
  });

  http_->Get("/health", [&](const httplib::Request&, httplib::Response& response) {
    const SidecarHealth health = CheckHealth(server, store);
    response.status = health.problem.empty() ? 200 : 503;
    SetJson(response, health);
  });
  http_->Get("/metrics", [&](const httplib::Request&, httplib::Response& response) {
    response.set_content(metrics.Render(store), "text/plain; version=0.0.4; charset=utf-8");
  });
  http_->Get("/applications", [&](const httplib::Request&, httplib::Response& response) {
    SetJson(response, std::map{std::pair(std::string("applications"), ListApplications(store))});
  });
  http_->Get("/yarn", [&](const httplib::Request&, httplib::Response& response) {
    SetJson(response, DescribeYarn(store, metrics));
  });
  http_->set_error_handler([](const httplib::Request&, httplib::Response& response) {
    if (!response.body.empty()) return;
    response.set_content("GET /health, /metrics, /applications or /yarn\n", "text/plain");
  });
}

AdminServer::~AdminServer() {
  if (!thread_.joinable()) return;
  http_->stop();
  thread_.join();
}

Result<int> AdminServer::Listen(const std::string& address, int port) {
  const int bound = port == 0                            ? http_->bind_to_any_port(address)
                    : http_->bind_to_port(address, port) ? port
                                                         : -1;
  if (bound < 0) {
    return Failure("cannot listen on {}:{}: choose another --admin-port or --admin-bind", address,
                   port);
  }
  thread_ = std::thread([this] { http_->listen_after_bind(); });
  // stop() does nothing to a server that is not running yet.
  while (!http_->is_running()) std::this_thread::yield();
  return bound;
}

}  // namespace giveway::shuffle
