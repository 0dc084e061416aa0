#include "agent/board/directory/folder.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <pwd.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>

#include "common/clock.h"

namespace giveway::board {
namespace {

constexpr std::chrono::seconds kMeasureSkewEvery{10};

std::chrono::nanoseconds HostTime() { return std::chrono::system_clock::now().time_since_epoch(); }

// The kernel stamps files with this, which is up to a tick behind.
std::chrono::nanoseconds CoarseHostTime() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

std::string RandomPart() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

std::chrono::nanoseconds File::ModifiedAt() const {
  return std::chrono::seconds(status.st_mtim.tv_sec) +
         std::chrono::nanoseconds(status.st_mtim.tv_nsec);
}

Result<std::string> File::Read(std::size_t max_bytes) const {
  if (static_cast<std::size_t>(status.st_size) > max_bytes) return Failure("it is too large");
  return ReadAll(fd.Get(), name, max_bytes);
}

void Folder::Create() const {
  std::error_code shows_when_writing;
  if (std::filesystem::create_directories(path_, shows_when_writing)) chmod(path_.c_str(), 01777);
}

std::optional<File> Folder::OpenFile(const std::string& name) const {
  File file{name,
            UniqueFd(open((path_ / name).c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC))};
  // It has no name at all if it was replaced a moment ago.
  if (!file.fd || fstat(file.fd.Get(), &file.status) != 0 || !S_ISREG(file.status.st_mode) ||
      file.status.st_nlink > 1) {
    return std::nullopt;
  }
  return file;
}

Result<> Folder::Write(const std::string& name, std::string_view text, mode_t mode,
                       bool urgent) const {
  const auto unwritable = [&]() -> Result<> {
    return Failure("cannot write to the board {}: {}; it should be a directory with mode 1777",
                   path_.native(), ErrnoText());
  };
  const auto draft = NewDraft();
  const UniqueFd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  auto written = file ? WriteAll(file.Get(), draft.native(), text) : unwritable();
  if (written &&
      (fchmod(file.Get(), mode) != 0 || rename(draft.c_str(), (path_ / name).c_str()) != 0)) {
    written = unwritable();
  }
  if (!written) {
    unlink(draft.c_str());
  } else if (urgent) {
    futimens(file.Get(), nullptr);
  }
  return written;
}

void Folder::Remove(const std::string& name) const { unlink((path_ / name).c_str()); }

void Folder::Mark() {
  UniqueFd folder(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct flock shared{.l_type = F_RDLCK};
  if (fcntl(folder.Get(), F_OFD_SETLK, &shared) == 0) mark_ = std::move(folder);
}

bool Folder::MayBeMarked() const {
  const UniqueFd folder(open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct statfs system{};
  struct flock sole{.l_type = F_WRLCK};
  return (fstatfs(folder.Get(), &system) == 0 && system.f_type == NFS_SUPER_MAGIC) ||
         fcntl(folder.Get(), F_OFD_GETLK, &sole) != 0 || sole.l_type != F_UNLCK;
}

std::chrono::milliseconds Folder::AgeOf(const File& file) {
  if (const auto now = MonotonicNow(); now >= skew_due_) {
    skew_ = MeasureSkew();
    skew_due_ = now + kMeasureSkewEvery;
  }
  return std::chrono::abs(std::chrono::duration_cast<std::chrono::milliseconds>(HostTime() + skew_ -
                                                                                file.ModifiedAt()));
}

std::filesystem::path Folder::NewDraft() const {
  return path_ / fmt::format("{}{}.draft", kFilePrefix, RandomPart());
}

// From the time that a new file is given. It has no name, unless the file system insists.
std::chrono::nanoseconds Folder::MeasureSkew() const {
  const std::chrono::nanoseconds before = CoarseHostTime();
  File probe{.fd = UniqueFd(open(path_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600))};
  const std::filesystem::path draft = probe.fd ? "" : NewDraft();
  if (!probe.fd) {
    probe.fd = UniqueFd(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  }
  if (!probe.fd) return skew_;
  const bool stamped = fstat(probe.fd.Get(), &probe.status) == 0;
  const std::chrono::nanoseconds after = std::max(before, HostTime());
  // NFS would keep a removed file under another name while it is open.
  probe.fd = UniqueFd();
  if (!draft.empty()) unlink(draft.c_str());
  return stamped ? probe.ModifiedAt() - std::clamp(probe.ModifiedAt(), before, after) : skew_;
}

std::optional<uid_t> Folder::UidOf(const std::string& account) {
  auto [known, is_new] = uids_.try_emplace(account);
  if (is_new) {
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 16384> strings;
    getpwnam_r(account.c_str(), &entry, strings.data(), strings.size(), &found);
    if (found != nullptr) known->second = entry.pw_uid;
  }
  return known->second;
}

}  // namespace giveway::board
