#include "agent/setup/doctor/worker.h"

#include <fmt/format.h>
#include <unistd.h>

#include "agent/driver/setting.h"
#include "agent/setup/doctor/daemons.h"
#include "agent/setup/doctor/rights.h"
#include "agent/setup/doctor/yarn.h"
#include "common/text.h"

namespace giveway::doctor {

const Process* FindWorker(const Site& site) {
  return FindProcess(site.processes, site.OnYarn() ? kNodeManager : kWorker);
}

std::string WorkerSetting(const Site& site, std::string_view key) {
  const Process* worker = FindWorker(site);
  const auto own = worker != nullptr ? worker->Flag(fmt::format("-D{}", key)) : std::nullopt;
  return own.value_or(driver::Setting(*site.defaults, key));
}

std::vector<std::string> LocalDirs(const Site& site) {
  if (site.OnYarn()) return NodeManagerDirs(site);
  const auto variable = WorkerLocalDirs(site);
  for (const std::string& list : {variable.value_or(""), WorkerSetting(site, "spark.local.dir")}) {
    if (!list.empty()) return Split(list, ',');
  }
  const Process* worker = FindWorker(site);
  if (!variable || worker == nullptr) return {};
  return {worker->Flag("-Djava.io.tmpdir").value_or("/tmp")};
}

void CheckLocalDirs(const Site& site, Findings& findings) {
  const Process* worker = FindWorker(site);
  if (worker == nullptr) return;
  if (LocalDirs(site).empty()) {
    findings.Skip(fmt::format("only root and {} can see the Worker's local directories",
                              UserName(worker->user)));
  }
  for (const std::filesystem::path dir : LocalDirs(site)) {
    Commands commands = OpenTheWay(dir, worker->user);
    if (!Allows(NearestExisting(dir), worker->user, W_OK | X_OK)) {
      commands = commands + Commands{AsRoot({"mkdir", "-p", dir}),
                                     AsRoot({"chown", UserName(worker->user), dir}),
                                     AsRoot({"chmod", "u+rwx", dir})};
    }
    if (commands.empty()) continue;
    findings.Fail("local-dir-rights",
                  fmt::format("executors run as {}, who cannot write to {}", UserName(worker->user),
                              dir.native()),
                  {"Give it to that user", commands});
  }
}

}  // namespace giveway::doctor
