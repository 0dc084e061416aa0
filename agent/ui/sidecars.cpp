#include "agent/ui/sidecars.h"

#include <algorithm>
#include <cctype>

#include "agent/http/client.h"
#include "agent/status/explain.h"
#include "common/json.h"
#include "common/parallel.h"

namespace giveway::ui {
namespace {

constexpr std::chrono::seconds kSidecarTimeout{3};
constexpr std::size_t kSidecarsAskedAtOnce = 16;

Result<SidecarHealth> AskSidecar(const std::string& url, const std::stop_token& stop) {
  const auto reply = http::Client({.timeout = kSidecarTimeout, .stop = stop}).Get(url);
  if (!reply) return ErrorOf(reply);
  SidecarHealth health;
  const auto parsed = json::Parse(reply->body, [&](const json::View& root) {
    health.version = status::Excerpt(root["version"].Text());
    if (root["status"].Text() == "ok" && reply->status == 200) return;
    health.problem = status::Excerpt("it is failing: " + root["problem"].Text());
  });
  if (!parsed) return Failure("{} does not answer as giveway-shuffle's admin port does", url);
  return health;
}

}  // namespace

Result<std::string> HealthUrl(const std::string& host, int port) {
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const std::string bare = bracketed ? host.substr(1, host.size() - 2) : host;
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || c == ':';
  };
  if (bare.empty() || !std::all_of(bare.begin(), bare.end(), plain)) {
    return Failure("the manager's name for this host is not an address");
  }
  const bool ipv6 = bare.find(':') != std::string::npos;
  return fmt::format("http://{}:{}/health", ipv6 ? "[" + bare + "]" : bare, port);
}

Sidecars::Sidecars(int port, policy::Millis period)
    : port_(port), period_(period), thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void Sidecars::Follow(std::set<std::string> hosts) {
  const std::lock_guard lock(mutex_);
  if (hosts == hosts_) return;
  hosts_ = std::move(hosts);
  std::erase_if(health_, [&](const auto& item) { return !hosts_.contains(item.first); });
  hosts_changed_.notify_one();
}

std::map<std::string, SidecarHealth> Sidecars::Health() const {
  const std::lock_guard lock(mutex_);
  return health_;
}

void Sidecars::Run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const std::vector<std::string> hosts(hosts_.begin(), hosts_.end());
    lock.unlock();
    AskAll(hosts, stop);
    lock.lock();
    hosts_changed_.wait_for(lock, stop, period_, [&] { return health_.size() < hosts_.size(); });
  }
}

void Sidecars::AskAll(const std::vector<std::string>& hosts, const std::stop_token& stop) {
  ForEachInParallel(hosts, kSidecarsAskedAtOnce, [&](const std::string& host) {
    const auto health = HealthUrl(host, port_).and_then([&](const std::string& url) {
      return AskSidecar(url, stop);
    });
    const std::lock_guard lock(mutex_);
    if (hosts_.contains(host)) {
      health_[host] =
          health ? *health : SidecarHealth{.problem = status::Excerpt(health.error().message, 400)};
    }
    return !stop.stop_requested();
  });
}

}  // namespace giveway::ui
