#include "agent/runtime/admin.h"

#include <httplib.h>

#include <mutex>
#include <thread>

#include "agent/runtime/wakeups.h"

namespace giveway::runtime {

struct Admin::State {
  httplib::Server server;
  std::jthread thread;
  std::mutex mutex;
  std::string problem = "the agent is starting";
  policy::Millis updated_at = MonotonicNow();

  void AnswerHealth(httplib::Response& response) {
    const std::lock_guard lock(mutex);
    const bool stuck = MonotonicNow() - updated_at > std::chrono::seconds(30);
    const std::string verdict = stuck ? "the agent is stuck" : problem;
    response.status = verdict.empty() ? 200 : 503;
    response.set_content((verdict.empty() ? "ok" : verdict) + "\n", "text/plain");
  }
};

Admin::Admin() : state_(std::make_unique<State>()) {}

Result<std::unique_ptr<Admin>> Admin::Listen(int port) {
  std::unique_ptr<Admin> admin(new Admin());
  State& state = *admin->state_;
  state.server.new_task_queue = [] { return new httplib::ThreadPool(2); };
  state.server.set_keep_alive_max_count(1);
  // The library's default adds SO_REUSEPORT, with which two agents would share a port silently.
  state.server.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  // Answering before routing means that no request's body is ever read.
  state.server.set_pre_routing_handler(
      [&state](const httplib::Request& request, httplib::Response& response) {
        response.status = 404;
        if (request.method == "GET" && request.path == "/health") state.AnswerHealth(response);
        return httplib::Server::HandlerResponse::Handled;
      });
  if (!state.server.bind_to_port("127.0.0.1", port)) {
    return Failure("cannot listen on 127.0.0.1:{}: choose another --admin-port", port);
  }
  state.thread = std::jthread([&state] { state.server.listen_after_bind(); });
  // Before it runs, stop() would be ignored.
  while (!state.server.is_running()) std::this_thread::yield();
  return admin;
}

Admin::~Admin() {
  state_->server.stop();
  state_->thread = {};
}

void Admin::Update(std::string problem) {
  const std::lock_guard lock(state_->mutex);
  state_->problem = std::move(problem);
  state_->updated_at = MonotonicNow();
}

}  // namespace giveway::runtime
