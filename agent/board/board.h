// Where agents publish their own record and read each other's, and elect the one that reads the
// manager for all. For one thread at a time. `now` is the caller's monotonic clock.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/board/control.h"
#include "agent/board/record.h"
#include "agent/config/board_address.h"
#include "agent/timing.h"

namespace giveway::board {

inline constexpr std::size_t kMaxBulletinBytes = 64 << 20;

struct Entry {
  Record record;
  bool live = false;
};

using Entries = std::map<std::string, Entry>;  // by application id

// How much a change matters to those who read it.
enum class News { kNone, kChange, kUrgent };

// Who leads, and what the leader last announced.
struct Leadership {
  enum class Holder { kNobody, kUs, kAnother };
  enum class Concern { kOthersOnly, kUnknown, kUs };

  Holder holder = Holder::kNobody;
  std::string head;
  std::optional<policy::Millis> age;    // of `head`, by the reader's clock; absent if unknown
  Concern concern = Concern::kUnknown;  // of the present bulletin, and all since the last reading
  bool crowded = false;                 // the board is known to have many agents
};

// What the leader tells the others.
struct Bulletin {
  std::string_view head;  // small; written each time
  std::string_view body;  // large; written only when it changes
  bool urgent = false;
  // The applications whose agents need heed it, and be woken; absent: all. A board may ignore it.
  std::optional<std::vector<std::string>> concerns;
};

// Takes or keeps the leadership, and wakes nobody.
[[nodiscard]] inline Bulletin NoNews() { return {.concerns = std::vector<std::string>()}; }

class Election {
 public:
  virtual ~Election() = default;

  // An agent takes part in one election at a time: the one that it last named here, in lower-case
  // letters, digits and hyphens. While another leads, only its urgent bulletins and its going wake
  // the agent, and urgent records do not: the leader passes those on.
  [[nodiscard]] virtual Result<Leadership> ReadLeadership(const std::string& name,
                                                          policy::Millis now) = 0;
  // The names of the elections that begin with `prefix` and have a leader, in order. It takes part
  // in none of them.
  [[nodiscard]] virtual std::vector<std::string> Held(const std::string& prefix,
                                                      policy::Millis now) = 0;
  // It is written before the head that it came with, so it can be newer than the one just read.
  [[nodiscard]] virtual Result<std::string> ReadBody() = 0;
  // Takes the leadership if that is vacant. False, with nothing written, if another holds it.
  // Fails as a misuse if the board does not let this account lead.
  [[nodiscard]] virtual Result<bool> Announce(const Bulletin& bulletin, policy::Millis now) = 0;
  virtual void Resign() = 0;
};

class Board {
 public:
  // Withdraws the record, and resigns.
  virtual ~Board() = default;

  // Call it at least every other second. `urgent` wakes the other agents, which otherwise see it in
  // their next round. False if a small change was put off, so that the board has an older record.
  [[nodiscard]] virtual Result<bool> Publish(Record record, bool urgent) = 0;

  // What may have happened to records since the last call; one's own is never urgent. This, Read
  // and ReadLeadership fail if the board cannot be shown to be up to date.
  [[nodiscard]] virtual Result<News> Refresh() = 0;

  // Records may be read a second or two after they were written. This fetches those on their way.
  [[nodiscard]] virtual Result<> CatchUp() { return {}; }

  // The records of the applications that the manager lists, if their owners wrote them.
  [[nodiscard]] virtual Result<Entries> Read(const std::vector<policy::Application>& listed,
                                             policy::Millis now) = 0;

  // One for each kind and target, with those that have run out. They wake nobody, since every agent
  // reads them in every round.
  [[nodiscard]] virtual Result<std::vector<StoredControl>> ReadControls() = 0;
  // These two fail as a misuse if the board does not let this account do that.
  [[nodiscard]] virtual Result<> SetControl(const StoredControl& stored) = 0;
  [[nodiscard]] virtual Result<> LiftControl(const policy::Control& control) = 0;

  // Those in the last record of an application whose agent may have ended. The board keeps such
  // records only for a reader that has called KeepLastRecords before, and Read never gives them.
  virtual void KeepLastRecords() {}
  [[nodiscard]] virtual std::vector<policy::Reclaim> LastReclaims(
      const policy::Application& /*listed*/) {
    return {};
  }

  // The addresses of the managers that running agents use.
  [[nodiscard]] virtual std::vector<std::string> ManagerUrls() = 0;

  [[nodiscard]] virtual Election& GetElection() = 0;

  // A descriptor that becomes readable on possible news, or -1. TakeNews says whether it was any.
  [[nodiscard]] virtual int Watch() = 0;
  [[nodiscard]] virtual bool TakeNews() = 0;
};

// Asks nothing yet: a board that is away fails the calls, until it is back. An empty `url` means
// the default board.
[[nodiscard]] Result<std::unique_ptr<Board>> Open(const std::string& url,
                                                  const config::BoardAccess& access = {});

}  // namespace giveway::board
