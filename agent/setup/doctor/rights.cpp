#include "agent/setup/doctor/rights.h"

#include <fmt/core.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "agent/setup/doctor/host.h"

namespace giveway::doctor {

namespace fs = std::filesystem;

bool Allows(const fs::path& path, std::optional<uid_t> user, int wanted) {
  const auto status = StatusOf(path);
  if (!status) return false;
  if (user == 0U || getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0) return true;
  const int shift = user == status->st_uid ? 6 : user && IsMember(*user, status->st_gid) ? 3 : 0;
  return (static_cast<int>(status->st_mode >> shift) & wanted) == wanted;
}

Commands OpenTheWay(const fs::path& path, std::optional<uid_t> user) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(path, error);
  Commands commands;
  fs::path folder;
  for (const fs::path& part : (error ? path : real).parent_path()) {
    folder /= part;
    if (StatusOf(folder) && !Allows(folder, user, X_OK)) {
      commands.push_back(AsOwnerOf(folder, {"chmod", "a+x", folder}));
    }
  }
  return commands;
}

bool CheckOpenToAll(const fs::path& file, int wanted, Findings& findings) {
  const auto status = StatusOf(file);
  const bool usable = access(file.c_str(), wanted) == 0;
  Commands commands = OpenTheWay(file, kAnybody);
  const bool in_private_folder = !commands.empty();
  // A file that is open to its group may be meant for that group.
  const bool closed =
      !usable || (!Allows(file, kAnybody, wanted) && (status->st_mode & S_IRGRP) == 0);
  if (closed) {
    commands.push_back(AsOwnerOf(file, {"chmod", (wanted & X_OK) != 0 ? "a+rx" : "a+r", file}));
    findings.Add(!usable || status->st_uid == 0 ? State::kFault : State::kWarning, "unreadable",
                 fmt::format("{} may not use {}, which each driver needs",
                             usable ? "other users" : UserName(geteuid()), file.native()),
                 {"Open it to all, unless it holds a secret", commands});
  } else if (in_private_folder) {
    const auto said = [&](const Finding& finding) { return finding.fix.commands == commands; };
    if (std::ranges::none_of(findings.All(), said)) {
      findings.Warn("private-folder", fmt::format("other users cannot reach {}", file.native()),
                    {"If they run Spark here, move it, or let them through", commands});
    }
  }
  return usable;
}

}  // namespace giveway::doctor
