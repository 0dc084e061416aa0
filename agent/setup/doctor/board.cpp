// Whether every user's agents can exchange records.
#include "agent/board/board.h"
#include "agent/board/leases/store.h"

#include <unistd.h>

#include "agent/setup/doctor/rights.h"
#include "agent/setup/doctor/site.h"
#include "common/clock.h"
#include "common/text.h"

namespace giveway::doctor {
namespace {

namespace fs = std::filesystem;

Commands MakeBoard(const fs::path& folder) {
  Commands commands = OpenTheWay(folder, kAnybody);
  commands.push_back(AsRoot({"install", "-d", "-m", "1777", "-o", "root", folder}));
  // Whatever is in /run is gone after a boot.
  const std::string rule = fmt::format("d {} 1777 root root", folder.native());
  const std::string rules =
      TextOf("/usr/lib/tmpfiles.d/giveway.conf") + TextOf("/etc/tmpfiles.d/giveway-board.conf");
  if (!folder.native().starts_with("/run/") || rules.find(rule) != std::string::npos) {
    return commands;
  }
  return commands + AppendLines("/etc/tmpfiles.d/giveway-board.conf", {rule});
}

void CheckMissingDirectory(const fs::path& folder, Findings& findings) {
  const fs::path above = NearestExisting(folder);
  // That root could make it says nothing of the users, unless the place is root's private one.
  const bool agents_make_it =
      access(above.c_str(), W_OK | X_OK) == 0 &&
      (geteuid() != 0 || Allows(above, kAnybody, W_OK) || !OpenTheWay(folder, kAnybody).empty());
  findings.Add(agents_make_it ? State::kWarning : State::kFault, "board-missing",
               fmt::format("{} is not there, and {}", folder.native(),
                           agents_make_it ? "will belong to the user whose agent makes it"
                                          : "users' agents cannot make it"),
               {"Make it", MakeBoard(folder)});
}

void CheckDirectory(const fs::path& folder, const struct stat& status, Findings& findings) {
  const auto report = [&](State state, std::string_view problem) {
    findings.Add(state, "board-rights",
                 fmt::format("{} (mode {:o}, owner {}): {}", folder.native(),
                             status.st_mode & 07777, UserName(status.st_uid), problem),
                 {"Give it to root, with mode 1777", MakeBoard(folder)});
  };
  constexpr int kAll = R_OK | W_OK | X_OK;
  // One that is sticky and open to its group is meant for that group.
  const bool shared = Allows(folder, kAnybody, kAll) || (status.st_mode & S_IRWXG) == S_IRWXG;
  if (access(folder.c_str(), kAll) != 0) {
    report(State::kFault, fmt::format("{}'s agents cannot write to it", UserName(geteuid())));
  } else if (!shared) {
    report(State::kFault, "other users' agents cannot write to it");
  } else if ((status.st_mode & S_ISVTX) == 0) {
    report(State::kFault, "users can remove each other's records");
  } else if (status.st_uid != 0) {
    report(State::kWarning, "its owner can remove other users' records");
  } else if (!OpenTheWay(folder, kAnybody).empty()) {
    report(State::kWarning, "other users cannot reach it");
  }
}

}  // namespace

void CheckBoard(Site& site, Findings& findings) {
  if (!site.config) return findings.Skip("it needs the configuration");
  config::ClusterAccess manager = site.config->cluster;
  if (site.view) manager = {{site.view->url}, site.view->kind, manager.ca_file};
  const bool leases =
      manager.kind == config::ManagerKind::kKubernetes && site.config->board_url.empty();
  const std::string named = leases ? "kubernetes://" : site.config->board_url;
  const auto address = config::ParseBoardAddress(named);
  const std::string url = named.empty() && address ? "file://" + address->path : named;
  if (address && address->kind == config::BoardAddress::Kind::kDirectory) {
    const fs::path folder = address->path;
    const auto status = StatusOf(folder);
    if (!status) return CheckMissingDirectory(folder, findings);
    if (S_ISDIR(status->st_mode)) CheckDirectory(folder, *status, findings);
    if (findings.Failed()) return;
  }

  const auto listed = site.view ? site.view->applications : std::vector<policy::Application>();
  const auto entries =
      board::OpenFor(manager, named, site.config->board_access).and_then([&](const auto& board) {
        return board->Read(listed, MonotonicNow());
      });
  if (!entries) {
    return findings.Fail("board-unreachable", entries.error().message,
                         {"Bring it back, or correct its address", EditAt(site.config_path, url)});
  }
  const auto live = std::ranges::count_if(*entries, [](const auto& e) { return e.second.live; });
  findings.Conclude(site.view ? fmt::format("{}: {}", url, Count(live, "live agent")) : url);
}

}  // namespace giveway::doctor
