// Descriptors and small files.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "common/result.h"

namespace giveway {

// Owns a file descriptor; -1 means none.
class UniqueFd {
 public:
  UniqueFd() = default;
  explicit UniqueFd(int fd) : fd_(fd) {}
  UniqueFd(UniqueFd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  UniqueFd& operator=(UniqueFd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueFd();

  [[nodiscard]] int Get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// The current errno, in words.
[[nodiscard]] std::string ErrnoText();

// These fail beyond `max_bytes`. `name` is for messages.
[[nodiscard]] Result<std::string> ReadAll(int fd, std::string_view name, std::size_t max_bytes);
[[nodiscard]] Result<std::string> ReadFile(const std::string& path, std::size_t max_bytes);

[[nodiscard]] Result<> WriteAll(int fd, std::string_view name, std::string_view bytes);
[[nodiscard]] Result<> WriteFile(const std::string& path, std::string_view bytes);

}  // namespace giveway
