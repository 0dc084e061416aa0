#include "agent/board/directory/listing.h"

#include <dirent.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "common/clock.h"

namespace giveway::board {
namespace {

// An account has only 128 inotify descriptors, so none is spent where listing is cheap.
constexpr std::size_t kCrowd = 500;
constexpr std::chrono::seconds kListCrowdEvery{30};

constexpr std::uint32_t kNameCame = IN_CREATE | IN_MOVED_TO;
constexpr std::uint32_t kNameWent = IN_DELETE | IN_MOVED_FROM;

}  // namespace

bool ReadEvents(int inotify,
                const std::function<void(std::uint32_t mask, std::string_view name)>& on_event) {
  std::array<char, 16384> events;
  const ssize_t size = read(inotify, events.data(), events.size());
  inotify_event event{};
  for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
    std::memcpy(&event, events.data() + at, sizeof event);
    on_event(event.mask, event.len > 0 ? events.data() + at + sizeof event : "");
  }
  return size > 0;
}

Result<> Listing::Update() {
  if (events_ && ApplyEvents() && MonotonicNow() < trusted_until_) return {};
  if (crowded_ != static_cast<bool>(events_)) {
    events_ = crowded_ ? UniqueFd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) : UniqueFd();
  }
  // The watch comes first, so that no change falls between the two.
  const bool watched = events_ && inotify_add_watch(events_.Get(), path_.c_str(),
                                                    kNameCame | kNameWent | IN_MOVE_SELF) >= 0;
  auto listed = List();
  trusted_until_ = {};
  if (watched && listed && crowded_) trusted_until_ = MonotonicNow() + kListCrowdEvery;
  return listed;
}

std::vector<std::string> Listing::Names(const std::string& prefix) const {
  std::vector<std::string> found;
  for (auto name = names_.lower_bound(prefix); name != names_.end() && name->starts_with(prefix);
       ++name) {
    found.push_back(*name);
  }
  return found;
}

void Listing::SetAside(const std::string& name) {
  if (crowded_) names_.erase(name);
}

bool Listing::ApplyEvents() {
  bool whole = true;
  const auto apply = [&](std::uint32_t mask, std::string_view name) {
    if ((mask & (IN_Q_OVERFLOW | IN_IGNORED | IN_MOVE_SELF)) != 0) whole = false;
    if (!name.starts_with(kListedPrefix)) return;
    if ((mask & kNameCame) != 0) names_.emplace(name);
    if ((mask & kNameWent) != 0) names_.erase(std::string(name));
  };
  while (ReadEvents(events_.Get(), apply)) {
  }
  return whole;
}

Result<> Listing::List() {
  names_.clear();
  std::size_t count = 0;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path_.c_str()), closedir);
  while (folder) {
    errno = 0;
    const dirent* entry = readdir(folder.get());
    if (entry == nullptr) break;
    ++count;
    const std::string_view name = entry->d_name;
    if (name.starts_with(kListedPrefix)) names_.emplace(name);
  }
  crowded_ = count > kCrowd;
  if (errno == 0 || errno == ENOENT) return {};
  return Failure("cannot read the board {}: {}", path_.native(), ErrnoText());
}

}  // namespace giveway::board
