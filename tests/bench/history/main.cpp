// Fills a history through the real recorder, and times the real server's answers from it.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <random>

#include "agent/http/client.h"
#include "agent/ui/routes.h"
#include "common/clock.h"
#include "common/text.h"

namespace giveway::bench {
namespace {

using namespace std::chrono_literals;
using history::Millis;
using std::chrono::days;

constexpr std::uintmax_t kSizeTarget = std::uintmax_t{2} << 30;
constexpr Millis kTimeTarget = 1s;

// So many of a kind run at any time. Both times are means.
struct Kind {
  int count;
  const char* name;
  Millis life;
  Millis between_changes;
};
constexpr std::array kKinds = {Kind{50, "stream-ingest", days(30), 30min},
                               Kind{350, "pyspark-shell", 8h, 30min},
                               Kind{100, "hourly-aggregation", 20min, 10min}};
constexpr std::array kCauses = {"giving_way", "has_its_share", "limit", "pinned", "warm"};

class Churn {
 public:
  Churn() {
    for (const Kind& kind : kKinds) kinds_.insert(kinds_.end(), kind.count, &kind);
    cluster.applications.resize(kinds_.size());
    for (std::size_t place = 0; place < kinds_.size(); ++place) Replace(place);
  }

  // A reclaim is under way at one reading, and done at the next.
  void Pass(Millis time, history::Time now) {
    std::erase_if(cluster.reclaims, [](const auto& row) { return !row.reclaim.UnderWay(); });
    for (status::ReclaimRow& row : cluster.reclaims) {
      row.reclaim.state = policy::ReclaimState::kDone;
      row.reclaim.parked_bytes = Below(1 << 30);
    }
    const auto happens = [&](Millis every) { return Below(every.count()) < time.count(); };
    for (std::size_t place = 0; place < kinds_.size(); ++place) {
      const bool replaced = happens(kinds_[place]->life);
      if (replaced) Replace(place);
      if (replaced || happens(kinds_[place]->between_changes)) Change(place, replaced, now);
    }
    // As on a full cluster with no owners: everybody lends or borrows, by ever changing amounts.
    const auto cores = static_cast<double>(1000 + Below(10'000));
    for (std::size_t place = 0; place < kinds_.size(); ++place) {
      const std::size_t side = place % 2 == 0 ? history::kLent : history::kBorrowed;
      history::Measures& loan = loans.applications[place];
      loan[side] = cores;
      loan[side + 1] = cores * 4.096;
    }
  }

  status::Status cluster{.capacity = {.millicores = 12'000'000, .memory_mib = 48 << 20}};
  history::Loans loans;

 private:
  std::int64_t Below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }

  void Replace(std::size_t place) {
    // One of the 200 users runs a tenth of everything.
    const std::int64_t user = Below(10) == 0 ? 0 : Below(200);
    cluster.applications[place] = {
        .application = {.id = fmt::format("application_1798219667058_{:07}", ++started_),
                        .name = fmt::format("{}-{}", kinds_[place]->name, Below(10'000)),
                        .user = fmt::format("user-{}", user),
                        .wanted = 0},
        .consumer = fmt::format("teams/team-{}", user % 20)};
  }

  // Every new application waits, and so does one in three that change.
  void Change(std::size_t place, bool fresh, history::Time now) {
    status::ApplicationRow& row = cluster.applications[place];
    const bool waits = fresh || Below(3) == 0;
    const int held = row.standing.held = fresh ? 0 : static_cast<int>(Below(12));
    row.share = row.standing.wanted = held + (waits ? 3 : 0);
    row.holds = {{"cores", 4.0 * held}, {"memory", 0x1p34 * held}};
    row.due = {{"cores", 4.0 * row.share}, {"memory", 0x1p34 * row.share}};
    row.sentences = {.holdings = fmt::format("holds {} executors of 4 cores and 16 GiB", held)};
    row.cause.clear();
    row.behind.clear();
    if (!waits) return;
    const policy::Application& other = cluster.applications[Below(std::ssize(kinds_))].application;
    row.cause = kCauses.at(Below(kCauses.size()));
    row.behind = {other.id};
    row.sentences.waiting = fmt::format(
        "{} (user {}, id {}) is giving way to it, once 3 tasks have ended, in about {} s",
        other.name, other.user, other.id, Below(100));
    if (Below(5) >= 2) return;
    cluster.reclaims.push_back(
        {.reclaim = {.number = ++reclaims_,
                     .order = {other.id, std::to_string(Below(500)), "", row.application.id},
                     .started_at_ms = now,
                     .elapsed = Millis(Below(20'000))},
         .host = fmt::format("worker-{}.cluster.example", Below(200))});
  }

  std::mt19937_64 random_{1};
  std::vector<const Kind*> kinds_;
  std::int64_t started_ = 0;
  std::int64_t reclaims_ = 0;
};

void Require(const Result<>& done) {
  if (!done) throw std::runtime_error(done.error().message);
}

// It saves only work whose results would be gone by the end: the 12 s and 1 min tiers of the early
// days, most readings before the last hour, and a commit for each of those.
void Fill(const std::string& folder) {
  struct Phase {
    Millis ends_before;
    Millis interval;
    int readings_a_commit;
    history::Retention retention;
  };
  const std::array phases = {Phase{days(7) + 2h, 150s, 500, {.fine = {1min, 0h, 0h}}},
                             Phase{days(2) + 2h, 1min, 500, {.fine = {1min, 0h, days(7)}}},
                             Phase{70min, 1min, 500, {}}, Phase{0min, 1s, 1, {}}};
  history::Store store(folder);
  Churn churn;
  // The last day removes the first.
  history::Time now = history::RoundDown((SystemClock().SinceEpoch() - days(91)).count(), 300'000);
  for (const Phase& phase : phases) {
    history::Recorder recorder(store, phase.retention);
    const Millis start = MonotonicNow();
    const history::Time until = (SystemClock().SinceEpoch() - phase.ends_before).count();
    std::int64_t readings = 0;
    const auto read = [&](history::Database&) {
      for (int n = 0; n < phase.readings_a_commit && now < until; ++n, ++readings) {
        now += phase.interval.count();
        churn.Pass(phase.interval, now);
        Require(recorder.Note(churn.cluster, churn.loans, {Millis(now), now}, 3min));
      }
    };
    while (now < until) Require(store.Write(read));
    const Millis took = MonotonicNow() - start;
    fmt::print("{} readings, {} apart: {}, or {:.2f} ms each\n", readings,
               FormatDuration(phase.interval), FormatDuration(took),
               static_cast<double>(took.count()) / static_cast<double>(readings));
    std::fflush(stdout);
  }
}

// Prints the history's size, and returns the ids of the longest and of an old short application.
std::pair<std::string, std::string> Describe(const std::string& folder) {
  std::pair<std::string, std::string> ids;
  Require(history::Store(folder).Read([&](history::Database& database) {
    for (const char* table : {"applications", "waits", "reclaims", "frames"}) {
      fmt::print("{:>9} {}\n", *database.Int(fmt::format("SELECT count(*) FROM {}", table)), table);
    }
    database.Each(
        "SELECT (SELECT id FROM applications ORDER BY min(until_ms, (SELECT until_ms FROM "
        "progress))"
        " - from_ms DESC LIMIT 1), (SELECT id FROM applications LIMIT 1 OFFSET 100000)",
        {}, [&](history::Row& row) { ids = {row.Text(), row.Text()}; });
  }));
  return ids;
}

bool TimeRoutes(const std::string& folder, const std::vector<std::string>& routes) {
  const ui::Monitor monitor(1s, 0, MonotonicNow(), folder);
  const auto server = http::WebServer::Listen(
      {}, [&](const http::WebRequest& request) { return Route(request, monitor); });
  const UniqueFd file(open(fmt::format("{}/{}", folder, history::kFileName).c_str(), O_RDONLY));
  fsync(file.Get());
  bool met = true;
  fmt::print("\n{:>8} {:>8} {:>10}  route\n", "cold ms", "warm ms", "reply");
  for (const std::string& route : routes) {
    posix_fadvise(file.Get(), 0, 0, POSIX_FADV_DONTNEED);
    std::vector<Millis> times;
    std::int64_t bytes = 0;
    for (int run = 0; run < 4; ++run) {
      const Millis start = MonotonicNow();
      Require(http::Client({.timeout = 1min})
                  .Fetch(server.value()->Url() + route)
                  .map([&](const std::string& body) { bytes = std::ssize(body); }));
      times.push_back(MonotonicNow() - start);
    }
    std::sort(times.begin() + 1, times.end());
    fmt::print("{:>8} {:>8} {:>10}  {}\n", times[0].count(), times[2].count(), FormatBytes(bytes),
               route);
    // An export is no page.
    met &= times[2] < kTimeTarget || route.ends_with("csv");
  }
  return met;
}

bool Measure(const std::string& folder) {
  if (std::filesystem::is_empty(folder)) Fill(folder);
  const auto [longest, old] = Describe(folder);
  std::uintmax_t size = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder)) size += file.file_size();
  fmt::print("{:>9} in all\n", FormatBytes(static_cast<std::int64_t>(size)));
  return TimeRoutes(folder, {"/state?range=5m",
                             "/state?range=1h",
                             "/state?range=24h",
                             "/api/why?application=" + longest,
                             "/api/why?application=" + old,
                             "/api/why?application=pyspark-shell-7",
                             "/api/why?user=user-0",
                             "/api/holdings?application=" + longest,
                             "/api/holdings?application=" + old,
                             "/api/holdings?user=user-0&since=7d",
                             "/api/holdings?user=user-0&since=45d",
                             "/api/holdings?user=user-0&since=90d",
                             "/api/holdings?user=user-0&since=90d&by=application",
                             "/api/applications?user=user-0",
                             "/api/applications?search=nothing-has-this",
                             "/api/applications?search=shell-7777",
                             "/api/usage?since=7d",
                             "/api/usage?since=90d",
                             "/api/usage?since=90d&by=consumer",
                             "/api/usage?since=90d&by=application",
                             "/api/usage?since=90d&by=application&format=csv"}) &&
         size < kSizeTarget;
}

}  // namespace
}  // namespace giveway::bench

int main(int argc, char** argv) try {
  if (argc != 2)
    throw std::runtime_error("usage: history_bench FOLDER, which it fills if it is empty");
  const bool met = giveway::bench::Measure(argv[1]);
  fmt::print("\n{}\n", met ? "Every target is met." : "A target is MISSED.");
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
