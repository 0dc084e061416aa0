// A small HTTP server that only answers GET: an agent's admin port, and the status page.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/result.h"

namespace giveway::http {

struct WebRequest {
  std::string path;
  std::map<std::string, std::string> query;
};

struct WebReply {
  int status = 200;
  std::string type = "text/plain; charset=utf-8";
  std::string body;
};

// 200 and "ok" if `problem` is empty, or else 503 and the problem.
[[nodiscard]] WebReply HealthReply(const std::string& problem);

// Whether a request's Host header is an IP address, a name of this machine, or among `allowed`. A
// foreign site that points its own name at our address (DNS rebinding) can send none of those.
[[nodiscard]] bool IsOwnHost(std::string_view header, const std::vector<std::string>& allowed);

class WebServer {
 public:
  struct Options {
    std::string address = "127.0.0.1";
    int port = 0;  // 0: any that is free
    std::size_t threads = 2;
    // On loopback, or if there are any of these, a request must pass IsOwnHost.
    std::vector<std::string> allowed_hosts;
  };
  using Handler = std::function<WebReply(const WebRequest&)>;  // called from several threads

  [[nodiscard]] static Result<std::unique_ptr<WebServer>> Listen(Options options, Handler handler);
  ~WebServer();

  [[nodiscard]] std::string Url() const;
  [[nodiscard]] bool OnLoopback() const;

 private:
  WebServer();

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace giveway::http
