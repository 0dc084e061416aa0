#include "agent/driver/rest.h"

#include <algorithm>
#include <ctime>
#include <limits>
#include <utility>

#include "agent/driver/setting.h"
#include "common/text.h"

namespace giveway::driver {
namespace {

using policy::Millis;

// "2026-12-25T13:32:31.374GMT", in milliseconds since the epoch.
std::int64_t Timestamp(const json::View& value) {
  const std::string text = value.Text();
  std::tm parts{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S.", &parts);
  if (rest == nullptr) value.Refuse("a time");
  return timegm(&parts) * 1000 + ParseInt(std::string_view(rest).substr(0, 3)).value_or(0);
}

std::optional<int> CountSetting(const SparkProperties& settings, std::string_view key) {
  const auto number = ParseInt(Setting(settings, key));
  if (!number || *number < 0 || *number > std::numeric_limits<int>::max()) return std::nullopt;
  return static_cast<int>(*number);
}

// Only the master knows its web port; without the plugin to ask it, Spark's default is the guess.
std::vector<std::string> MasterWebUrls(const SparkProperties& settings) {
  constexpr std::string_view kScheme = "spark://";
  const std::string master = Setting(settings, "spark.master");
  if (!master.starts_with(kScheme)) return {};
  std::vector<std::string> urls;
  for (const std::string& address : Split(master.substr(kScheme.size()), ',')) {
    urls.push_back(fmt::format("http://{}:{}", address.substr(0, address.rfind(':')),
                               CountSetting(settings, "spark.master.ui.port").value_or(8080)));
  }
  return urls;
}

void ReadAttempt(const json::View& application, std::optional<Identity>& identity) {
  std::int64_t newest = -1;
  for (const json::View& attempt : application["attempts"].Items()) {
    const std::string id = attempt["attemptId"].Exists() ? attempt["attemptId"].Text() : "";
    if (attempt["completed"].Bool() || ParseInt(id).value_or(0) <= newest) continue;
    newest = ParseInt(id).value_or(0);
    identity = Identity{.application_id = application["id"].Text(),
                        .start_ms = Timestamp(attempt["startTime"])};
    identity->now_ms = identity->start_ms + attempt["duration"].Int();
    identity->path = "/api/v1/applications/" + http::Escape(identity->application_id) +
                     (id.empty() ? "" : "/" + http::Escape(id));
  }
}

// Since the last job ended, or since the start; empty while a job runs.
std::optional<Millis> IdleTime(const json::View& jobs, std::int64_t now_ms, std::int64_t start_ms) {
  std::int64_t last_ms = start_ms;
  for (const json::View& job : jobs.Items()) {
    if (!job["completionTime"].Exists()) return std::nullopt;
    last_ms = std::max(last_ms, Timestamp(job["completionTime"]));
  }
  return Millis(std::max<std::int64_t>(0, now_ms - last_ms));
}

policy::Executor ReadExecutor(const json::View& in, const policy::Application& application,
                              std::int64_t now_ms) {
  policy::Executor executor{.id = in["id"].Text(),
                            .other_profile = in["resourceProfileId"].Int() != 0};
  if (const json::View container = in["attributes"]["CONTAINER_ID"]; container.Exists()) {
    executor.container = container.Text();
  }
  // The UI's counts drift when it drops events. A negative one says nothing, least of all "idle".
  if (in["activeTasks"].Int() < 0) return executor;
  executor.facts = policy::ExecutorFacts{
      .age = Millis(std::max<std::int64_t>(0, now_ms - Timestamp(in["addTime"]))),
      .running_tasks = static_cast<int>(std::min(in["activeTasks"].Int(), in["totalCores"].Int())),
      .shuffle_bytes = application.keeps.shuffle ? 0 : in["totalShuffleWrite"].Int(),
      .free_memory_bytes =
          std::max<std::int64_t>(0, in["maxMemory"].Int() - in["memoryUsed"].Int())};
  return executor;
}

// An executor's own memoryUsed counts broadcasts too, so cached bytes come from the RDDs.
void AddCachedBytes(const json::View& rdds, std::vector<policy::Executor>& executors) {
  std::map<std::string, policy::ExecutorFacts*> facts;
  for (policy::Executor& executor : executors) {
    if (executor.facts) facts[executor.id] = &*executor.facts;
  }
  for (const json::View& rdd : rdds.Items()) {
    const bool allows_disk = rdd["storageLevel"].Text().starts_with("Disk");
    for (const json::View& partition : rdd["partitions"].Items()) {
      const auto holders = partition["executors"].Items();
      for (const json::View& holder : holders) {
        const auto found = facts.find(holder.Text());
        if (found == facts.end()) continue;
        policy::ExecutorFacts& of = *found->second;
        (allows_disk ? of.spillable_bytes : of.memory_only_bytes) +=
            partition["memoryUsed"].Int() / std::ssize(holders);
        of.disk_bytes += partition["diskUsed"].Int() / std::ssize(holders);
      }
    }
  }
}

std::optional<int> Demand(const json::View& metrics) {
  for (const auto& [name, gauge] : metrics["gauges"].Members()) {
    if (!name.ends_with(".ExecutorAllocationManager.executors.numberMaxNeededExecutors")) continue;
    const std::int64_t needed = gauge["value"].Int();
    if (needed >= 0 && std::in_range<int>(needed)) return static_cast<int>(needed);
  }
  return std::nullopt;
}

// Demand is counted from the first of these queues, and all that the REST API says from the second.
bool DroppedEvents(const json::View& metrics) {
  if (!metrics["counters"].Exists()) return false;
  for (const auto& [name, counter] : metrics["counters"].Members()) {
    const bool matters = name.ends_with(".queue.executorManagement.numDroppedEvents") ||
                         name.ends_with(".queue.appStatus.numDroppedEvents");
    if (matters && counter["count"].Int() > 0) return true;
  }
  return false;
}

}  // namespace

Rest::Rest(std::string ui_url, Millis timeout, std::stop_token stop,
           const config::ClusterAccess& access)
    : url_(std::move(ui_url)),
      user_(access.user),
      client_({.timeout = timeout,
               .stop = std::move(stop),
               .tls = {.ca_file = access.ca_file},
               .negotiate = access.kind == config::ManagerKind::kYarn}) {}

// On YARN a driver sends everybody but the web proxy to PROXY/proxy/redirect/APPLICATION.
Result<std::string> Rest::Fetch(const std::string& path) {
  constexpr std::string_view kDetour = "/proxy/redirect/application_";
  if (url_.find("/proxy/application_") != std::string::npos) {
    // Or anybody but the owner gets a warning page.
    return client_.Fetch(url_ + path + "?proxyapproved=true" +
                         (user_.empty() ? "" : "&user.name=" + http::Escape(user_)));
  }
  auto reply = client_.Get(url_ + path);
  if (!reply) return ErrorOf(reply);
  if (reply->status == 200) return std::move(reply->body);
  const std::string& location = reply->location;
  const std::size_t at = location.find(kDetour);
  if (at == std::string::npos) {
    return Failure("{}{} answers with {}", url_, path, client_.Explain(*reply));
  }
  const std::string number = location.substr(at + kDetour.size());
  url_ = location.substr(0, at) + "/proxy/application_" + number.substr(0, number.find('/'));
  return Fetch(path);
}

Result<std::optional<Identity>> Rest::Identify() {
  const auto list = Fetch("/api/v1/applications");
  if (!list) return ErrorOf(list);
  if (list->starts_with("Spark is starting up")) return std::nullopt;
  std::optional<Identity> identity;
  const auto listed = json::Parse(*list, [&](const json::View& applications) {
    for (const json::View& application : applications.Items()) ReadAttempt(application, identity);
  });
  if (!listed) {
    return Failure("{} does not answer as a Spark driver's UI does: {}", url_,
                   listed.error().message);
  }
  if (!identity) return std::nullopt;
  return GetJson(identity->path + "/environment",
                 [&](const json::View& environment) {
                   for (const json::View& setting : environment["sparkProperties"].Items()) {
                     const auto pair = setting.Items();
                     if (pair.size() == 2) identity->settings[pair[0].Text()] = pair[1].Text();
                   }
                 })
      .map([&] { return identity; });
}

Result<Report> Rest::Read(const Identity& identity) {
  Report report{.dry_run = true,
                .manager_urls = MasterWebUrls(identity.settings),
                .application = FromSettings(identity)};
  if (Setting(identity.settings, "spark.master") == "yarn")
    report.manager_kind = config::ManagerKind::kYarn;
  policy::Application& application = report.application;

  const auto read_executors = [&](const json::View& executors) {
    for (const json::View& executor : executors.Items()) {
      if (executor["id"].Text() == "driver") continue;
      application.executors.push_back(ReadExecutor(executor, application, identity.now_ms));
    }
  };
  const std::pair<std::string, std::function<void(const json::View&)>> steps[] = {
      {identity.path + "/executors", read_executors},
      {identity.path + "/storage/rdd",
       [&](const json::View& rdds) { AddCachedBytes(rdds, application.executors); }},
      {identity.path + "/jobs",
       [&](const json::View& jobs) {
         application.idle_for = IdleTime(jobs, identity.now_ms, identity.start_ms);
       }},
      {"/metrics/json/",
       [&](const json::View& metrics) {
         application.wanted = Demand(metrics);
         application.dropped_events = DroppedEvents(metrics);
       }},
  };
  for (const auto& [path, read] : steps) {
    if (const auto done = GetJson(path, read); !done) return ErrorOf(done);
  }

  if (application.wanted != 0) application.idle_for.reset();
  for (policy::Executor& executor : application.executors) {
    if (!executor.facts || executor.facts->running_tasks > 0) continue;
    executor.facts->idle_for =
        std::min(executor.facts->age, application.idle_for.value_or(Millis(0)));
  }
  return report;
}

Result<> Rest::GetJson(const std::string& path,
                       const std::function<void(const json::View&)>& read) {
  const auto body = Fetch(path);
  if (!body) return ErrorOf(body);
  const auto parsed = json::Parse(*body, read);
  if (!parsed) return Failure("cannot read {}{}: {}", url_, path, parsed.error().message);
  return {};
}

policy::Application FromSettings(const Identity& identity) {
  const SparkProperties& settings = identity.settings;
  const bool served = IsOn(settings, "spark.shuffle.service.enabled");
  return {
      .id = identity.application_id,
      .user = Setting(settings, "spark.giveway.user"),
      .tags = Split(Setting(settings, "spark.giveway.tags"), ','),
      .consumer = Setting(settings, "spark.giveway.consumer"),
      .fixed = IsOn(settings, "spark.dynamicAllocation.enabled") ? "" : "dynamic allocation is off",
      .executor_size = {.millicores =
                            CountSetting(settings, "spark.executor.cores").value_or(0) * 1000L},
      .min_executors = CountSetting(settings, "spark.dynamicAllocation.minExecutors").value_or(0),
      .max_executors = CountSetting(settings, "spark.dynamicAllocation.maxExecutors"),
      .keeps = {.shuffle = served,
                .disk_blocks = served &&
                               IsOn(settings, "spark.shuffle.service.fetch.rdd.enabled") &&
                               !IsOn(settings, "spark.io.encryption.enabled")}};
}

}  // namespace giveway::driver
