// Failures are values: a kind, which decides the exit status, and a sentence for the user.
#pragma once

#include <fmt/core.h>

#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace giveway {

struct Error {
  // The values are the programs' exit statuses.
  enum class Kind { kFailed = 1, kMisuse = 2 };

  Kind kind = Kind::kFailed;
  std::string message;
};

template <typename T = void>
using Result = tl::expected<T, Error>;

// Something went wrong out there: a server, a disk.
template <typename... Args>
[[nodiscard]] tl::unexpected<Error> Failure(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(
      Error{Error::Kind::kFailed, fmt::format(format, std::forward<Args>(args)...)});
}

// The user's command line or configuration is wrong.
template <typename... Args>
[[nodiscard]] tl::unexpected<Error> Misuse(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(
      Error{Error::Kind::kMisuse, fmt::format(format, std::forward<Args>(args)...)});
}

// Hands a failed result's error on to the caller.
template <typename T>
[[nodiscard]] tl::unexpected<Error> ErrorOf(const Result<T>& failed) {
  return tl::unexpected(failed.error());
}

}  // namespace giveway
