// What is still on a cordoned host, and whether it can be switched off.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace giveway::status {

struct Reading;

// One application's part of it.
struct Remainder {
  std::string id;
  std::string name;
  std::string user;
  int executors = 0;  // that have yet to be emptied
  int emptied = 0;    // those that only take up room, and may be switched off with the host
  // Absent if unknown.
  std::optional<std::int64_t> cache_bytes;
  std::optional<std::int64_t> parked_bytes;
  std::optional<std::int64_t> shuffle_bytes;
  std::vector<std::string> obstacles;  // clauses; none if it would lose nothing
  std::string sentence;                // whose it is, and what is there

  static void Fields(auto& self, auto&& field) {
    field("id", self.id);
    field("name", self.name);
    field("user", self.user);
    field("executors", self.executors);
    field("emptied", self.emptied);
    field("cache_bytes", self.cache_bytes);
    field("parked_bytes", self.parked_bytes);
    field("shuffle_bytes", self.shuffle_bytes);
    field("obstacles", self.obstacles);
    field("sentence", self.sentence);
  }
};

struct CordonRow {
  std::string host;
  bool safe = false;     // to switch off
  std::string sentence;  // that says so, or why not
  std::vector<Remainder> applications;
  std::string advice;  // while the manager may start executors there: how to stop that

  static void Fields(auto& self, auto&& field) {
    field("host", self.host);
    field("safe", self.safe);
    field("sentence", self.sentence);
    field("applications", self.applications);
    field("advice", self.advice);
  }
};

[[nodiscard]] CordonRow DescribeCordon(const Reading& reading, const std::string& host);

}  // namespace giveway::status
