// A record counts only if its file belongs to the account that the manager names for the
// application, to root or to a trusted account; other files are not even read.
#include "agent/board/directory/directory.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "agent/board/directory/controls.h"
#include "agent/board/directory/election.h"
#include "common/log.h"

namespace giveway::board {
namespace {

using policy::Millis;

constexpr std::string_view kSuffix = ".json";
// What an agent leaves when it ends. The next agent of its user removes it, once it is abandoned.
constexpr std::string_view kLastSuffix = ".last";
// Bounds what an application's own user can make the others read.
constexpr std::size_t kMostFilesPerApplication = 8;
constexpr Millis kAbandonedAfter{600'000};

std::string StemOf(std::string_view application_id) {
  std::string id(application_id.substr(0, 128));
  std::replace_if(
      id.begin(), id.end(), [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return fmt::format("{}{}@", kFilePrefix, id);
}

bool IsRecordName(std::string_view name) {
  return name.starts_with(kFilePrefix) && name.ends_with(kSuffix);
}

Result<Record> RecordInFile(const File& file) {
  return file.Read(kMaxRecordBytes).and_then(DecodeRecord);
}

class Directory final : public Board {
 public:
  Directory(const std::string& path, const config::BoardAccess& access)
      : folder_(path),
        election_(folder_, access.trust),
        controls_(folder_, access.trust),
        trust_(access.trust) {}

  ~Directory() override {
    if (own_name_.empty()) return;
    if (!last_.reclaims.empty() && folder_.MayBeMarked()) {
      std::ignore =
          folder_.Write(own_name_ + std::string(kLastSuffix), EncodeRecord(last_), 0644, false);
    }
    folder_.Remove(own_name_);
  }

  Result<bool> Publish(Record record, bool urgent) override {
    record.version = kRecordVersion;
    record.sequence = ++sequence_;
    if (own_name_.empty()) {
      folder_.Create();
      own_name_ = StemOf(record.application.id) + RandomPart() + std::string(kSuffix);
    }
    if (tidied_for_ != record.application.submitted_ms) RemoveLeftovers(record.application);
    tidied_for_ = record.application.submitted_ms;
    const auto written = folder_.Write(own_name_, EncodeRecord(record), 0644, urgent);
    if (!written) {
      folder_.Remove(std::exchange(own_name_, {}));
      return ErrorOf(written);
    }
    last_ = {.version = kRecordVersion,
             .application = {.id = record.application.id,
                             .submitted_ms = record.application.submitted_ms},
             .reclaims = std::move(record.reclaims)};
    return true;
  }

  // Every record is written every second, so there may always be a change.
  Result<News> Refresh() override {
    return std::exchange(urgent_news_, false) ? News::kUrgent : News::kChange;
  }

  Result<Entries> Read(const std::vector<policy::Application>& listed, Millis now) override {
    if (const auto updated = folder_.Contents().Update(); !updated) return ErrorOf(updated);
    auto seen_before = std::exchange(seen_, {});
    Entries entries;
    for (const policy::Application& application : listed) {
      for (const File& file : NewestFiles(application, kSuffix)) {
        const Seen& seen = seen_[file.name] = Follow(file, std::move(seen_before[file.name]), now);
        if (!seen.record || !IsAbout(*seen.record, application)) continue;
        entries[application.id] = {*seen.record, now - seen.advanced_at < kSilenceLimit};
        break;
      }
    }
    return entries;
  }

  Result<std::vector<StoredControl>> ReadControls() override { return controls_.Read(); }
  Result<> SetControl(const StoredControl& stored) override { return controls_.Set(stored); }
  Result<> LiftControl(const policy::Control& control) override { return controls_.Lift(control); }

  void KeepLastRecords() override { folder_.Mark(); }

  std::vector<policy::Reclaim> LastReclaims(const policy::Application& listed) override {
    // An agent that was killed, or still runs, has its usual record.
    for (const std::string_view suffix : {kLastSuffix, kSuffix}) {
      for (const File& file : NewestFiles(listed, suffix)) {
        const auto record = RecordInFile(file);
        if (record && IsAbout(*record, listed)) return record->reclaims;
      }
    }
    return {};
  }

  std::vector<std::string> ManagerUrls() override {
    std::set<std::string> trusted;
    std::set<std::string> others;
    for (const std::string& name : AllNames()) {
      const auto file = IsRecordName(name) ? folder_.OpenFile(name) : std::nullopt;
      if (!file || folder_.AgeOf(*file) > kSilenceLimit) continue;
      const auto record = RecordInFile(*file);
      if (!record || record->manager_urls.empty()) continue;
      (IsRootOrUs(file->status.st_uid) ? trusted : others).insert(record->manager_urls.front());
    }
    if (trusted.empty()) trusted = others;
    return {trusted.begin(), trusted.end()};
  }

  Election& GetElection() override { return election_; }

  int Watch() override {
    folder_.Create();
    watch_ = UniqueFd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    if (inotify_add_watch(watch_.Get(), folder_.Path().c_str(), IN_ATTRIB | IN_DELETE) < 0) {
      log::Info("cannot watch {} ({}): it is read once a second", folder_.Path().native(),
                ErrnoText());
    }
    return watch_.Get();
  }

  bool TakeNews() override {
    bool news = false;
    ReadEvents(watch_.Get(), [&](std::uint32_t mask, std::string_view name) {
      const bool record = IsRecordName(name) && name != own_name_ && Concerns(name, mask);
      urgent_news_ = urgent_news_ || record;
      news = news || (record && !election_.Follows()) || election_.Awaits(name);
    });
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

  Seen Follow(const File& file, Seen before, Millis now) {
    if (before.modified == file.ModifiedAt() && before.inode == file.status.st_ino) return before;
    Seen seen{file.ModifiedAt(), file.status.st_ino};
    auto record = RecordInFile(file);
    if (!record) {
      log::Debug("ignoring {}: {}", file.name, record.error().message);
      return seen;
    }
    // At first sight there is no sequence to compare, so the file's age has to do.
    if (!before.record) {
      seen.advanced_at = now - folder_.AgeOf(file);
    } else {
      seen.advanced_at = record->sequence == before.record->sequence ? before.advanced_at : now;
    }
    seen.record = std::move(*record);
    return seen;
  }

  std::vector<std::string> AllNames() {
    std::ignore = folder_.Contents().Update();
    return folder_.Contents().Names(std::string(kFilePrefix));
  }

  std::vector<File> NewestFiles(const policy::Application& application, std::string_view suffix) {
    std::vector<std::string> names = folder_.Contents().Names(StemOf(application.id));
    // Each kind is bounded by itself, so that looking for one never sets the other aside.
    std::erase_if(names, [&](const std::string& name) {
      return name.ends_with(kLastSuffix) != (suffix == kLastSuffix);
    });
    std::vector<File> files;
    for (const std::string& name : names) {
      auto file = name.ends_with(suffix) ? folder_.OpenFile(name) : std::nullopt;
      if (!file || !MayHaveWritten(file->status.st_uid, application.account)) continue;
      const auto older = std::find_if(files.begin(), files.end(), [&](const File& other) {
        return other.ModifiedAt() < file->ModifiedAt();
      });
      files.insert(older, std::move(*file));
      if (files.size() > kMostFilesPerApplication) files.pop_back();
    }
    if (names.size() <= kMostFilesPerApplication) return files;
    for (const std::string& name : names) {
      if (std::ranges::count(files, name, &File::name) == 0) folder_.Contents().SetAside(name);
    }
    return files;
  }

  static bool IsRootOrUs(uid_t owner) { return owner == 0 || owner == geteuid(); }

  // A gateway's agents write for its proxy users. It must be trusted by name, and not by "*".
  bool MayHaveWritten(uid_t owner, const std::string& account) {
    const auto is_owner = [&](const std::string& name) { return folder_.UidOf(name) == owner; };
    return IsRootOrUs(owner) || is_owner(account) || std::ranges::any_of(trust_, is_owner);
  }

  // What killed agents of this user left: for this application, or long ago.
  void RemoveLeftovers(const policy::Application& application) {
    for (const std::string& name : AllNames()) {
      const auto file = folder_.OpenFile(name);
      if (!file || file->status.st_uid != geteuid() || name == own_name_) continue;
      const auto record = name.starts_with(StemOf(application.id)) ? RecordInFile(*file) : Record();
      if (folder_.AgeOf(*file) > kAbandonedAfter || (record && IsAbout(*record, application))) {
        folder_.Remove(name);
      }
    }
  }

  Folder folder_;
  FolderElection election_;
  FolderControls controls_;
  std::vector<std::string> trust_;
  std::string own_name_;
  Record last_;
  std::int64_t sequence_ = 0;
  std::optional<std::int64_t> tidied_for_;  // the time of submission
  bool urgent_news_ = false;
  UniqueFd watch_;
  std::map<std::string, Seen> seen_;  // by file name
};

}  // namespace

std::unique_ptr<Board> OpenDirectory(const std::string& path, const config::BoardAccess& access) {
  return std::make_unique<Directory>(path, access);
}

}  // namespace giveway::board
