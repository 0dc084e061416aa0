// The names of an application's keys in a store.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "agent/policy/snapshot.h"

namespace giveway::board {

inline constexpr std::string_view kRecordKeyPrefix = "record-";
// On etcd, it must sort among the keys that everybody watches.
inline constexpr std::string_view kControlKeyPrefix = "set-";

// With an `account`, the key is in a folder that the store can reserve for that account.
[[nodiscard]] std::string RecordKey(const policy::Application& application,
                                    std::optional<std::string_view> account);
// A record goes when its agent dies. The marker stays, and tells that there was one.
[[nodiscard]] std::string MarkerKey(const policy::Application& application,
                                    std::optional<std::string_view> account);

[[nodiscard]] bool IsRecordKey(std::string_view key);
[[nodiscard]] bool IsMarkerKey(std::string_view key);

}  // namespace giveway::board
