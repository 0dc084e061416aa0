// Logs go to stderr, one line each, whatever text they quote.
#pragma once

#include <fmt/core.h>

#include <functional>
#include <string_view>
#include <utility>

namespace giveway::log {

enum class Level { kDebug, kInfo, kWarning, kError };

// Call once at start. SPDLOG_LEVEL=debug in the environment shows debug lines.
void Init(std::string_view program);

void Write(Level level, std::string_view message);

// While it lives, the lines of its thread go to `sink` instead.
class Diversion {
 public:
  using Sink = std::function<void(std::string_view message)>;

  explicit Diversion(Sink sink);
  Diversion(const Diversion&) = delete;
  Diversion& operator=(const Diversion&) = delete;
  ~Diversion();

 private:
  Sink before_;
};

template <typename... Args>
void Debug(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kDebug, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void Info(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void Warning(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kWarning, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void Error(fmt::format_string<Args...> format, Args&&... args) {
  Write(Level::kError, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace giveway::log
