#include "agent/history/database.h"

#include <sqlite3.h>

#include <memory>

namespace giveway::history {
namespace {

constexpr int kBusyTimeoutMs = 2000;

void Bind(SQLite::Statement& statement, int index, const Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value.held)) {
    statement.bind(index, *number);
  } else if (const auto* text = std::get_if<const std::string*>(&value.held)) {
    statement.bindNoCopy(index, **text);
  } else if (const auto* blob = std::get_if<Blob>(&value.held)) {
    statement.bindNoCopy(index, blob->bytes.data(), static_cast<int>(blob->bytes.size()));
  } else {
    statement.bind(index);
  }
}

}  // namespace

std::optional<std::int64_t> Row::MaybeInt() {
  const SQLite::Column column = Next();
  return column.isNull() ? std::nullopt : std::optional(column.getInt64());
}

std::string_view Row::Bytes() {
  const SQLite::Column column = Next();
  const auto* bytes = static_cast<const char*>(column.getBlob());
  return {bytes, static_cast<std::size_t>(column.getBytes())};
}

Database::Database(const std::string& path, int flags)
    : connection_(path, flags | SQLITE_OPEN_NOMUTEX, kBusyTimeoutMs) {}

void Database::Each(std::string_view sql, Values values, const std::function<void(Row&)>& visit) {
  auto found = prepared_.find(sql);
  if (found == prepared_.end()) {
    found = prepared_.try_emplace(std::string(sql), connection_, std::string(sql)).first;
  }
  const auto reset = [](SQLite::Statement* used) { used->tryReset(); };
  const std::unique_ptr<SQLite::Statement, decltype(reset)> statement(&found->second);
  for (int index = 0; const Value& value : values) Bind(*statement, ++index, value);
  while (statement->executeStep()) {
    Row row(*statement);
    visit(row);
  }
}

int Database::Run(std::string_view sql, Values values) {
  Each(sql, values, [](Row&) {});
  return connection_.getChanges();
}

Key Database::Insert(std::string_view sql, Values values) {
  Run(sql, values);
  return connection_.getLastInsertRowid();
}

std::optional<std::int64_t> Database::Int(std::string_view sql, Values values) {
  std::optional<std::int64_t> found;
  Each(sql, values, [&](Row& row) { found = row.MaybeInt(); });
  return found;
}

void ThrowDamaged(const char* what) { throw SQLite::Exception(what, SQLITE_CORRUPT); }

}  // namespace giveway::history
