#include "agent/cli/history.h"

#include <unistd.h>

#include "agent/cli/history_report.h"
#include "agent/history/api.h"
#include "agent/history/moments.h"
#include "agent/history/recorder.h"
#include "agent/http/client.h"
#include "agent/status/reader.h"
#include "agent/ui/command.h"
#include "common/clock.h"
#include "common/json_fields.h"

namespace giveway::cli {
namespace {

constexpr const char* kUnitsStateDir = "/var/lib/giveway-ui";
constexpr std::chrono::seconds kPageTimeout{60};

using Answered = Result<http::WebReply>;

history::Time WallNow() { return SystemClock().SinceEpoch().count(); }

Result<> Show(const std::string& text) { return WriteAll(STDOUT_FILENO, "the output", text); }

// Dates are read here, since the server may be in another zone. Durations are left to its clock.
Result<http::WebRequest> RequestFor(http::WebRequest request, const HistoryOptions& options) {
  request.query["rows"] = options.rows;
  for (const auto& [name, text] : {std::pair("since", options.since), {"until", options.until}}) {
    if (text.empty()) continue;
    const auto moment = history::ParseMoment(fmt::format("--{}", name), text, WallNow());
    if (!moment) return ErrorOf(moment);
    request.query[name] = text.find('-') == std::string::npos ? text : std::to_string(*moment);
  }
  return request;
}

Answered AskFolder(const std::string& folder, const http::WebRequest& request) {
  const history::Store store(folder);
  return history::Answer({store, WallNow()}, request);
}

Answered AskPage(const std::string& address, const http::WebRequest& request) {
  auto url = http::BaseUrl(address);
  if (!url) return ErrorOf(url);
  std::string target = *url + request.path + "?";
  for (const auto& [name, value] : request.query) {
    if (!value.empty()) target += fmt::format("{}={}&", name, http::Escape(value));
  }
  http::Client client({.timeout = kPageTimeout});
  auto reply = client.Get(target);
  if (!reply) return ErrorOf(reply);
  const bool ours = reply->body.starts_with(R"({"error":)") ||
                    (reply->status == 200 && (reply->body.starts_with(R"({"history":)") ||
                                              reply->body.find(",held_core_hours,") < 100));
  if (ours) return http::WebReply{static_cast<int>(reply->status), {}, std::move(reply->body)};
  return Failure("{} answers with {}, and not with a history: is it `giveway ui`, of this release?",
                 *url, client.Explain(*reply));
}

// A history of one reading.
Answered AskCluster(const HistoryOptions& options, const http::WebRequest& request) {
  const auto reading =
      status::Reader::Open(options.config, options.masters).and_then([](const auto& reader) {
        return reader->Present();
      });
  if (!reading) return ErrorOf(reading);
  history::Store store;
  history::Recorder recorder(store, {});
  const history::Time now = WallNow();
  const auto noted = recorder.Note(Summarize(*reading), {}, {.wall = now}, kPageTimeout);
  if (!noted) return ErrorOf(noted);
  http::WebReply reply = history::Answer({store, now}, request);
  if (reply.status != 404) return reply;
  return Failure(
      "no running application has the id or name '{}'; for one that has ended, name a history "
      "with --state-dir or --url",
      options.application);
}

Answered AskHistory(const HistoryOptions& options, const http::WebRequest& request) {
  if (!options.state_dir.empty()) return AskFolder(options.state_dir, request);
  if (!options.url.empty()) return AskPage(options.url, request);
  if (access(fmt::format("{}/{}", kUnitsStateDir, history::kFileName).c_str(), R_OK) == 0) {
    return AskFolder(kUnitsStateDir, request);
  }
  auto reply = AskPage(fmt::format("http://127.0.0.1:{}", ui::kDefaultPort), request);
  if (reply) return reply;
  return Failure("there is no history in {}, and {}; name one with --state-dir or --url",
                 kUnitsStateDir, reply.error().message);
}

Result<std::string> BodyOf(http::WebReply reply) {
  if (reply.status == 200) return std::move(reply.body);
  auto refusal = json::Decode<std::map<std::string, std::string>>(reply.body);
  if (!refusal) return ErrorOf(refusal);
  return tl::unexpected(Error{reply.status == 400 ? Error::Kind::kMisuse : Error::Kind::kFailed,
                              (*refusal)["error"]});
}

std::string Indented(const auto& answer) {
  return json::Encode(answer, json::Writer::Style::kIndented) + "\n";
}

}  // namespace

Result<> RunWhy(const HistoryOptions& options) {
  const auto request = RequestFor({"/api/why", {{"application", options.application}}}, options);
  if (!request) return ErrorOf(request);
  const bool direct = !options.masters.empty() || !options.config.empty();
  Answered reply = direct ? AskCluster(options, *request) : AskHistory(options, *request);
  // A history that nobody named may be absent, or may have stopped before the application began.
  if (!direct && options.state_dir.empty() && options.url.empty() &&
      (!reply || reply->status == 404)) {
    Answered present = AskCluster(options, *request);
    if (!present && !reply) {
      return Failure("{}. Asking the cluster failed too: {}", reply.error().message,
                     present.error().message);
    }
    if (present) reply = std::move(present);
  }
  const auto why = reply.and_then(BodyOf).and_then(json::Decode<history::Why>);
  if (!why) return ErrorOf(why);
  const auto text = options.json       ? Indented(*why)
                    : why->application ? FormatWhy(*why)
                                       : FormatMatches(*why);
  if (auto shown = Show(text); !shown || why->application) return shown;
  return Misuse("{}{} applications are named '{}': give the id of one",
                why->more_matches ? "more than " : "", why->matches.size(), options.application);
}

Result<> RunUsage(const HistoryOptions& options) {
  const auto request = RequestFor({"/api/usage",
                                   {{"by", options.by},
                                    {"user", options.user},
                                    {"consumer", options.consumer},
                                    {"format", options.csv ? "csv" : ""}}},
                                  options);
  if (!request) return ErrorOf(request);
  const auto body = AskHistory(options, *request).and_then(BodyOf);
  if (options.csv) return body.and_then(Show);
  return body.and_then(json::Decode<history::Usage>).and_then([&](const history::Usage& usage) {
    return Show(options.json ? Indented(usage) : FormatUsage(usage));
  });
}

}  // namespace giveway::cli
