// Why a file could not be read, told apart by what the server should do about it.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <utility>

#include "common/file.h"

namespace giveway::shuffle {

// Whether the calling thread may wait for a disk. Network threads may not.
enum class DiskWait { kForbidden, kAllowed };

struct Fault {
  enum class Kind {
    kNeedsDisk,  // ask again from a thread that may wait
    kExhausted,  // no descriptor or memory to spare: the client should come back
    kDiskError,  // it may pass, so the client should come back too
    kFailed,
  };

  Kind kind = Kind::kFailed;
  std::string message;
};

template <typename T = void>
using Outcome = tl::expected<T, Fault>;

[[nodiscard]] inline tl::unexpected<Fault> NeedsDisk() {
  return tl::unexpected(Fault{.kind = Fault::Kind::kNeedsDisk});
}

template <typename... Args>
[[nodiscard]] tl::unexpected<Fault> Failed(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(Fault{.message = fmt::format(format, std::forward<Args>(args)...)});
}

// For the system call that has just failed to `verb` a file.
[[nodiscard]] inline tl::unexpected<Fault> FaultOfErrno(std::string_view verb,
                                                        std::string_view path) {
  auto kind = Fault::Kind::kFailed;
  if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) kind = Fault::Kind::kExhausted;
  if (errno == EIO || errno == ESTALE || errno == ETIMEDOUT) kind = Fault::Kind::kDiskError;
  return tl::unexpected(Fault{kind, fmt::format("cannot {} {}: {}", verb, path, ErrnoText())});
}

template <typename T>
[[nodiscard]] tl::unexpected<Fault> FaultOf(const Outcome<T>& failed) {
  return tl::unexpected(failed.error());
}

}  // namespace giveway::shuffle
