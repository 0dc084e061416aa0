#include "common/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace giveway {

UniqueFd::~UniqueFd() {
  if (fd_ >= 0) close(fd_);
}

std::string ErrnoText() { return std::generic_category().message(errno); }

Result<std::string> ReadAll(int fd, std::string_view name, std::size_t max_bytes) {
  std::string bytes;
  std::array<char, 16384> buffer;
  while (bytes.size() <= max_bytes) {
    const ssize_t count = read(fd, buffer.data(), buffer.size());
    if (count == 0) return bytes;
    if (count > 0) {
      bytes.append(buffer.data(), static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return Failure("cannot read {}: {}", name, ErrnoText());
    }
  }
  return Failure("{} is larger than the limit of {} KiB", name, max_bytes / 1024);
}

Result<std::string> ReadFile(const std::string& path, std::size_t max_bytes) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return Failure("cannot read {}: {}", path, ErrnoText());
  return ReadAll(file.Get(), path, max_bytes);
}

Result<> WriteAll(int fd, std::string_view name, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return Failure("cannot write {}: {}", name, ErrnoText());
    }
  }
  return {};
}

Result<> WriteFile(const std::string& path, std::string_view bytes) {
  const UniqueFd file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) return Failure("cannot write {}: {}", path, ErrnoText());
  return WriteAll(file.Get(), path, bytes);
}

}  // namespace giveway
