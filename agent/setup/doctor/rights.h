// Who may use a file, going by its mode and the modes of the folders above it.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <vector>

#include "agent/setup/doctor/findings.h"

namespace giveway::doctor {

// Somebody who neither owns the file nor is in its group.
inline constexpr std::optional<uid_t> kAnybody;

// `wanted` is made of R_OK, W_OK and X_OK. A file with an access control list is taken to allow it.
[[nodiscard]] bool Allows(const std::filesystem::path& path, std::optional<uid_t> user, int wanted);

// Opens the folders above `path` that `user` cannot enter. Empty if there are none.
[[nodiscard]] Commands OpenTheWay(const std::filesystem::path& path, std::optional<uid_t> user);

// Every user's driver needs `file`. False if the present user cannot use it.
bool CheckOpenToAll(const std::filesystem::path& file, int wanted, Findings& findings);

}  // namespace giveway::doctor
