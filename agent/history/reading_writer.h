// Turns readings into rows. It remembers what it has written, so that a reading writes only what
// has changed, and must therefore be replaced if a transaction is undone.
#pragma once

#include <set>
#include <tuple>
#include <unordered_map>

#include "agent/history/loans.h"
#include "agent/history/timeline.h"
#include "agent/history/waits.h"

namespace giveway::history {

class ReadingWriter {
 public:
  ReadingWriter(Database& database, Time now);

  // With a `gap`, the reading before this one does not stand for the time since.
  void Note(const status::Status& status, const Loans& loans, Time now, std::optional<GapCause> gap,
            const Retention& retention);

 private:
  struct Followed {
    Key key = 0;
    Key holder = 0;
    std::int64_t reading = 0;  // the last that listed it
    std::tuple<std::string, std::string, std::string> names;
    std::optional<std::tuple<int, int, int, std::string, std::vector<std::string>, std::string,
                             std::string, std::string, std::string>>
        present;
    WaitLog waits;
  };

  struct Keys {
    Key application = 0;
    Key holder = 0;
  };

  Key HolderOf(const std::string& user, const std::string& consumer);
  Keys KeysOf(const std::string& id);
  void NoteResources(const status::Status& status);
  void PutAmounts(const status::Amounts& amounts, std::size_t (*place)(std::size_t),
                  Entry& entry) const;
  Followed& Follow(const status::ApplicationRow& row);
  void NoteApplications(const status::Status& status, const Loans& loans);
  void EndTheAbsent();
  void NoteReclaims(const status::Status& status, bool afresh);
  void NoteControls(const status::Status& status, bool afresh);

  Database& database_;
  std::vector<std::string> resources_;
  Time until_;  // the end of what has been seen, and so of whatever this reading lacks
  Time now_ = 0;
  std::int64_t reading_ = 0;
  std::vector<Entry> rates_;                            // of the last reading
  std::unordered_map<std::string, Followed> followed_;  // by id
  std::map<std::pair<std::string, std::string>, Key> holders_;
  Time holders_marked_ = 0;
  std::set<std::uint64_t> reclaims_;  // digests of those in the last reading
  bool any_under_way_ = false;
  std::uint64_t controls_ = 0;
};

}  // namespace giveway::history
