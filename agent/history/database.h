// One connection to SQLite, for one thread at a time. Every call may throw SQLite::Exception.
#pragma once

#include <SQLiteCpp/Column.h>
#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace giveway::history {

using Key = std::int64_t;   // of a row; 0: none
using Time = std::int64_t;  // milliseconds since the epoch

struct Blob {
  std::string_view bytes;
};

// A statement's parameter. It does not own its text.
struct Value {
  Value(std::nullopt_t) {}
  Value(std::integral auto number) : held(static_cast<std::int64_t>(number)) {}
  Value(std::optional<int> number) : Value(number ? Value(*number) : Value(std::nullopt)) {}
  Value(const std::string& text) : held(&text) {}
  Value(Blob blob) : held(blob) {}

  std::variant<std::monostate, std::int64_t, const std::string*, Blob> held;
};

// Gives the columns one after another.
class Row {
 public:
  explicit Row(SQLite::Statement& statement) : statement_(statement) {}

  std::int64_t Int() { return Next().getInt64(); }  // 0 for null
  std::optional<std::int64_t> MaybeInt();
  std::string Text() { return Next().getString(); }
  // Valid as long as the row is.
  std::string_view Bytes();

 private:
  SQLite::Column Next() { return statement_.getColumn(column_++); }

  SQLite::Statement& statement_;
  int column_ = 0;
};

class Database {
 public:
  using Values = std::initializer_list<Value>;

  Database(const std::string& path, int flags);

  // `visit` may run other statements, but not this one.
  void Each(std::string_view sql, Values values, const std::function<void(Row&)>& visit);
  // Returns how many rows it changed.
  int Run(std::string_view sql, Values values = {});
  // Returns the new row's key.
  Key Insert(std::string_view sql, Values values);
  // The first column of the last row, unless that is null or there is none.
  std::optional<std::int64_t> Int(std::string_view sql, Values values = {});

  [[nodiscard]] SQLite::Database& Connection() { return connection_; }

 private:
  SQLite::Database connection_;
  std::map<std::string, SQLite::Statement, std::less<>> prepared_;
};

// For what SQLite cannot tell: a value that no release would have written.
[[noreturn]] void ThrowDamaged(const char* what);

}  // namespace giveway::history
