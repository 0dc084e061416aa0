// Whether a standalone master bounds applications that cannot give way. The plugin frees the
// others.
#include <fmt/format.h>

#include "agent/cluster/standalone/default_cores.h"
#include "agent/driver/setting.h"
#include "agent/setup/doctor/backstop.h"
#include "agent/setup/doctor/daemons.h"
#include "common/text.h"

namespace giveway::doctor {
namespace {

using cluster::kDefaultCoresKey;

// Null unless the master that answered runs on this host.
const Process* LocalMaster(const Site& site) {
  const auto answered = [&](const Process& process) {
    const std::string port = process.Flag("--webui-port").value_or("8080");
    const std::string host = process.Flag("--host").value_or("localhost");
    return process.Is(kMaster) && site.view->url.ends_with(fmt::format("//{}:{}", host, port));
  };
  const auto found = std::ranges::find_if(site.processes, answered);
  return found == site.processes.end() ? nullptr : &*found;
}

// A quarter of the cluster, in whole executors. An application whose executors exceed the bound
// would never start, so it admits a whole worker unless that is more than half of the cluster.
std::int64_t SuggestedCores(const cluster::View& view, std::int64_t executor_cores) {
  const std::int64_t total = CapacityOf(view).millicores / 1000;
  std::int64_t cores = total / 4;
  for (const policy::Node& node : view.nodes) {
    cores = std::max(cores, std::min(node.capacity.millicores / 1000, total / 2));
  }
  return std::max(cores - cores % executor_cores, executor_cores);
}

bool IsDryRun(const SparkProperties& settings) {
  return std::ranges::any_of(settings, [&](const auto& setting) {
    return Lower(setting.first) == "spark.giveway.dryrun" && driver::IsOn(settings, setting.first);
  });
}

Commands WriteDefaultCores(const Site& site, std::int64_t cores) {
  if (driver::Setting(*site.defaults, kDefaultCoresKey) == std::to_string(cores)) return {};
  return AppendLines(site.DefaultsFile(), {fmt::format("{} {}", kDefaultCoresKey, cores)});
}

// A master reads its settings only when it starts, and its own options come before the file.
Fix SetDefaultCores(const Site& site, const Process* master, std::int64_t cores) {
  const std::string what = fmt::format("Bound each such application to {}", Count(cores, "core"));
  const Commands line = WriteDefaultCores(site, cores);
  if (master == nullptr) {
    return {what + ", here and on each master's host, and restart the masters while no " +
                "application runs",
            line};
  }
  if (master->Flag(fmt::format("-D{}", kDefaultCoresKey))) {
    return {what + ": also take the setting out of SPARK_MASTER_OPTS, and restart the master " +
                "while no application runs",
            line};
  }
  if (!site.view->applications.empty()) {
    return {what + ", and run the doctor again when no application runs, to restart the master",
            line};
  }
  return {what + ". This restarts the master, so do it while no application runs",
          line + RestartSparkDaemon(site, *master, kMaster)};
}

}  // namespace

void CheckDefaultCores(const Site& site, Findings& findings) {
  if (!site.defaults) return findings.Skip("it needs Spark's settings");
  http::Client client(
      {.timeout = kBackstopTimeout, .tls = {.ca_file = site.config->cluster.ca_file}});
  const auto asked = cluster::AskDefaultCores(client, site.view->url);
  if (!asked) return findings.Skip(asked.error().message);
  const Process* master = LocalMaster(site);
  const auto option =
      master != nullptr ? master->Flag(fmt::format("-D{}", kDefaultCoresKey)) : std::nullopt;
  const auto written =
      cluster::ParseDefaultCores(driver::Setting(*site.defaults, kDefaultCoresKey));
  auto bound = option ? cluster::ParseDefaultCores(*option) : written;
  if (asked->told) bound = asked->cores;

  const std::int64_t total = CapacityOf(*site.view).millicores / 1000;
  const std::int64_t executor_cores = std::max<std::int64_t>(
      ParseInt(driver::Setting(*site.defaults, "spark.executor.cores")).value_or(1), 1);
  const bool written_will_do = written && *written >= executor_cores && *written < total;
  const std::int64_t cores =
      written_will_do ? *written : SuggestedCores(*site.view, executor_cores);
  if (bound && *bound < executor_cores) {
    return findings.Warn("backstop-too-low",
                         fmt::format("{} is {}, so an application that cannot give way never gets "
                                     "an executor of {} cores",
                                     kDefaultCoresKey, *bound, executor_cores),
                         SetDefaultCores(site, master, cores));
  }
  if (!bound || *bound >= total) {
    if (cores >= total) return findings.Skip("the cluster has room for only one executor");
    if (IsDryRun(*site.defaults)) {
      return findings.Skip("during the dry run, a backstop would bound every application");
    }
    return findings.Warn(
        "no-backstop",
        fmt::format("an application without Giveway can take all {} cores, and keep them", total),
        SetDefaultCores(site, master, cores));
  }
  if (!asked->told && written != bound) {
    return findings.Warn(
        "no-backstop",
        fmt::format("agents cannot see that the master's {} is {}, so they make room in vain",
                    kDefaultCoresKey, *bound),
        {"Repeat it where they look, on each host that runs drivers",
         WriteDefaultCores(site, *bound)});
  }
  findings.Conclude(
      fmt::format("an application that cannot give way gets {} of {} cores{}", *bound, total,
                  asked->told || option ? "" : ", if the master had this setting when it started"));
}

}  // namespace giveway::doctor
