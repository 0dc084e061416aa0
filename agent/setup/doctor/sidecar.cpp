#include "agent/setup/doctor/sidecar.h"

#include <fmt/format.h>
#include <unistd.h>

#include "agent/driver/setting.h"
#include "agent/http/client.h"
#include "agent/setup/doctor/daemons.h"
#include "agent/setup/doctor/rights.h"
#include "agent/setup/doctor/worker.h"
#include "agent/setup/doctor/yarn.h"
#include "common/json_fields.h"

namespace giveway::doctor {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kHealthTimeout{5};

bool IsBeneath(const std::string& dir, const std::string& root) {
  const auto real = [](const std::string& path) {
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(path, error);
    return ((error ? fs::path(path) : resolved) / "").native();
  };
  return real(dir).starts_with(real(root));
}

std::vector<std::string> DirsOutsideRoots(const Site& site, const Sidecar& sidecar) {
  if (!sidecar.health) return LocalDirs(site);
  const std::vector<std::string>& roots = sidecar.health->roots;
  auto dirs = roots.empty() ? std::vector<std::string>() : LocalDirs(site);
  std::erase_if(dirs, [&](const std::string& dir) {
    return std::ranges::any_of(roots, [&](const auto& root) { return IsBeneath(dir, root); });
  });
  return dirs;
}

}  // namespace

Result<SidecarHealth> AskSidecar(const Process& sidecar) {
  std::string host = sidecar.Flag("--admin-bind").value_or("127.0.0.1");
  if (host == "0.0.0.0") host = "127.0.0.1";
  if (host.find(':') != std::string::npos) host = host == "::" ? "[::1]" : "[" + host + "]";
  const auto url =
      fmt::format("http://{}:{}/health", host, sidecar.Flag("--admin-port").value_or("7338"));
  return http::Client({.timeout = kHealthTimeout}).Get(url).and_then([](const http::Reply& reply) {
    return json::Decode<SidecarHealth>(reply.body);
  });
}

Sidecar FindSidecar(const Site& site, int port) {
  Sidecar first;
  for (const Process& process : site.processes) {
    if (!process.Is(kSidecar)) continue;
    Sidecar each{&process, AskSidecar(process)};
    if (each.Serves(port)) return each;
    if (first.process == nullptr) first = std::move(each);
  }
  return first;
}

Commands BringUpSidecar(const Site& site, const Sidecar& running, int port) {
  const auto& [process, health] = running;
  SidecarNeeds needs{.user = DaemonUser(site), .port = port};
  if (site.OnYarn()) needs.yarn_socket = YarnSocket(site);
  const bool has_root_flags = process != nullptr && process->Flag("--root");
  if (process == nullptr || health) needs.roots = DirsOutsideRoots(site, running);
  // One that was started by hand may owe its roots to an environment that is about to be lost.
  const bool keeps_its_own =
      needs.roots.empty() && process != nullptr && process->Unit() == "giveway-shuffle.service";
  if (health && !has_root_flags && !keeps_its_own) needs.roots = health->roots + needs.roots;
  if (site.OnYarn() && !has_root_flags) needs.roots = LocalDirs(site);
  return StartSidecar(site, needs, process);
}

void CheckSidecar(const Site& site, const Sidecar& sidecar, int port, Findings& findings) {
  const auto& [process, health] = sidecar;
  const Process* worker = FindWorker(site);
  const auto report = [&](State state, Fault fault, std::string message, const char* advice) {
    findings.Add(state, fault, std::move(message), {advice, BringUpSidecar(site, sidecar, port)});
  };
  if (!health || health->status != "ok") {
    return report(State::kFault, "sidecar-unwell",
                  fmt::format("the sidecar (process {}): {}", process->id,
                              health ? health->problem : health.error().message),
                  "Mend what that names, if anything, and restart it");
  }
  if (health->port != port) {
    return report(
        State::kFault, "sidecar-port",
        fmt::format("the sidecar listens on port {}, and applications use {}", health->port, port),
        "Restart it on theirs");
  }
  if (worker != nullptr && process->user != 0 && process->user != worker->user) {
    return report(State::kFault, "sidecar-user",
                  fmt::format("the sidecar runs as {}, who cannot read the files of {}'s executors",
                              UserName(process->user), UserName(worker->user)),
                  "Restart it as that user");
  }
  if (const auto outside = DirsOutsideRoots(site, sidecar); !outside.empty()) {
    return report(State::kFault, "sidecar-roots",
                  fmt::format("the sidecar refuses executors in {}, because its roots are {}",
                              fmt::join(outside, ", "), fmt::join(health->roots, ", ")),
                  "Restart it with those directories");
  }
  const bool authenticate = driver::IsOn(IntendedSettings(site), "spark.authenticate");
  if (authenticate && !health->authenticate.value_or(true)) {
    return report(
        State::kFault, "sidecar-authentication",
        "applications have spark.authenticate on, and the sidecar has not",
        "Restart it with their settings, and with _SPARK_AUTH_SECRET if they hold no secret");
  }
  if (health->version != GIVEWAY_VERSION || process->ProgramWasReplaced()) {
    report(
        State::kWarning, "sidecar-outdated",
        fmt::format("the sidecar that runs ({}) is not the one that is installed", health->version),
        "Restart it; running jobs do not notice");
  }
}

void CheckSecretFile(Findings& findings) {
  auto variables = ParseSparkProperties(TextOf(kSidecarEnvironmentFile));
  if (variables["_SPARK_AUTH_SECRET"].empty() || !Allows(kSidecarEnvironmentFile, kAnybody, R_OK))
    return;
  findings.Fail("secret-exposed",
                fmt::format("every user can read the secret in {}", kSidecarEnvironmentFile),
                {"Close the file, and consider a new secret",
                 {AsRoot({"chmod", "600", kSidecarEnvironmentFile})}});
}

}  // namespace giveway::doctor
