// Where agents publish their own record and read each other's.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "agent/board/record.h"

namespace giveway::board {

// A record whose sequence has not moved for this long is that of a dead or frozen agent.
inline constexpr policy::Millis kSilenceLimit{5000};

struct Entry {
  Record record;
  bool live = false;
};

using Entries = std::map<std::string, Entry>;  // by application id

class Board {
 public:
  // Withdraws the record.
  virtual ~Board() = default;

  // `urgent` wakes the other agents, which otherwise see it at their next look.
  [[nodiscard]] virtual Result<> Publish(Record record, bool urgent) = 0;

  // The records of the applications that the manager lists, if their owners wrote them. `now` is
  // the reader's monotonic clock.
  [[nodiscard]] virtual Result<Entries> Read(const std::vector<policy::Application>& listed,
                                             policy::Millis now) = 0;

  // The addresses of the managers that running agents use.
  [[nodiscard]] virtual std::vector<std::string> ManagerUrls() = 0;

  // A descriptor that becomes readable on possible news, or -1. TakeNews says whether it was any.
  [[nodiscard]] virtual int Watch() = 0;
  [[nodiscard]] virtual bool TakeNews() = 0;
};

// An empty `url` means the default board.
[[nodiscard]] Result<std::unique_ptr<Board>> Open(const std::string& url);

}  // namespace giveway::board
