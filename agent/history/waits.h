// Writes one application's waits: a row for each cause and for whom it is behind.
#pragma once

#include <deque>
#include <limits>
#include <vector>

#include "agent/history/database.h"
#include "agent/status/model.h"

namespace giveway::history {

// The end of a wait that goes on, or of an application that runs.
inline constexpr Time kNotYet = std::numeric_limits<Time>::max();

inline constexpr std::size_t kLongestSentence = 1200;
inline constexpr std::size_t kMostBehind = 8;

class WaitLog {
 public:
  struct Keys {
    Key application = 0;
    Key holder = 0;
    std::vector<Key> behind;
  };

  // Whether the row in force stands for that state too, so that Note has nothing to do.
  [[nodiscard]] bool Covers(const status::ApplicationRow& row) const;
  void Note(Database& database, const status::ApplicationRow& row, const Keys& keys, Time now);
  void Stop(Database& database, Time now);

  // For those that an earlier run left.
  static void StopAll(Database& database, Time now);

 private:
  struct Recent {
    Key key = 0;
    std::string cause;
    std::vector<Key> behind;
    Time stopped = kNotYet;
  };

  // The row to go on with, if any.
  [[nodiscard]] Recent* Choose(const std::string& cause, const std::vector<Key>& behind, Time now);

  std::deque<Recent> recent_;  // the newest first
  Time allowance_from_ = 0;    // each new row moves this on

  // Of the row in force.
  Key current_ = 0;
  std::string cause_;
  std::vector<std::string> behind_;
  bool short_ = false;
};

}  // namespace giveway::history
