// Whether YARN takes back what an application without Giveway holds beyond its share.
#include <fmt/format.h>
#include <unistd.h>

#include "agent/cluster/yarn/scheduler.h"
#include "agent/http/client.h"
#include "agent/setup/doctor/backstop.h"
#include "agent/setup/doctor/yarn.h"
#include "common/text.h"

namespace giveway::doctor {
namespace {

namespace fs = std::filesystem;
using cluster::HadoopSetting;
using cluster::yarn::Scheduler;
using cluster::yarn::SchedulerQueue;
using Queues = std::vector<const SchedulerQueue*>;

constexpr const char* kMonitorKey = "yarn.resourcemanager.scheduler.monitor.enable";
constexpr const char* kWithinQueueKey =
    "yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.enabled";
constexpr const char* kFairPreemptionKey = "yarn.scheduler.fair.preemption";
constexpr const char* kWhere = ", on each ResourceManager's host, and restart the ResourceManagers";
// The scheduler tells its parts of the cluster as rounded percentages.
constexpr double kRounding = 0.001;

Result<std::string> AskResourceManager(const Site& site, std::string_view path,
                                       const char* accept) {
  const config::ClusterAccess& access = site.config->cluster;
  const std::string user = access.user.empty() ? UserName(geteuid()) : access.user;
  return http::Client({.timeout = kBackstopTimeout,
                       .tls = {.ca_file = access.ca_file},
                       .negotiate = true,
                       .accept = accept})
      .Fetch(fmt::format("{}{}?user.name={}", site.view->url, path, http::Escape(user)));
}

// Nothing if this host's files have it already, as they do until the ResourceManager restarts.
Commands SetInHadoop(const Site& site, const char* file, const std::string& key,
                     std::string_view value) {
  if (!site.hadoop || Lower(HadoopSetting(*site.hadoop, key)) == value) return {};
  const fs::path own = site.hadoop_dir / file;
  return AddHadoopProperty(StatusOf(own) ? own : site.hadoop_dir / "yarn-site.xml", key, value);
}

Commands SetForQueue(const Site& site, const SchedulerQueue& queue, std::string_view name,
                     std::string_view value) {
  return SetInHadoop(site, "capacity-scheduler.xml",
                     fmt::format("yarn.scheduler.capacity.{}.{}", queue.path, name), value);
}

// Overrides a switch that the queue has, or inherits from one above it.
Commands UndoForQueue(const Site& site, const SchedulerQueue& queue, std::string_view name) {
  for (std::string path = queue.path; site.hadoop && !path.empty();) {
    const std::string key = fmt::format("yarn.scheduler.capacity.{}.{}", path, name);
    if (Lower(HadoopSetting(*site.hadoop, key)) == "true") {
      return SetForQueue(site, queue, name, "false");
    }
    path.resize(path.find('.') == path.npos ? 0 : path.rfind('.'));
  }
  return {};
}

std::string NamesOf(const Queues& queues) {
  if (queues.size() == 1) return queues.front()->path;
  return fmt::format("{} and {}", queues.front()->path,
                     Count(std::ssize(queues) - 1, "other queue"));
}

// The most that one user may hold, as a part of the partition.
double UserReach(const SchedulerQueue& queue, const cluster::yarn::Entitlement& entitlement) {
  if (queue.user_limit_factor <= 0) return entitlement.largest_part;
  return std::min(entitlement.largest_part, queue.user_limit_factor * entitlement.guaranteed_part);
}

bool KeepsOthersRoom(const SchedulerQueue& queue) {
  return !queue.preemptable && std::ranges::any_of(queue.partitions, [&](const auto& partition) {
    const cluster::yarn::Entitlement& entitlement = partition.second;
    return entitlement.guaranteed_part > 0 &&
           UserReach(queue, entitlement) > entitlement.guaranteed_part + kRounding;
  });
}

bool LetsOneUserKeepItAll(const SchedulerQueue& queue) {
  return !queue.preempts_for_users &&
         std::ranges::any_of(queue.partitions, [&](const auto& partition) {
           const cluster::yarn::Entitlement& entitlement = partition.second;
           return entitlement.guaranteed_part > 0 &&
                  UserReach(queue, entitlement) > entitlement.largest_part - kRounding;
         });
}

void CheckCapacityScheduler(const Site& site, const Scheduler& scheduler, Findings& findings) {
  Queues across;
  Queues within;
  Commands for_queues;
  for (const SchedulerQueue& queue : scheduler.queues) {
    if (!queue.children.empty()) continue;
    const bool keeps = KeepsOthersRoom(queue);
    const bool fills = LetsOneUserKeepItAll(queue);
    if (keeps || fills) for_queues = for_queues + UndoForQueue(site, queue, "disable_preemption");
    if (keeps) across.push_back(&queue);
    if (!fills) continue;
    within.push_back(&queue);
    for_queues =
        for_queues + UndoForQueue(site, queue, "intra-queue-preemption.disable_preemption");
    if (!queue.limits_users) {
      for_queues = for_queues + SetForQueue(site, queue, "minimum-user-limit-percent", "25");
    }
  }
  if (across.empty() && within.empty()) {
    return findings.Conclude("preemption or a limit bounds each user in every queue");
  }
  std::vector<std::string> gaps;
  Commands commands = SetInHadoop(site, "yarn-site.xml", kMonitorKey, "true");
  if (!across.empty()) gaps.push_back("keep other queues' room in " + NamesOf(across));
  if (!within.empty()) {
    gaps.push_back("shut other users out of " + NamesOf(within));
    commands = commands + SetInHadoop(site, "yarn-site.xml", kWithinQueueKey, "true");
  }
  findings.Warn("no-backstop",
                fmt::format("an application without Giveway can {}", fmt::join(gaps, ", and ")),
                {fmt::format("Let YARN preempt{}, which kills containers{}",
                             within.empty() ? "" : " for queues and their users", kWhere),
                 commands + for_queues});
}

// Without a time-out in the allocation file, the Fair Scheduler preempts nothing.
Commands AddFairTimeout(const fs::path& file) {
  const std::string line =
      "<defaultFairSharePreemptionTimeout>60</defaultFairSharePreemptionTimeout>";
  const std::string whole = "<allocations>" + line + "</allocations>";
  if (!StatusOf(file)) return AppendLines(file, {whole});
  if (TextOf(file).find("</allocations>") == std::string::npos) {
    return Substitute(file, "<allocations */>", whole);
  }
  return InsertBefore(file, "</allocations>", "  " + line);
}

void CheckFairScheduler(const Site& site, const Scheduler& scheduler, Findings& findings) {
  const auto conf = AskResourceManager(site, "/conf", "*/*").and_then(cluster::ParseHadoopConf);
  if (!conf) return findings.Skip("its settings cannot be read: " + conf.error().message);
  const bool preempts = Lower(HadoopSetting(*conf, kFairPreemptionKey)) == "true";
  const fs::path file =
      site.hadoop_dir /
      HadoopSetting(*conf, "yarn.scheduler.fair.allocation.file", "fair-scheduler.xml");
  const std::string allocations = site.hadoop ? TextOf(file) : "";
  if (preempts && allocations.empty()) {
    return findings.Skip(fmt::format(
        "preemption is on, but its time-outs are in {}, which cannot be read here", file.native()));
  }
  const bool has_timeout = allocations.find("SharePreemptionTimeout>") != std::string::npos;
  if (!preempts || !has_timeout) {
    return findings.Warn(
        "no-backstop",
        "the Fair Scheduler preempts nothing, so an application without Giveway keeps all it takes",
        {fmt::format("Let YARN preempt, which kills containers{}", kWhere),
         SetInHadoop(site, "yarn-site.xml", kFairPreemptionKey, "true") +
             (has_timeout || !site.hadoop ? Commands() : AddFairTimeout(file))});
  }
  Queues exempt;
  for (const SchedulerQueue& queue : scheduler.queues) {
    if (queue.children.empty() && !queue.preemptable) exempt.push_back(&queue);
  }
  findings.Conclude("the Fair Scheduler preempts" +
                    (exempt.empty() ? "" : ", except from " + NamesOf(exempt)));
}

}  // namespace

void CheckPreemption(const Site& site, Findings& findings) {
  const auto scheduler = AskResourceManager(site, "/ws/v1/cluster/scheduler", "application/json")
                             .and_then(cluster::yarn::ParseScheduler);
  if (!scheduler) return findings.Skip(scheduler.error().message);
  switch (scheduler->type) {
    case Scheduler::Type::kCapacity:
      return CheckCapacityScheduler(site, *scheduler, findings);
    case Scheduler::Type::kFair:
      return CheckFairScheduler(site, *scheduler, findings);
    case Scheduler::Type::kFifo:
      return findings.Warn(
          "no-backstop", "the FIFO Scheduler lets an application without Giveway keep the cluster",
          {"Move to the Capacity Scheduler or the Fair Scheduler, and run the doctor again"});
  }
}

}  // namespace giveway::doctor
