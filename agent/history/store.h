// The history's database: a file, or memory. docs/reference/formats.md describes its tables.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

#include "agent/history/database.h"
#include "common/file.h"
#include "common/result.h"

namespace giveway::history {

inline constexpr const char* kFileName = "history.db";

// A failure that needs somebody to act, such as damage or another writer, is a misuse. One that may
// pass by itself, such as a full disk, is not.
class Store {
 public:
  using Work = std::function<void(Database&)>;

  // With no `folder`, it is in memory. Opens nothing yet.
  explicit Store(const std::string& folder = {});

  [[nodiscard]] bool Lasting() const { return !path_.empty(); }

  // In one transaction, which a call from within `work` joins. For one thread at a time. The first
  // call creates the file if need be, and keeps other writers out from then on.
  [[nodiscard]] Result<> Write(const Work& work);

  // From any thread, and beside a writer in any process. `work` sees one state throughout.
  [[nodiscard]] Result<> Read(const Work& work) const;

 private:
  [[nodiscard]] Result<> Lock();
  [[nodiscard]] Result<> Connect();
  [[nodiscard]] Result<> RefuseForeign(Database& database) const;
  [[nodiscard]] Result<> Explain(const SQLite::Exception& error, std::string_view verb) const;

  std::filesystem::path path_;
  UniqueFd lock_;
  std::optional<Error> damage_;          // once that is found, nothing more is written
  mutable std::recursive_mutex memory_;  // there, readers share the writer's connection
  std::unique_ptr<Database> writer_;
};

}  // namespace giveway::history
