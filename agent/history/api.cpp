#include "agent/history/api.h"

#include <fmt/format.h>

#include "agent/config/units.h"
#include "agent/history/moments.h"
#include "agent/history/queries.h"
#include "agent/history/waits.h"
#include "common/json_fields.h"
#include "common/text.h"

namespace giveway::history {
namespace {

constexpr std::int64_t kUsualLedgerRows = 20;
constexpr std::int64_t kUsualRows = 100;
constexpr std::int64_t kMostRows = 10'000;
constexpr std::int64_t kUsualUsageRows = 1000;
constexpr std::int64_t kMostUsageRows = 100'000;
constexpr std::int64_t kMostMatches = 20;
constexpr std::size_t kLongestParameter = 2000;

// Keeps the first mistake, and gives a default meanwhile.
class Parameters {
 public:
  Parameters(const std::map<std::string, std::string>& query, Time now)
      : query_(query), now_(now) {}

  [[nodiscard]] std::optional<std::string> Text(const std::string& name) const {
    const auto found = query_.find(name);
    if (found == query_.end() || found->second.empty()) return std::nullopt;
    return status::Excerpt(found->second, kLongestParameter);
  }

  std::optional<std::size_t> Choice(const std::string& name,
                                    std::span<const std::string_view> choices) {
    const auto text = Text(name);
    if (!text) return std::nullopt;
    const auto found = std::ranges::find(choices, *text);
    if (found != choices.end()) return found - choices.begin();
    Refuse(fmt::format("{} must be one of: {}", name, fmt::join(choices, ", ")));
    return std::nullopt;
  }

  std::optional<Grouping> By() {
    const auto chosen = Choice("by", EnumNames(Grouping{}));
    return chosen ? std::optional(static_cast<Grouping>(*chosen)) : std::nullopt;
  }

  std::int64_t Rows(std::int64_t usual, std::int64_t most) {
    const auto text = Text("rows");
    const std::int64_t rows = text ? ParseInt(*text).value_or(-1) : usual;
    if (rows < 0 || rows > most) Refuse(fmt::format("rows must be a number from 0 to {}", most));
    return std::clamp<std::int64_t>(rows, 0, most);
  }

  // Without `since`, it is the `usual` time before its end, or else all time.
  Span Period(std::optional<Millis> usual = {}) {
    const Time until = MomentOr("until", kNotYet);
    const Time since = MomentOr("since", usual ? std::min(until, now_) - usual->count() : 0);
    if (since > until) Refuse("since must not be later than until");
    return {since, until};
  }

  void Refuse(std::string why) {
    if (mistake.empty()) mistake = std::move(why);
  }

  std::string mistake;

 private:
  Time MomentOr(const std::string& name, Time otherwise) {
    const auto text = Text(name);
    const auto moment = text ? ParseMoment(name, *text, now_) : otherwise;
    if (!moment) Refuse(moment.error().message);
    return moment.value_or(otherwise);
  }

  const std::map<std::string, std::string>& query_;
  Time now_;
};

http::WebReply JsonReply(const auto& answer) {
  return {.type = "application/json", .body = json::Encode(answer)};
}

// What is left to do once the parameters are known to be right.
using Query = std::function<http::WebReply(const Timeline&)>;

// Calls `answer` with the user, or with the one application that is meant. That may be given by its
// name if there is a period `by_name` in which to look for it.
Query AboutSubject(Parameters& asked, std::optional<Span> by_name,
                   const std::function<http::WebReply(const Timeline&, const Subject&)>& answer) {
  const auto application = asked.Text("application");
  const auto user = asked.Text("user");
  if (application.has_value() == user.has_value()) asked.Refuse("give either application or user");
  return [=](const Timeline& timeline) {
    if (user) return answer(timeline, {.user = user});
    if (auto with_id = FindById(timeline, *application)) return answer(timeline, {with_id});
    std::vector<Application> found;
    if (by_name) found = FindByName(timeline, *application, *by_name, kMostMatches + 1);
    if (found.size() == 1) return answer(timeline, {found[0]});
    if (found.empty()) {
      const auto since = timeline.about.since_ms;
      return Refusal(404, fmt::format("no application with the id{} '{}' has been seen{}",
                                      by_name ? " or name" : "", *application,
                                      since ? " since " + FormatUtc(*since) : ""));
    }
    const bool more = std::ssize(found) > kMostMatches;
    if (more) found.pop_back();
    return JsonReply(Why{.history = timeline.about, .matches = found, .more_matches = more});
  };
}

Query AskWhy(Parameters& asked) {
  const Span span = asked.Period();
  const std::int64_t rows = asked.Rows(kUsualRows, kMostRows);
  return AboutSubject(asked, span, [=](const Timeline& timeline, const Subject& subject) {
    return JsonReply(ExplainWaits(timeline, subject, span, rows));
  });
}

Query AskHoldings(Parameters& asked, const status::Status* present) {
  const bool of_user = asked.Text("user").has_value();
  const ChartQuery usual{
      .span = of_user ? asked.Period(std::chrono::days(1)) : asked.Period(),
      .by = asked.By().value_or(of_user ? Grouping::kUser : Grouping::kApplication),
      .resource = asked.Text("resource").value_or("")};
  return AboutSubject(asked, std::nullopt, [=](const Timeline& timeline, const Subject& subject) {
    ChartQuery query = usual;
    query.subject = subject;
    if (const auto& application = subject.application; application && query.span.from == 0) {
      query.span.from = application->first_seen_ms;
      if (application->ended)
        query.span.until = std::min(query.span.until, application->last_seen_ms);
    }
    return JsonReply(Holdings{timeline.about, Draw(timeline, query, present)});
  });
}

Query AskApplications(Parameters& asked) {
  const auto state = asked.Choice("state", std::to_array<std::string_view>({"running", "ended"}));
  const Search search{.text = asked.Text("search").value_or(""),
                      .user = asked.Text("user"),
                      .ended = state ? std::optional(state == 1) : std::nullopt,
                      .span = asked.Period(),
                      .rows = asked.Rows(kUsualRows, kMostRows)};
  return [=](const Timeline& timeline) { return JsonReply(ListApplications(timeline, search)); };
}

Query AskUsage(Parameters& asked) {
  const bool csv = asked.Choice("format", std::to_array<std::string_view>({"json", "csv"})) == 1;
  const UsageQuery query{
      .span = asked.Period(std::chrono::days(7)),
      .by = asked.By().value_or(Grouping::kUser),
      .user = asked.Text("user"),
      .consumer = asked.Text("consumer"),
      .rows = asked.Rows(csv ? kMostUsageRows : kUsualUsageRows, kMostUsageRows)};
  return [=](const Timeline& timeline) {
    const Usage usage = SumUse(timeline, query);
    if (!csv) return JsonReply(usage);
    return http::WebReply{.type = "text/csv; charset=utf-8", .body = FormatCsv(usage)};
  };
}

Result<> ReadTimeline(const Source& source, const std::function<void(const Timeline&)>& read) {
  return source.store.Read([&](Database& database) {
    Timeline timeline(database, source.now);
    timeline.about.lasting = source.store.Lasting();
    timeline.about.problem = source.problem;
    if (!source.problem.empty()) timeline.about.live = false;
    read(timeline);
  });
}

}  // namespace

http::WebReply Refusal(int status, const std::string& why) {
  http::WebReply reply = JsonReply(std::map<std::string, std::string>{{"error", why}});
  reply.status = status;
  return reply;
}

http::WebReply Answer(const Source& source, const http::WebRequest& request) {
  Parameters asked(request.query, source.now);
  Query query;
  if (request.path == "/api/why") query = AskWhy(asked);
  if (request.path == "/api/holdings") query = AskHoldings(asked, source.present);
  if (request.path == "/api/applications") query = AskApplications(asked);
  if (request.path == "/api/usage") query = AskUsage(asked);
  if (!query)
    return Refusal(404, "ask for /api/why, /api/holdings, /api/applications or /api/usage");
  if (!asked.mistake.empty()) return Refusal(400, asked.mistake);
  http::WebReply reply;
  const auto read =
      ReadTimeline(source, [&](const Timeline& timeline) { reply = query(timeline); });
  return read ? reply
              : Refusal(503, source.problem.empty() ? read.error().message : source.problem);
}

// The parameters come from bookmarks too, so one that is not understood gets its default.
Overview Survey(const Source& source, const std::map<std::string, std::string>& query) {
  constexpr auto kRanges = std::to_array<std::string_view>({"5m", "1h", "24h"});
  Parameters asked(query, source.now);
  const std::string_view range = kRanges[asked.Choice("range", kRanges).value_or(0)];
  const ChartQuery chart{.span = {source.now - config::ParseDuration(range)->count(), kNotYet},
                         .by = asked.By(),
                         .resource = asked.Text("resource").value_or("")};
  const std::int64_t rows = ParseInt(asked.Text("rows").value_or("")).value_or(kUsualLedgerRows);
  Overview overview;
  const auto read = ReadTimeline(source, [&](const Timeline& timeline) {
    overview = {timeline.about, Draw(timeline, chart, source.present),
                Ledger(timeline, std::max<std::int64_t>(rows, 0))};
  });
  if (!read) {
    overview.history = {.lasting = source.store.Lasting(),
                        .problem = source.problem.empty() ? read.error().message : source.problem};
    overview.chart.start_ms = source.now;
  }
  // The page's figures of present use go by these.
  if (overview.chart.resources.empty() && source.present != nullptr) {
    for (const char* resource : {"memory", "cores"}) {
      if (!status::AmountsOf(source.present->capacity).contains(resource)) continue;
      overview.chart.resources.insert(overview.chart.resources.begin(), resource);
      overview.chart.resource = resource;
    }
  }
  overview.chart.range = range;
  return overview;
}

}  // namespace giveway::history
