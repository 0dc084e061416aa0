#include "agent/ui/routes.h"

#include "agent/ui/assets.h"
#include "common/clock.h"

namespace giveway::ui {
namespace {

std::string MediaType(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

http::WebReply Route(const http::WebRequest& request, const Monitor& monitor) {
  const std::string& path = request.path;
  if (path == "/state") {
    return {.type = "application/json", .body = monitor.State(request.query, MonotonicNow())};
  }
  if (path.starts_with("/api/")) return monitor.Ask(request, MonotonicNow());
  if (path == "/metrics") return monitor.Metrics(MonotonicNow()).Reply();
  if (path == "/health") return http::HealthReply(monitor.Problem(MonotonicNow()));
  std::string name = path.size() <= 1 ? "index" : path.substr(1);
  if (name.find('.') == std::string::npos) name += ".html";
  if (const auto asset = FindAsset(name)) {
    return {.type = MediaType(name), .body = std::string(*asset)};
  }
  return {.status = 404, .body = "GET /, /metrics or /health\n"};
}

}  // namespace giveway::ui
