#include "agent/driver/plugin.h"

#include <fcntl.h>
#include <sys/file.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "agent/http/client.h"
#include "common/file.h"
#include "common/json_fields.h"

namespace giveway::driver {
namespace {

using namespace std::chrono_literals;

struct ControlFile {
  std::uint16_t port = 0;
  std::string token;

  static void Fields(auto& self, auto&& field) {
    field("port", self.port);
    field("token", self.token);
  }
};

struct EventCount {
  std::int64_t count = 0;

  static void Fields(auto& self, auto&& field) { field("count", self.count); }
};

Result<std::string> Accepted(Result<http::Reply> reply) {
  if (!reply) return ErrorOf(reply);
  if (reply->status != 200) return Failure("the plugin refuses: {:.300}", reply->body);
  return std::move(reply->body);
}

class Plugin final : public Driver {
 public:
  Plugin(const ControlFile& control, UniqueFd lock)
      : url_(fmt::format("http://127.0.0.1:{}/v1", control.port)),
        token_(control.token),
        lock_(std::move(lock)),
        client_({.timeout = 5s, .bearer_token = token_}) {}

  Result<Report> Read() override {
    auto report = Accepted(client_.Get(url_ + "/report")).and_then(json::Decode<Report>);
    if (report && report->version != Report().version) {
      return Failure("the plugin is of another release than this agent: restart the application");
    }
    return report;
  }

  Result<> Send(const Orders& orders) override {
    return Accepted(client_.PostJson(url_ + "/orders", json::Encode(orders))).map([](auto&&) {});
  }

  Result<> Show(const Display& display) override {
    return Accepted(client_.PostJson(url_ + "/display", json::Encode(display))).map([](auto&&) {});
  }

  void Follow(const std::function<void()>& on_event) override {
    events_ = std::jthread(
        [this, on_event](const std::stop_token& stop) { FollowEvents(stop, on_event); });
  }

 private:
  void FollowEvents(const std::stop_token& stop, const std::function<void()>& on_event) const {
    http::Client client({.timeout = 30s, .bearer_token = token_, .stop = stop});
    std::mutex mutex;
    std::condition_variable_any never;
    EventCount seen;
    while (!stop.stop_requested()) {
      const auto now = Accepted(client.PostJson(url_ + "/events", json::Encode(seen)))
                           .and_then(json::Decode<EventCount>);
      if (now && now->count != seen.count) on_event();
      if (now) seen = *now;
      // Bounds the rate for an application with hundreds of stages a second.
      std::unique_lock lock(mutex);
      never.wait_for(lock, stop, now ? 10ms : 1000ms, [] { return false; });
    }
  }

  std::string url_;
  std::string token_;
  UniqueFd lock_;
  http::Client client_;
  std::jthread events_;
};

}  // namespace

Result<std::unique_ptr<Driver>> ClaimPlugin(const std::string& control_file) {
  UniqueFd file(open(control_file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) {
    return Failure("cannot open {}: {}; run the agent on the driver's host, as the driver's user",
                   control_file, ErrnoText());
  }
  const auto control = ReadAll(file.Get(), control_file, 4096).and_then(json::Decode<ControlFile>);
  if (!control || control->port == 0 || control->token.empty()) {
    return Failure("{} is not a control file of Giveway's plugin", control_file);
  }
  if (flock(file.Get(), LOCK_EX | LOCK_NB) != 0) {
    return Misuse(
        "this application has an agent already; with spark.giveway.startAgent=false its driver "
        "starts none");
  }
  return std::make_unique<Plugin>(*control, std::move(file));
}

}  // namespace giveway::driver
