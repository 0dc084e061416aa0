// etcd's work is per event and watcher, so it must not send each record to each agent. The holder
// of a leadership watches the records, and writes their changes as one value with each
// announcement.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "agent/board/store/store.h"

namespace giveway::board {

// The keys before this, which are the records, are relayed. Everybody watches the rest.
inline constexpr std::string_view kRelayKeyPrefix = "relay-";

[[nodiscard]] inline std::string RelayKeyOf(const std::string& leadership) {
  return std::string(kRelayKeyPrefix) + leadership;
}

// Every change of a relayed key after revision `since`, and up to `through`.
struct Relay {
  static constexpr int kVersion = 1;

  struct Change {
    std::string key;
    std::optional<std::string> value;  // absent if it was removed
    std::int64_t revision = 0;
    policy::Millis age{0};

    static void Fields(auto& self, auto&& field) {
      field("key", self.key);
      field("value", self.value);
      field("revision", self.revision);
      field("age_ms", self.age);
    }
  };

  int version = 0;
  std::int64_t since = 0;
  std::int64_t through = 0;
  std::vector<Change> changes;

  static void Fields(auto& self, auto&& field) {
    field("version", self.version);
    field("since", self.since);
    field("through", self.through);
    field("changes", self.changes);
  }
};

// Absent unless it is a relay of this release's format, and could have been written at `revision`.
[[nodiscard]] std::optional<Relay> DecodeRelay(std::string_view text, std::int64_t revision);

// What the holder has yet to pass on.
class RelayLog {
 public:
  explicit RelayLog(std::int64_t since) : since_(since) {}

  void Note(Relay::Change change);
  // If the changes take more than `most_bytes` it leaves a gap, which readers fill from etcd.
  [[nodiscard]] std::string Compose(std::int64_t through, std::size_t most_bytes);
  // What was composed last has been written.
  void Passed();

 private:
  std::int64_t since_;
  std::int64_t composed_through_ = since_;
  std::deque<std::pair<Relay::Change, Instant>> changes_;
};

}  // namespace giveway::board
