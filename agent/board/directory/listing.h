// The names of Giveway's files in a directory, at a cost that does not grow with the stray files
// there. A small directory is listed each time. A crowded one is followed through inotify, and
// listed now and then for what that cannot see, such as another host's writes.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "common/file.h"

namespace giveway::board {

inline constexpr std::string_view kListedPrefix = "giveway";
inline constexpr std::string_view kFilePrefix = "giveway@";  // of what agents write

// Hands over one batch of an inotify descriptor's events. False if there was none.
bool ReadEvents(int inotify,
                const std::function<void(std::uint32_t mask, std::string_view name)>& on_event);

class Listing {
 public:
  explicit Listing(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] Result<> Update();
  // As of the last Update, sorted. `prefix` begins with kListedPrefix.
  [[nodiscard]] std::vector<std::string> Names(const std::string& prefix) const;
  // In a crowded directory, leaves a useless file out until it is replaced or listed again.
  void SetAside(const std::string& name);

 private:
  // False if some were lost.
  bool ApplyEvents();
  Result<> List();

  std::filesystem::path path_;
  std::set<std::string> names_;
  bool crowded_ = false;
  UniqueFd events_;
  std::chrono::milliseconds trusted_until_{0};  // until then the events are enough
};

}  // namespace giveway::board
