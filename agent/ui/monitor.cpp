#include "agent/ui/monitor.h"

#include <algorithm>
#include <utility>

#include "common/json_fields.h"
#include "common/log.h"
#include "common/text.h"

namespace giveway::ui {
namespace {

using policy::Millis;

// A reading may take this much longer than the last before what is known counts as old.
constexpr Millis kReadingPatience{10'000};
constexpr Millis kLongestPause{10'000};
constexpr int kReadingsPerSidecarRound = 5;
// At one time, so that the overview and the metrics always find a thread.
constexpr int kMostQuestions = 8;

Millis SinceTheEpoch() {
  return std::chrono::duration_cast<Millis>(std::chrono::system_clock::now().time_since_epoch());
}

}  // namespace

Monitor::Monitor(Millis interval, int sidecar_port, Millis now, const std::string& state_dir,
                 const history::Retention& retention)
    : interval_(interval), store_(state_dir), recorder_(store_, retention), seen_at_(now) {
  if (sidecar_port != 0) sidecars_.emplace(sidecar_port, kReadingsPerSidecarRound * interval);
}

Result<> Monitor::OpenHistory() {
  auto opened = recorder_.Open();
  if (!opened && opened.error().kind == Error::Kind::kMisuse) return opened;
  NoteRecording(opened);
  return {};
}

void Monitor::NoteRecording(const Result<>& written) {
  const std::string problem = written ? "" : status::Excerpt(written.error().message, 1000);
  const std::lock_guard lock(mutex_);
  if (written && !not_recording_.empty()) log::Info("the history is being recorded again");
  if (!written && not_recording_.empty()) log::Warning("{}; all else goes on", problem);
  not_recording_ = problem;
}

Millis Monitor::PauseAfter(Millis took) const {
  return std::max(interval_ - took, std::min(3 * took, kLongestPause));
}

void Monitor::Note(const status::Reading& reading, Millis took, Millis now) {
  const history::Moment moment{now, SinceTheEpoch().count()};
  status::Status cluster = Summarize(reading);
  NoteRecording(recorder_.Note(cluster, history::FindLoans(reading.input, cluster), moment,
                               PauseAfter(took) + took + kReadingPatience));
  if (sidecars_) {
    std::set<std::string> hosts;
    for (const status::HostRow& row : cluster.hosts) hosts.insert(status::Excerpt(row.host, 255));
    sidecars_->Follow(std::move(hosts));
  }
  const std::lock_guard lock(mutex_);
  TimeWaits(cluster, now);
  tally_.Note(reading.input.reclaims, now);
  cluster_ = std::make_shared<status::Status>(std::move(cluster));
  seen_at_ = now;
  took_ = took;
  failure_.clear();
}

void Monitor::NoteFailure(const Error& error) {
  recorder_.NoteFailure(SinceTheEpoch().count());
  const std::lock_guard lock(mutex_);
  failure_ = status::Excerpt(error.message, 1000);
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
  const std::string problem = ProblemLocked(now);
  return problem.empty() ? status::Excerpt(cluster_->config_error, 2000) : problem;
}

history::Source Monitor::SourceLocked(Millis now) const {
  return {store_, SinceTheEpoch().count(), not_recording_,
          ProblemLocked(now).empty() ? cluster_.get() : nullptr};
}

std::string Monitor::State(const std::map<std::string, std::string>& query, Millis now) const {
  json::Writer out;
  const auto member = [&](std::string_view key, const auto& value) {
    json::Write(out.Key(key), value);
  };
  std::unique_lock lock(mutex_);
  const auto cluster = cluster_;
  const history::Source source = SourceLocked(now);
  out.BeginObject();
  member("release", std::string(GIVEWAY_VERSION));
  member("interval_ms", interval_);
  member("problem", ProblemLocked(now));
  member("seen_at_ms", seen_at_ + Millis(source.now) - now);
  lock.unlock();

  const history::Overview overview = history::Survey(source, query);
  if (cluster) {
    member("cluster", *cluster);
  } else {
    out.Key("cluster").Null();
  }
  member("chart", overview.chart);
  member("ledger", overview.ledger);
  member("sidecars", sidecars_ ? std::optional(sidecars_->Health()) : std::nullopt);
  member("history", overview.history);
  return out.EndObject().Finish();
}

http::WebReply Monitor::Ask(const http::WebRequest& request, Millis now) const {
  std::unique_lock lock(mutex_);
  // Each holds a copy, which so counts them even if one throws.
  const auto counted = questions_;
  if (counted.use_count() > kMostQuestions + 1) {
    return history::Refusal(503, "too many questions are being answered at once: ask again");
  }
  const auto kept = cluster_;
  const history::Source source = SourceLocked(now);
  lock.unlock();
  return history::Answer(source, request);
}

status::Exposition Monitor::Metrics(Millis now) const {
  status::Exposition out("giveway_");
  const std::lock_guard lock(mutex_);
  const bool visible = ProblemLocked(now).empty();
  out.Add("build_info", "The release", 1, {{"version", GIVEWAY_VERSION}});
  out.Add("cluster_visible", "1 if the manager and the board answer", visible ? 1 : 0);
  out.Add("look_seconds", "Time taken by the last reading that succeeded",
          std::chrono::duration<double>(took_).count());
  out.Add("history_recording", "1 unless the history cannot be written, as on a full disk",
          not_recording_.empty() ? 1 : 0);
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
