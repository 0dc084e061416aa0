#include "agent/ui/routes.h"

#include <algorithm>

#include "agent/ui/assets.h"
#include "common/clock.h"
#include "common/text.h"

namespace giveway::ui {
namespace {

constexpr std::int64_t kUsualLedgerRows = 20;

template <typename Enum>
std::optional<Enum> EnumNamed(std::string_view name) {
  const auto names = EnumNames(Enum{});
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

// The parameters come from bookmarks too, so one that is not understood gets its default.
std::string StateFor(std::map<std::string, std::string> asked, const Monitor& monitor) {
  const status::ChartQuery query{
      .range = EnumNamed<status::Range>(asked["range"]).value_or(status::Range::kMinutes),
      .by = EnumNamed<status::Grouping>(asked["by"]),
      .resource = asked["resource"]};
  const auto rows = std::max<std::int64_t>(ParseInt(asked["rows"]).value_or(kUsualLedgerRows), 0);
  return monitor.State(query, rows, MonotonicNow());
}

std::string MediaType(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}  // namespace

http::WebReply Route(const http::WebRequest& request, const Monitor& monitor) {
  const std::string& path = request.path;
  if (path == "/state") {
    return {.type = "application/json", .body = StateFor(request.query, monitor)};
  }
  if (path == "/metrics") return monitor.Metrics(MonotonicNow()).Reply();
  if (path == "/health") return http::HealthReply(monitor.Problem(MonotonicNow()));
  const std::string name = path.size() <= 1 ? "index.html" : path.substr(1);
  if (const auto asset = FindAsset(name)) {
    return {.type = MediaType(name), .body = std::string(*asset)};
  }
  return {.status = 404, .body = "GET /, /metrics or /health\n"};
}

}  // namespace giveway::ui
