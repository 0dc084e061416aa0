#include "agent/runtime/attach.h"

#include <unistd.h>

#include <set>

#include "agent/board/leases/store.h"
#include "agent/cluster/kubernetes/kubernetes.h"
#include "agent/driver/find.h"
#include "agent/http/client.h"
#include "agent/runtime/loop.h"
#include "agent/runtime/unseen_drivers.h"
#include "agent/runtime/wait_log.h"
#include "agent/runtime/wakeups.h"
#include "agent/snapshot/warnings.h"
#include "agent/status/admin.h"
#include "agent/status/spark_ui.h"
#include "common/log.h"

namespace giveway::runtime {
namespace {

using namespace std::chrono_literals;

// Logs each warning about the configuration once, however often the file is read.
class WarningLog {
 public:
  void Note(const snapshot::DecisionInput& input, policy::Millis now) {
    if (now < next_) return;
    next_ = now + 10s;
    for (const std::string& warning : snapshot::Warnings(input)) {
      if (logged_.insert(warning).second) log::Warning("the configuration: {}", warning);
    }
  }

 private:
  policy::Millis next_{0};
  std::set<std::string> logged_;
};

Result<> Serve(const AgentOptions& options, config::Config config, driver::Driver& driver,
               Wakeups& wakeups, status::Admin* admin) {
  auto report = driver.Read();
  if (!report) return ErrorOf(report);
  const config::ClusterAccess access = AccessFor(config, options.manager_urls, *report);
  const auto keep_registered =
      cluster::Register(access, report->application.id, report->manager_settings);
  auto board = board::OpenFor(access, config.board_url, config.board_access);
  if (!board) return ErrorOf(board);
  wakeups.Watch(**board);
  const bool dry_run = options.dry_run || report->dry_run;
  log::Info("{} for {}", dry_run ? "dry run" : "sharing", report->application.id);
  const bool hosts_own_board =
      config.board_url.empty() && access.kind != config::ManagerKind::kKubernetes;
  config::Reloader reloader(config);
  Agent agent({.config = std::move(config),
               .manager_urls = options.manager_urls,
               .dry_run = dry_run,
               .actuator = dry_run ? MakeDryRunActuator() : MakeLiveActuator(driver),
               .board = std::move(*board),
               .reload = [&] { return reloader.Poll() ? &reloader.Current() : nullptr; }});
  driver.Follow([&wakeups] { wakeups.Ring(); });

  WarningLog warnings;
  UnseenDrivers unseen;
  WaitLog waits;
  status::SparkTab tab(dry_run);
  const auto note = [&](const Result<driver::Report>& read, const std::string& problem) {
    if (read) keep_registered(read->manager_settings);
    if (problem.empty()) warnings.Note(agent.LastInput(), MonotonicNow());
    if (problem.empty() && hosts_own_board) unseen.Note(agent.LastInput(), MonotonicNow());
    if (problem.empty()) waits.Note(agent.LastInput(), agent.LastDecision(), MonotonicNow());
    if (read) tab.Note(agent.LastInput(), *read);
    // If it does not arrive, the tab says so.
    if (read && read->display_wanted) {
      std::ignore =
          driver.Show(tab.Show(agent.LastInput(), agent.LastDecision(), problem, MonotonicNow()));
    }
    if (admin == nullptr) return;
    admin->NoteConfigMistake(reloader.Current().mistake);
    if (read) admin->NoteReclaims(read->reclaims);
    problem.empty() ? admin->NoteDecision(agent.LastInput(), agent.LastDecision())
                    : admin->NoteProblem(problem);
  };
  Loop{.agent = agent,
       .driver = driver,
       .clock = SystemClock(),
       .sleep = std::bind_front(&Wakeups::Sleep, &wakeups),
       .after_round = note,
       .ends_with_driver = options.attached}
      .Run(std::move(report));
  return {};
}

Result<> FindAndServe(const AgentOptions& options, Wakeups& wakeups, status::Admin* admin) {
  auto config = config::Load(options.config_file);
  if (admin != nullptr) admin->NoteConfigMistake(config ? "" : config.error().message);
  if (!config) return ErrorOf(config);
  const auto driver = driver::Find(
      options.driver_url, options.control_file, config->cluster.ca_file,
      std::chrono::seconds(options.wait_seconds), [&] { return wakeups.Sleep(250ms, 250ms); });
  if (!driver) return ErrorOf(driver);
  if (!*driver) return {};

  auto served = Serve(options, std::move(*config), **driver, wakeups, admin);
  // A driver that was killed could not tidy up.
  if (wakeups.DriverEnded()) unlink(options.control_file.c_str());
  return served;
}

}  // namespace

Result<> RunAgent(const AgentOptions& options) {
  Wakeups wakeups(options.attached);
  for (const std::string& url : options.manager_urls) {
    if (const auto checked = http::BaseUrl(url); !checked) return ErrorOf(checked);
  }
  const auto admin =
      status::Admin::Listen(options.admin_bind, options.admin_port, options.attached);
  if (!admin) return ErrorOf(admin);
  for (Trouble trouble(MonotonicNow());;) {
    auto served = FindAndServe(options, wakeups, admin->get());
    if (served || !options.persist) return served;
    trouble.Note(served.error().message, MonotonicNow());
    if (*admin) (*admin)->NoteProblem(served.error().message);
    if (!wakeups.Sleep(1s, 1s)) return {};
  }
}

}  // namespace giveway::runtime
