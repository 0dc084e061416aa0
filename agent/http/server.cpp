#include "agent/http/server.h"

#include <httplib.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <thread>

#include "common/file.h"
#include "common/text.h"

namespace giveway::http {
namespace {

// Nothing is loaded from elsewhere, no script is inline, and none can turn text into markup.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

bool IsIpAddress(int family, const std::string& text) {
  in6_addr parsed{};
  return inet_pton(family, text.c_str(), &parsed) == 1;
}

std::string MachineName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

bool BoundToLoopback(int socket) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  std::array<char, NI_MAXHOST> text{};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  getsockname(socket, generic, &size);
  getnameinfo(generic, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  const std::string_view host = text.data();
  return host == "::1" || host.starts_with("127.") || host.starts_with("::ffff:127.");
}

// The library has no switch for either: Brotli at its slowest level would cost more than all else,
// and a list of ranges multiplies the reply.
void KeepTheReplyCheap(httplib::Request& request) {
  const bool gzip = request.get_header_value("Accept-Encoding").find("gzip") != std::string::npos;
  request.headers.erase("Accept-Encoding");
  if (gzip) request.set_header("Accept-Encoding", "gzip");
  request.ranges.clear();
}

}  // namespace

WebReply HealthReply(const std::string& problem) {
  if (problem.empty()) return {.body = "ok\n"};
  return {.status = 503, .body = problem + "\n"};
}

bool IsOwnHost(std::string_view header, const std::vector<std::string>& allowed) {
  if (header.starts_with('[')) {
    return IsIpAddress(AF_INET6, std::string(header.substr(1, header.find(']') - 1)));
  }
  const std::string name = Lower(header.substr(0, header.find(':')));
  const auto is = [&](const std::string& other) { return Lower(other) == name; };
  // Browsers always send a name; some health checks send none.
  return header.empty() || IsIpAddress(AF_INET, name) || is("localhost") || is(MachineName()) ||
         std::any_of(allowed.begin(), allowed.end(), is);
}

struct WebServer::State {
  Options options;
  Handler handler;
  int socket = -1;
  bool on_loopback = true;
  httplib::Server server;
  std::jthread thread;

  [[nodiscard]] WebReply Answer(const httplib::Request& request) const {
    if (request.method != "GET" && request.method != "HEAD") {
      return {.status = 405, .body = "this server is read-only\n"};
    }
    if ((on_loopback || !options.allowed_hosts.empty()) &&
        !IsOwnHost(request.get_header_value("Host"), options.allowed_hosts)) {
      return {.status = 403,
              .body =
                  "this server does not go by that name: use its IP address, or start "
                  "`giveway ui` with --allow-host\n"};
    }
    return handler({request.path, {request.params.begin(), request.params.end()}});
  }

  void Configure() {
    server.new_task_queue = [this] { return new httplib::ThreadPool(options.threads); };
    // A connection holds a thread, so none may linger.
    server.set_keep_alive_max_count(1);
    server.set_keep_alive_timeout(1);
    server.set_read_timeout(1);
    // The library's default adds SO_REUSEPORT, with which two servers would share a port silently.
    server.set_socket_options([this](int fresh) {
      const int on = 1;
      setsockopt(fresh, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
      socket = fresh;
    });
    server.set_default_headers({{"Allow", "GET, HEAD"},
                                {"Cache-Control", "no-store"},
                                {"Content-Security-Policy", kContentPolicy},
                                {"Cross-Origin-Resource-Policy", "same-origin"},
                                {"X-Content-Type-Options", "nosniff"}});
    // Answering before routing means that no request's body is ever read.
    server.set_pre_routing_handler(
        [this](const httplib::Request& request, httplib::Response& response) {
          KeepTheReplyCheap(const_cast<httplib::Request&>(request));
          const WebReply reply = Answer(request);
          response.status = reply.status;
          response.set_content(reply.body, reply.type);
          return httplib::Server::HandlerResponse::Handled;
        });
  }
};

WebServer::WebServer() : state_(std::make_unique<State>()) {}

Result<std::unique_ptr<WebServer>> WebServer::Listen(Options options, Handler handler) {
  std::unique_ptr<WebServer> web(new WebServer());
  State& state = *web->state_;
  state.options = std::move(options);
  state.handler = std::move(handler);
  state.Configure();
  const std::string& address = state.options.address;
  const int port = state.options.port;
  if (port == 0) state.options.port = state.server.bind_to_any_port(address);
  if (port == 0 ? state.options.port < 0 : !state.server.bind_to_port(address, port)) {
    return Failure("cannot listen on {}:{} ({})", address, port,
                   state.socket < 0 ? "no such address" : ErrnoText());
  }
  // The library's backlog of five is less than one browser's first requests.
  listen(state.socket, SOMAXCONN);
  state.on_loopback = BoundToLoopback(state.socket);
  state.thread = std::jthread([&state] { state.server.listen_after_bind(); });
  // Before it runs, stop() would be ignored.
  while (!state.server.is_running()) std::this_thread::yield();
  return web;
}

WebServer::~WebServer() {
  state_->server.stop();
  state_->thread = {};
}

std::string WebServer::Url() const {
  const std::string& address = state_->options.address;
  return fmt::format("http://{}:{}", IsIpAddress(AF_INET6, address) ? "[" + address + "]" : address,
                     state_->options.port);
}

bool WebServer::OnLoopback() const { return state_->on_loopback; }

}  // namespace giveway::http
