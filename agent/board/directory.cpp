// A board in a directory that many Unix users can write to.
//
// The directory is sticky, so only a file's owner can replace or remove it. Names end in a random
// part, so nobody can take one first. A record counts only if its file belongs to the account that
// the manager names for the application, or to root; other files are not even read.
#include <fcntl.h>
#include <pwd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>
#include <filesystem>
#include <optional>
#include <random>
#include <set>

#include "agent/board/board.h"
#include "common/file.h"
#include "common/log.h"

namespace giveway::board {
namespace {

namespace fs = std::filesystem;
using policy::Millis;

// Owned by root, sticky and in memory on every Linux. A subdirectory would belong to whoever came
// first, who could then remove everybody's records.
constexpr std::string_view kDefaultUrl = "file:///dev/shm";
constexpr std::string_view kPrefix = "giveway@";
constexpr std::string_view kSuffix = ".json";
// Bounds what an application's own user can make the others read.
constexpr std::size_t kMostFilesPerApplication = 8;
constexpr Millis kAbandonedAfter{600'000};

std::string StemOf(std::string_view application_id) {
  std::string id(application_id.substr(0, 128));
  std::replace_if(
      id.begin(), id.end(), [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return fmt::format("{}{}@", kPrefix, id);
}

std::string RandomPart() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

bool IsRecordName(std::string_view name) {
  return name.starts_with(kPrefix) && name.ends_with(kSuffix);
}

std::chrono::nanoseconds ModifiedAt(const struct stat& status) {
  return std::chrono::seconds(status.st_mtim.tv_sec) +
         std::chrono::nanoseconds(status.st_mtim.tv_nsec);
}

struct File {
  std::string name;
  UniqueFd fd;
  struct stat status{};

  [[nodiscard]] Millis Age() const {
    return std::chrono::abs(std::chrono::duration_cast<Millis>(
        std::chrono::system_clock::now().time_since_epoch() - ModifiedAt(status)));
  }

  [[nodiscard]] Result<Record> Decode() const {
    if (static_cast<std::size_t>(status.st_size) > kMaxRecordBytes)
      return Failure("it is too large");
    return ReadAll(fd.Get(), name, kMaxRecordBytes).and_then(DecodeRecord);
  }
};

class Directory final : public Board {
 public:
  explicit Directory(fs::path path) : path_(std::move(path)) {}

  ~Directory() override {
    if (!own_name_.empty()) unlink((path_ / own_name_).c_str());
  }

  Result<> Publish(Record record, bool urgent) override {
    record.version = kRecordVersion;
    record.sequence = ++sequence_;
    const std::string stem = StemOf(record.application.id);
    if (own_name_.empty()) {
      Create();
      RemoveLeftovers(record.application);
      own_name_ = stem + RandomPart() + std::string(kSuffix);
    }
    const fs::path draft = path_ / (stem + RandomPart() + ".draft");
    const UniqueFd file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    auto written = file ? WriteAll(file.Get(), draft.native(), EncodeRecord(record)) : Unwritable();
    if (written && (fchmod(file.Get(), 0644) != 0 ||
                    rename(draft.c_str(), (path_ / own_name_).c_str()) != 0)) {
      written = Unwritable();
    }
    if (!written) {
      unlink(draft.c_str());
      own_name_.clear();
    } else if (urgent) {
      futimens(file.Get(), nullptr);  // only this raises the event that others watch for
    }
    return written;
  }

  Result<Entries> Read(const std::vector<policy::Application>& listed, Millis now) override {
    const auto names = Names();
    if (!names) return ErrorOf(names);
    auto seen_before = std::exchange(seen_, {});
    Entries entries;
    for (const policy::Application& application : listed) {
      for (const File& file : NewestFiles(application, *names)) {
        const Seen& seen = seen_[file.name] = Follow(file, std::move(seen_before[file.name]), now);
        if (!seen.record || !IsAbout(*seen.record, application)) continue;
        entries[application.id] = {*seen.record, now - seen.advanced_at < kSilenceLimit};
        break;
      }
    }
    return entries;
  }

  std::vector<std::string> ManagerUrls() override {
    std::set<std::string> trusted;
    std::set<std::string> others;
    for (const std::string& name : Names().value_or(std::set<std::string>())) {
      const auto file = IsRecordName(name) ? OpenFile(name) : std::nullopt;
      if (!file || file->Age() > kSilenceLimit) continue;
      const auto record = file->Decode();
      if (!record || record->manager_urls.empty()) continue;
      (IsRootOrUs(file->status.st_uid) ? trusted : others).insert(record->manager_urls.front());
    }
    if (trusted.empty()) trusted = others;
    return {trusted.begin(), trusted.end()};
  }

  int Watch() override {
    Create();
    watch_ = UniqueFd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    if (inotify_add_watch(watch_.Get(), path_.c_str(), IN_ATTRIB | IN_DELETE) < 0) {
      log::Info("cannot watch {} ({}): it is read once a second", path_.native(), ErrnoText());
    }
    return watch_.Get();
  }

  bool TakeNews() override {
    std::array<char, 16384> events;
    const ssize_t size = read(watch_.Get(), events.data(), events.size());
    bool news = false;
    inotify_event event{};
    for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
      std::memcpy(&event, events.data() + at, sizeof event);
      const std::string_view name = event.len > 0 ? events.data() + at + sizeof event : "";
      news = news || (IsRecordName(name) && name != own_name_ && Concerns(name, event.mask));
    }
    return news;
  }

 private:
  struct Seen {
    std::chrono::nanoseconds modified{-1};
    ino_t inode = 0;
    std::optional<Record> record;
    Millis advanced_at{0};
  };

  // A removal is news only if it is that of a record that was in use.
  [[nodiscard]] bool Concerns(std::string_view name, std::uint32_t mask) const {
    return (mask & IN_DELETE) == 0 || seen_.contains(std::string(name));
  }

  // Ids are only unique within a cluster, and two clusters may share a host.
  static bool IsAbout(const Record& record, const policy::Application& application) {
    return record.application.id == application.id &&
           record.application.submitted_ms == application.submitted_ms;
  }

  static Seen Follow(const File& file, Seen before, Millis now) {
    if (before.modified == ModifiedAt(file.status) && before.inode == file.status.st_ino)
      return before;
    Seen seen{ModifiedAt(file.status), file.status.st_ino};
    auto record = file.Decode();
    if (!record) {
      log::Debug("ignoring {}: {}", file.name, record.error().message);
      return seen;
    }
    // At first sight there is no sequence to compare, so the file's age has to do.
    if (!before.record) {
      seen.advanced_at = now - file.Age();
    } else {
      seen.advanced_at = record->sequence == before.record->sequence ? before.advanced_at : now;
    }
    seen.record = std::move(*record);
    return seen;
  }

  std::vector<File> NewestFiles(const policy::Application& application,
                                const std::set<std::string>& names) {
    const std::string stem = StemOf(application.id);
    std::vector<File> files;
    for (auto name = names.lower_bound(stem); name != names.end() && name->starts_with(stem);
         ++name) {
      auto file = IsRecordName(*name) ? OpenFile(*name) : std::nullopt;
      if (!file || !MayHaveWritten(file->status.st_uid, application.account)) continue;
      const auto older = std::find_if(files.begin(), files.end(), [&](const File& other) {
        return ModifiedAt(other.status) < ModifiedAt(file->status);
      });
      files.insert(older, std::move(*file));
      if (files.size() > kMostFilesPerApplication) files.pop_back();
    }
    return files;
  }

  static bool IsRootOrUs(uid_t owner) { return owner == 0 || owner == geteuid(); }

  bool MayHaveWritten(uid_t owner, const std::string& account) {
    if (IsRootOrUs(owner)) return true;
    auto [known, is_new] = uids_.try_emplace(account);
    if (is_new) {
      passwd entry{};
      passwd* found = nullptr;
      std::array<char, 16384> strings;
      getpwnam_r(account.c_str(), &entry, strings.data(), strings.size(), &found);
      if (found != nullptr) known->second = entry.pw_uid;
    }
    return known->second == owner;
  }

  // Only a plain file with one name: no link, pipe or device.
  [[nodiscard]] std::optional<File> OpenFile(const std::string& name) const {
    File file{name, UniqueFd(open((path_ / name).c_str(),
                                  O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC))};
    // It has no name at all if it was replaced a moment ago.
    if (!file.fd || fstat(file.fd.Get(), &file.status) != 0 || !S_ISREG(file.status.st_mode) ||
        file.status.st_nlink > 1) {
      return std::nullopt;
    }
    return file;
  }

  [[nodiscard]] Result<std::set<std::string>> Names() const {
    std::set<std::string> names;
    std::error_code error;
    for (fs::directory_iterator each(path_, error), end; !error && each != end;
         each.increment(error)) {
      std::string name = each->path().filename();
      if (name.starts_with(kPrefix)) names.insert(std::move(name));
    }
    if (error && error != std::errc::no_such_file_or_directory) {
      return Failure("cannot read the board {}: {}", path_.native(), error.message());
    }
    return names;
  }

  void Create() const {
    std::error_code shows_when_writing;
    if (fs::create_directories(path_, shows_when_writing)) chmod(path_.c_str(), 01777);
  }

  // What killed agents of this user left: for this application, or long ago.
  void RemoveLeftovers(const policy::Application& application) const {
    for (const std::string& name : Names().value_or(std::set<std::string>())) {
      const auto file = OpenFile(name);
      if (!file || file->status.st_uid != geteuid()) continue;
      const auto record = name.starts_with(StemOf(application.id)) ? file->Decode() : Record();
      if (file->Age() > kAbandonedAfter || (record && IsAbout(*record, application))) {
        unlink((path_ / name).c_str());
      }
    }
  }

  [[nodiscard]] Result<> Unwritable() const {
    return Failure("cannot write to the board {}: {}; it should be a directory with mode 1777",
                   path_.native(), ErrnoText());
  }

  fs::path path_;
  std::string own_name_;
  std::int64_t sequence_ = 0;
  UniqueFd watch_;
  std::map<std::string, Seen> seen_;  // by file name
  std::map<std::string, std::optional<uid_t>> uids_;
};

}  // namespace

Result<std::unique_ptr<Board>> Open(const std::string& url) {
  constexpr std::string_view kScheme = "file://";
  const std::string_view chosen = url.empty() ? kDefaultUrl : url;
  if (!chosen.starts_with("file:///")) {
    return Misuse("the board {} is not of the form file:///directory", chosen);
  }
  return std::make_unique<Directory>(chosen.substr(kScheme.size()));
}

}  // namespace giveway::board
