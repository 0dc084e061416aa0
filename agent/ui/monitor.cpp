#include "agent/ui/monitor.h"

#include <algorithm>
#include <utility>

#include "common/json_fields.h"
#include "common/text.h"

namespace giveway::ui {
namespace {

using policy::Millis;

// A reading may take this much longer than the last before what is known counts as old.
constexpr Millis kReadingPatience{10'000};
constexpr Millis kLongestPause{10'000};
constexpr int kReadingsPerSidecarRound = 5;

Millis SinceTheEpoch() {
  return std::chrono::duration_cast<Millis>(std::chrono::system_clock::now().time_since_epoch());
}

}  // namespace

Monitor::Monitor(Millis interval, int sidecar_port, Millis now)
    : interval_(interval), seen_at_(now) {
  if (sidecar_port != 0) sidecars_.emplace(sidecar_port, kReadingsPerSidecarRound * interval);
}

Millis Monitor::PauseAfter(Millis took) const {
  return std::max(interval_ - took, std::min(3 * took, kLongestPause));
}

void Monitor::Note(const status::Reading& reading, Millis took, Millis now) {
  status::Status cluster = Summarize(reading);
  if (sidecars_) {
    std::set<std::string> hosts;
    for (const status::HostRow& row : cluster.hosts) hosts.insert(status::Excerpt(row.host, 255));
    sidecars_->Follow(std::move(hosts));
  }
  const std::lock_guard lock(mutex_);
  if (Overdue(now)) history_.Interrupt();
  TimeWaits(cluster, now);
  history_.Add(cluster, now);
  ledger_.Note(cluster.reclaims);
  tally_.Note(reading.input.reclaims, now);
  cluster_ = std::move(cluster);
  seen_at_ = now;
  took_ = took;
  failure_.clear();
}

void Monitor::NoteFailure(const Error& error) {
  const std::lock_guard lock(mutex_);
  failure_ = status::Excerpt(error.message, 1000);
  history_.Interrupt();
}

void Monitor::TimeWaits(status::Status& cluster, Millis now) {
  auto before = std::exchange(short_since_, {});
  for (status::ApplicationRow& row : cluster.applications) {
    if (!row.Short()) continue;
    const std::string& id = row.application.id;
    row.short_for = now - (short_since_[id] = before.try_emplace(id, now).first->second);
  }
}

bool Monitor::Overdue(Millis now) const {
  return now - seen_at_ > PauseAfter(took_) + took_ + kReadingPatience;
}

std::string Monitor::ProblemLocked(Millis now) const {
  if (!failure_.empty()) return failure_;
  if (Overdue(now)) return "the manager or the board is slow to answer";
  return cluster_ ? "" : "the cluster has not been read yet";
}

std::string Monitor::Problem(Millis now) const {
  const std::lock_guard lock(mutex_);
  return ProblemLocked(now);
}

std::string Monitor::State(const status::ChartQuery& query, std::size_t ledger_rows,
                           Millis now) const {
  json::Writer out;
  const auto member = [&](std::string_view key, const auto& value) {
    json::Write(out.Key(key), value);
  };
  const std::lock_guard lock(mutex_);
  const Millis to_wall_clock = SinceTheEpoch() - now;
  status::Chart chart = history_.Draw(query, now);
  chart.start += to_wall_clock;
  out.BeginObject();
  member("release", std::string(GIVEWAY_VERSION));
  member("interval_ms", interval_);
  member("problem", ProblemLocked(now));
  member("seen_at_ms", seen_at_ + to_wall_clock);
  member("cluster", cluster_);
  member("chart", chart);
  member("ledger", ledger_.Latest(ledger_rows));
  member("sidecars", sidecars_ ? std::optional(sidecars_->Health()) : std::nullopt);
  return out.EndObject().Finish();
}

status::Exposition Monitor::Metrics(Millis now) const {
  status::Exposition out("giveway_");
  const std::lock_guard lock(mutex_);
  const bool visible = ProblemLocked(now).empty();
  out.Add("build_info", "The release", 1, {{"version", GIVEWAY_VERSION}});
  out.Add("cluster_visible", "1 if the manager and the board answer", visible ? 1 : 0);
  out.Add("look_seconds", "Time taken by the last reading that succeeded",
          std::chrono::duration<double>(took_).count());
  tally_.Export(out);
  // What is no longer known is left out, rather than repeated as if it were.
  if (visible) ExportCluster(*cluster_, out);
  if (sidecars_) {
    for (const auto& [host, health] : sidecars_->Health()) {
      out.Add("sidecar_up", "1 if the host's sidecar says that it is healthy",
              health.problem.empty() ? 1 : 0, {{"host", host}});
    }
  }
  return out;
}

}  // namespace giveway::ui
