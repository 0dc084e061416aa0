#include "agent/ui/command.h"

#include <unistd.h>

#include <cmath>

#include "agent/config/units.h"
#include "agent/runtime/wakeups.h"
#include "agent/status/reader.h"
#include "agent/ui/routes.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/log.h"

namespace giveway::ui {
namespace {

// Browsers open spare connections, each of which holds a thread for a second.
constexpr std::size_t kPageThreads = 16;

Result<history::Retention> RetentionOf(const Options& options) {
  using namespace std::chrono_literals;
  history::Retention retention;
  if (options.state_dir.empty()) retention = {25h, {10min, 2h, 6h}};
  if (options.retention.empty()) return retention;
  retention.all = config::ParseDuration(options.retention).value_or(0h);
  if (retention.all < 1h) return Misuse("--retention must be from 1h to 366d, such as 30d");
  return retention;
}

void ReadUntilEnded(status::Reader& reader, Monitor& monitor, runtime::Wakeups& wakeups) {
  policy::Millis pause{0};
  bool failing = false;
  do {
    const policy::Millis start = MonotonicNow();
    const auto reading = reader.Present();
    const policy::Millis now = MonotonicNow();
    if (reading) {
      monitor.Note(*reading, now - start, now);
      if (failing) log::Info("the cluster can be seen again");
    } else {
      monitor.NoteFailure(reading.error());
      if (!failing) log::Warning("{}; trying on", reading.error().message);
    }
    failing = !reading;
    pause = monitor.PauseAfter(reading ? now - start : policy::Millis{0});
  } while (wakeups.Sleep(pause, pause));
}

}  // namespace

Result<> Run(const Options& options) {
  if (std::isnan(options.interval_seconds)) return Misuse("--interval must be a number of seconds");
  if (options.bind.empty()) return Misuse("--bind must be an address, such as 127.0.0.1");
  const auto retention = RetentionOf(options);
  if (!retention) return ErrorOf(retention);
  runtime::Wakeups wakeups(false);
  const auto reader = status::Reader::Open(options.config, options.masters);
  if (!reader) return ErrorOf(reader);
  (*reader)->FollowEndedDonors();

  const std::chrono::duration<double> interval(options.interval_seconds);
  Monitor monitor(std::chrono::round<policy::Millis>(interval), options.sidecar_port,
                  MonotonicNow(), options.state_dir, *retention);
  if (auto opened = monitor.OpenHistory(); !opened) return opened;
  const auto server = http::WebServer::Listen(
      {options.bind, options.port, kPageThreads, options.allowed_hosts},
      [&](const http::WebRequest& request) { return Route(request, monitor); });
  if (!server) return Failure("{}: choose another --port or --bind", server.error().message);
  if (!(*server)->OnLoopback()) {
    log::Warning("there is no login: whoever reaches this port sees applications, users and hosts");
  }
  if (auto said = WriteAll(STDOUT_FILENO, "the output", (*server)->Url() + "/\n"); !said)
    return said;
  ReadUntilEnded(**reader, monitor, wakeups);
  return {};
}

}  // namespace giveway::ui
