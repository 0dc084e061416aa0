#include "agent/runtime/attach.h"

#include <unistd.h>

#include <future>
#include <thread>

#include "agent/board/leases/store.h"
#include "agent/cluster/kubernetes/kubernetes.h"
#include "agent/driver/rest.h"
#include "agent/driver/setting.h"
#include "agent/runtime/agent.h"
#include "agent/runtime/wakeups.h"
#include "agent/status/admin.h"
#include "common/clock.h"
#include "common/log.h"

namespace giveway::runtime {
namespace {

using namespace std::chrono_literals;

constexpr policy::Millis kShortestRest = 30ms;
constexpr policy::Millis kRestTimeout = 10s;
constexpr policy::Millis kDriverGoneAfter = 15s;

// Logs a problem once it has lasted, and once only, and then that it is over.
class Trouble {
 public:
  void Note(const std::string& problem, policy::Millis now) {
    if (problem.empty()) {
      if (!logged_.empty()) log::Info("sharing again");
      logged_.clear();
      last_well_ = now;
    } else if (now - last_well_ >= 2s && problem != logged_) {
      log::Warning("{}; nothing is given back until that ends", problem);
      logged_ = problem;
    }
  }

 private:
  std::string logged_;
  policy::Millis last_well_ = MonotonicNow();
};

// How the driver is reached: through its plugin if it has one, or else only by reading its UI.
class Driver {
 public:
  // False if the agent was told to end meanwhile.
  Result<bool> Find(const AgentOptions& options, Wakeups& wakeups) {
    if (!options.driver_url.empty()) {
      const auto url = http::BaseUrl(options.driver_url);
      if (!url) return ErrorOf(url);
      // The user named this driver, and on YARN it sends us on to the web proxy.
      rest_.emplace(*url, kRestTimeout, std::stop_token(),
                    config::ClusterAccess{.kind = config::ManagerKind::kYarn});
    }
    const policy::Millis give_up = MonotonicNow() + std::chrono::seconds(options.wait_seconds);
    for (bool announced = false;; announced = true) {
      auto found = Attempt(options.control_file);
      if (found ? *found
                : found.error().kind == Error::Kind::kMisuse || MonotonicNow() >= give_up) {
        return found;
      }
      if (!announced) log::Info("waiting for the driver to start");
      if (!wakeups.Sleep(250ms, 250ms)) return false;
    }
  }

  Result<driver::Report> Read() {
    if (plugin_) return plugin_->Read();
    const auto identity = rest_->Identify();
    if (!identity) return ErrorOf(identity);
    if (!*identity) return Failure("the driver is starting");
    return rest_->Read(**identity);
  }

  [[nodiscard]] const std::optional<driver::Endpoint>& Endpoint() const { return endpoint_; }

 private:
  // False while the driver is starting.
  Result<bool> Attempt(std::string control_file) {
    if (control_file.empty()) {
      const auto identity = rest_->Identify();
      if (!identity || !*identity) return identity.map([](const auto&) { return false; });
      control_file = driver::Setting((*identity)->settings, "spark.giveway.controlFile");
      if (control_file.empty()) {
        log::Warning(
            "this driver has no Giveway plugin (see `giveway conf`), so this is a dry run");
        return true;
      }
    }
    auto endpoint = driver::ClaimEndpoint(control_file);
    if (!endpoint) return ErrorOf(endpoint);
    plugin_.emplace(endpoint_.emplace(std::move(*endpoint)));
    return true;
  }

  std::optional<driver::Rest> rest_;
  std::optional<driver::Endpoint> endpoint_;
  std::optional<driver::Plugin> plugin_;
};

// A pause of the elected agent's driver must not leave every other agent without a view.
Result<driver::Report> NextReport(Driver& driver, Agent& agent) {
  if (!agent.Elected()) return driver.Read();
  auto reading = std::async(std::launch::async, [&] { return driver.Read(); });
  while (reading.wait_for(150ms) != std::future_status::ready) agent.ServeOthers(MonotonicNow());
  auto report = reading.get();
  if (!report) agent.Resign();
  return report;
}

Result<> Serve(const AgentOptions& options, config::Config config, Driver& driver, Wakeups& wakeups,
               status::Admin* admin) {
  auto report = driver.Read();
  if (!report) return ErrorOf(report);
  config::ClusterAccess access = config.cluster;
  if (!options.manager_urls.empty()) access.urls = options.manager_urls;
  if (access.urls.empty()) access.urls = report->manager_urls;
  access.kind = report->manager_kind;
  access.settings = report->manager_settings;
  const auto registration = cluster::Register(access, report->application.id);
  auto board = board::OpenFor(access, config.board_url, config.board_access);
  if (!board) return ErrorOf(board);
  wakeups.Watch(**board);
  const bool dry_run = options.dry_run || report->dry_run;
  log::Info("{} for {}", dry_run ? "dry run" : "sharing", report->application.id);
  Agent agent({std::move(config), options.manager_urls, dry_run,
               dry_run ? MakeDryRunActuator() : MakeLiveActuator(*driver.Endpoint()),
               std::move(*board)});

  std::jthread events;
  if (driver.Endpoint()) {
    events = std::jthread([&](const std::stop_token& stop) {
      driver::FollowEvents(*driver.Endpoint(), stop, [&] { wakeups.Ring(); });
    });
  }
  Trouble trouble;
  for (policy::Millis last_heard{0};; report = NextReport(driver, agent)) {
    const policy::Millis now = MonotonicNow();
    if (report) last_heard = now;
    if (!options.attached && now - last_heard > kDriverGoneAfter) {
      log::Info("the driver has ended");
      return {};
    }
    const auto next = report ? agent.Step(*report, now) : ErrorOf(report);
    const std::string problem = next ? "" : next.error().message;
    trouble.Note(problem, now);
    if (admin != nullptr) {
      if (report) admin->NoteReclaims(report->reclaims);
      next ? admin->NoteDecision(agent.LastInput(), agent.LastDecision())
           : admin->NoteProblem(problem);
    }
    if (!wakeups.Sleep(kShortestRest, next.value_or(agent.RetryIn(now)))) return {};
  }
}

Result<> FindAndServe(const AgentOptions& options, Wakeups& wakeups, status::Admin* admin) {
  auto config = config::Load(options.config_file);
  if (!config) return ErrorOf(config);
  Driver driver;
  const auto found = driver.Find(options, wakeups);
  if (!found) return ErrorOf(found);
  if (!*found) return {};

  auto served = Serve(options, std::move(*config), driver, wakeups, admin);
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
  for (Trouble trouble;;) {
    auto served = FindAndServe(options, wakeups, admin->get());
    if (served || !options.persist) return served;
    trouble.Note(served.error().message, MonotonicNow());
    if (*admin) (*admin)->NoteProblem(served.error().message);
    if (!wakeups.Sleep(1s, 1s)) return {};
  }
}

}  // namespace giveway::runtime
