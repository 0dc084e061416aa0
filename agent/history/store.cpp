#include "agent/history/store.h"

#include <SQLiteCpp/Transaction.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

namespace giveway::history {
namespace {

namespace fs = std::filesystem;

constexpr int kVersion = 1;
constexpr int kApplicationId = 0x47576869;  // "GWhi"
// A larger file would hold up the start, so its damage shows only when a page of it is read.
constexpr std::uintmax_t kMostBytesToCheck = 64 << 20;
constexpr std::uintmax_t kLeastRoom = 64 << 10;

// A commit does not wait for the disk. It survives `kill -9`, and a power cut costs only the last.
constexpr const char* kFilePragmas =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 16777216;"
    "PRAGMA secure_delete = FAST; PRAGMA cache_size = -16384; PRAGMA temp_store = MEMORY";
constexpr const char* kMemoryPragmas = "PRAGMA max_page_count = 65536; PRAGMA temp_store = MEMORY";

constexpr const char* kSchema = R"sql(
CREATE TABLE progress(since_ms, until_ms, patience_ms, retention_ms);
INSERT INTO progress VALUES(NULL, NULL, 0, 0);
CREATE TABLE gaps(until_ms INTEGER PRIMARY KEY, from_ms, cause);

CREATE TABLE holders(key INTEGER PRIMARY KEY AUTOINCREMENT, user, consumer, used_ms,
                     UNIQUE(user, consumer));
CREATE TABLE applications(key INTEGER PRIMARY KEY AUTOINCREMENT, id UNIQUE, name, holder INTEGER,
                          from_ms, until_ms);
CREATE INDEX applications_by_holder ON applications(holder);
CREATE INDEX applications_by_name ON applications(name, from_ms, until_ms);
CREATE TABLE names(name PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE running(application INTEGER PRIMARY KEY, present);

CREATE TABLE resources(key INTEGER PRIMARY KEY, name);
CREATE TABLE frames(step_ms, summed, from_ms, until_ms, observed_ms, entries);
CREATE INDEX frames_by_time ON frames(step_ms, summed, from_ms);
CREATE TABLE tiers(step_ms INTEGER PRIMARY KEY, removed_until_ms);

CREATE TABLE waits(key INTEGER PRIMARY KEY, application INTEGER, holder INTEGER, from_ms, until_ms,
                   resumed_ms, waited_ms, short, held, share, wanted, cause, behind, sentence);
CREATE INDEX waits_by_application ON waits(application);
CREATE INDEX waits_by_holder ON waits(holder, from_ms, until_ms);
CREATE INDEX waits_going_on ON waits(resumed_ms) WHERE resumed_ms NOT NULL;

CREATE TABLE controls(kind, target, set_by, from_ms, until_ms, expires_ms, reason,
                      PRIMARY KEY(from_ms, kind, target));

CREATE TABLE reclaims(started_ms, donor INTEGER, number, beneficiary INTEGER, donor_holder INTEGER,
                      beneficiary_holder INTEGER, state, out_of_sight, lost_bytes, killed_tasks,
                      moved_bytes, parked_bytes, elapsed_ms, executor, host, reason, outcome,
                      PRIMARY KEY(started_ms, donor, number)) WITHOUT ROWID;
CREATE INDEX reclaims_by_donor ON reclaims(donor);
CREATE INDEX reclaims_by_beneficiary ON reclaims(beneficiary);
CREATE INDEX reclaims_by_donor_holder
  ON reclaims(donor_holder, started_ms, state, out_of_sight, lost_bytes, killed_tasks);
CREATE INDEX reclaims_by_beneficiary_holder
  ON reclaims(beneficiary_holder, started_ms, state, out_of_sight, lost_bytes, killed_tasks);
CREATE INDEX reclaims_under_way ON reclaims(started_ms)
  WHERE state IN ('waiting', 'saving') AND NOT out_of_sight;

CREATE TABLE reclaim_totals(total, done, unknown, lost_bytes, killed_tasks);
INSERT INTO reclaim_totals VALUES(0, 0, 0, 0, 0);
)sql";

// The overview shows the totals every second, so they are not summed each time.
std::string TotalsTriggers() {
  const auto count = [](std::string_view row, char sign) {
    return fmt::format(
        "UPDATE reclaim_totals SET total = total {1} 1, done = done {1} ({0}.state = 'done'),"
        " unknown = unknown {1} {0}.out_of_sight, lost_bytes = lost_bytes {1} {0}.lost_bytes,"
        " killed_tasks = killed_tasks {1} {0}.killed_tasks;",
        row, sign);
  };
  return fmt::format(
      "CREATE TRIGGER reclaim_added AFTER INSERT ON reclaims BEGIN {0} END;"
      "CREATE TRIGGER reclaim_changed AFTER UPDATE ON reclaims BEGIN {1} {0} END;"
      "CREATE TRIGGER reclaim_removed AFTER DELETE ON reclaims BEGIN {1} END;",
      count("new", '+'), count("old", '-'));
}

// A search reads each name once, however many applications have had it.
std::string NamesTriggers() {
  return fmt::format(
      "CREATE TRIGGER application_added AFTER INSERT ON applications BEGIN {0} END;"
      "CREATE TRIGGER application_renamed AFTER UPDATE OF name ON applications BEGIN {1} {0} END;"
      "CREATE TRIGGER application_removed AFTER DELETE ON applications BEGIN {1} END;",
      "INSERT INTO names SELECT new.name"
      " WHERE NOT EXISTS (SELECT 1 FROM names WHERE name = new.name);",
      "DELETE FROM names WHERE name = old.name"
      " AND NOT EXISTS (SELECT 1 FROM applications WHERE name = old.name);");
}

bool IsBlank(Database& database) { return database.Int("SELECT count(*) FROM sqlite_schema") == 0; }

void CreateTables(Database& database) {
  SQLite::Transaction transaction(database.Connection());
  database.Connection().exec(
      fmt::format("{}{}{}PRAGMA application_id = {}; PRAGMA user_version = {}", kSchema,
                  TotalsTriggers(), NamesTriggers(), kApplicationId, kVersion));
  transaction.commit();
}

void Transact(Database& database, const Store::Work& work) {
  if (sqlite3_get_autocommit(database.Connection().getHandle()) == 0) return work(database);
  SQLite::Transaction transaction(database.Connection());
  work(database);
  transaction.commit();
}

int FileControl(Database& database, int operation, int value) {
  sqlite3_file_control(database.Connection().getHandle(), "main", operation, &value);
  return value;
}

// A missing table is a plain error to SQLite.
bool IsDamage(const SQLite::Exception& error) {
  const int code = error.getErrorCode();
  return code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR;
}

}  // namespace

Store::Store(const std::string& folder) {
  // SQLite would take a relative path that begins with "file:" for an address.
  if (!folder.empty()) path_ = fs::absolute(folder) / kFileName;
}

Result<> Store::Write(const Work& work) {
  const std::lock_guard lock(memory_);
  if (damage_) return tl::unexpected(*damage_);
  if (writer_ && Lasting() && FileControl(*writer_, SQLITE_FCNTL_HAS_MOVED, 0) != 0) {
    writer_.reset();
    lock_ = {};
    return Failure("the history {} was moved or removed, so a new one begins", path_.native());
  }
  try {
    if (auto connected = writer_ ? Result<>() : Connect(); !connected) return connected;
    Transact(*writer_, work);
    return {};
  } catch (const SQLite::Exception& error) {
    auto failed = Explain(error, "write");
    if (IsDamage(error)) damage_ = failed.error();
    return failed;
  }
}

Result<> Store::Read(const Work& work) const {
  try {
    if (!Lasting()) {
      const std::lock_guard lock(memory_);
      if (!writer_) return Failure("nothing has been recorded yet");
      work(*writer_);
      return {};
    }
    if (access(path_.c_str(), R_OK) != 0) {
      return Failure("cannot read the history {}: {}; `giveway ui --state-dir` writes it",
                     path_.native(), ErrnoText());
    }
    Database database(path_, SQLITE_OPEN_READONLY);
    database.Run("PRAGMA temp_store = MEMORY");
    const SQLite::Transaction one_state(database.Connection());
    if (IsBlank(database)) return Failure("nothing has been recorded in {} yet", path_.native());
    return RefuseForeign(database).map([&] { work(database); });
  } catch (const SQLite::Exception& error) {
    return Explain(error, "read");
  }
}

Result<> Store::Lock() {
  const fs::path folder = path_.parent_path();
  std::error_code failed;
  fs::create_directories(folder, failed);
  // Not the database itself, which every reader could lock too.
  UniqueFd lock(open((folder / "history.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock) {
    if (failed) errno = failed.value();
    if (errno == ENOSPC || errno == EDQUOT) {
      return Failure("cannot write the history {}: its disk is full", path_.native());
    }
    return Misuse("cannot keep the history in {}: {}; name a --state-dir that this user may write",
                  folder.native(), ErrnoText());
  }
  if (flock(lock.Get(), LOCK_EX | LOCK_NB) != 0) {
    return Misuse("another `giveway ui` records in {}: end it, or name another --state-dir",
                  folder.native());
  }
  lock_ = std::move(lock);
  return {};
}

Result<> Store::Connect() {
  if (auto locked = lock_ || !Lasting() ? Result<>() : Lock(); !locked) return locked;
  auto database = std::make_unique<Database>(Lasting() ? path_.native() : ":memory:",
                                             SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  sqlite3* const handle = database->Connection().getHandle();
  // Until the file is known to be ours and sound, not even closing it may write to it.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  const bool blank = IsBlank(*database);
  if (auto ours = blank ? Result<>() : RefuseForeign(*database); !ours) return ours;
  if (std::error_code unknown;
      !blank && fs::file_size(path_, unknown) <= kMostBytesToCheck &&
      database->Connection().execAndGet("PRAGMA quick_check(1)").getString() != "ok") {
    ThrowDamaged("its check fails");
  }
  sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
  // A reader that may not write the folder needs the log's files to be there, even after we end.
  FileControl(*database, SQLITE_FCNTL_PERSIST_WAL, 1);
  database->Connection().exec(Lasting() ? kFilePragmas : kMemoryPragmas);
  if (blank) CreateTables(*database);
  writer_ = std::move(database);
  return {};
}

Result<> Store::RefuseForeign(Database& database) const {
  if (database.Int("PRAGMA application_id") != kApplicationId) {
    return Misuse("{} is not a history of Giveway's: name another --state-dir", path_.native());
  }
  if (const std::int64_t version = *database.Int("PRAGMA user_version"); version != kVersion) {
    return Misuse(
        "the history {} has format {}, and this release knows only {}: use the release that wrote "
        "it, or name another --state-dir",
        path_.native(), version, kVersion);
  }
  return {};
}

Result<> Store::Explain(const SQLite::Exception& error, std::string_view verb) const {
  const std::string name = Lasting() ? path_.native() : "in memory";
  if (IsDamage(error)) {
    return Misuse(
        "the history {} is damaged ({}): restore it from a backup, or move its folder's files "
        "away to begin a new one",
        name, error.what());
  }
  const int code = error.getErrorCode();
  // Creating a file or growing the log's index fails with other codes.
  std::error_code unknown;
  if (code == SQLITE_FULL || fs::space(path_.parent_path(), unknown).available < kLeastRoom) {
    return Failure("cannot {} the history {}: {}", verb, name,
                   Lasting() ? "its disk is full" : "it has reached 256 MiB; use --state-dir");
  }
  if (code == SQLITE_READONLY || code == SQLITE_CANTOPEN) {
    return Misuse(
        "cannot {0} the history {1} ({2}): let this user {0} it, and its -wal and -shm files", verb,
        name, error.what());
  }
  return Failure("cannot {} the history {}: {}", verb, name, error.what());
}

}  // namespace giveway::history
