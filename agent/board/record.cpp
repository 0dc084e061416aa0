#include "agent/board/record.h"

#include <algorithm>

#include "common/json_fields.h"

namespace giveway::board {
namespace {

// Far above any real count, size or time, and low enough that the policy's sums cannot overflow.
constexpr std::int64_t kMaxAmount = std::int64_t{1} << 46;
constexpr std::int64_t kMaxObjects = 60'000;  // about 10,000 executors
constexpr std::int64_t kMaxExecutorMillicores = 100'000'000;

// True if no number anywhere in `value` is negative or enormous.
template <typename T>
bool Possible(const T& value) {
  if constexpr (std::same_as<T, bool> || std::is_enum_v<T> || std::same_as<T, std::string>) {
    return true;
  } else if constexpr (std::is_arithmetic_v<T>) {
    return value >= 0 && static_cast<double>(value) <= static_cast<double>(kMaxAmount);
  } else if constexpr (std::same_as<T, policy::Millis>) {
    return Possible(value.count());
  } else if constexpr (json::kIsA<T, std::optional>) {
    return !value || Possible(*value);
  } else if constexpr (json::kIsA<T, std::vector>) {
    return std::all_of(value.begin(), value.end(), [](const auto& item) { return Possible(item); });
  } else if constexpr (json::kIsA<T, std::map>) {
    return std::all_of(value.begin(), value.end(),
                       [](const auto& item) { return Possible(item.second); });
  } else {
    bool possible = true;
    T::Fields(value, [&](std::string_view name, const auto& field) {
      possible = possible && (name == "priority" || Possible(field));
    });
    return possible;
  }
}

}  // namespace

std::string EncodeRecord(const Record& record) { return json::Encode(record); }

Result<Record> DecodeRecord(std::string_view text) {
  // An empty object takes three bytes here, and hundreds in memory.
  if (std::count(text.begin(), text.end(), '{') > kMaxObjects) return Failure("it lists too much");
  auto record = json::Decode<Record>(text);
  if (!record) return record;
  if (record->version != kRecordVersion) return Failure("format {} is unknown", record->version);
  if (!Possible(*record) || record->application.executor_size.millicores > kMaxExecutorMillicores) {
    return Failure("it holds an impossible number");
  }
  return record;
}

}  // namespace giveway::board
