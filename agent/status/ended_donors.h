// A record goes with its agent, so a reclaim could begin and end between two readings unseen. This
// reads the last records of the applications that were listed a moment ago.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/board/board.h"
#include "agent/cluster/manager.h"

namespace giveway::status {

class EndedDonors {
 public:
  // Call it with each reading. `reclaims` stay in the order of their start.
  void AddReclaims(board::Board& board, const cluster::View& view, const board::Entries& entries,
                   std::vector<policy::Reclaim>& reclaims);

 private:
  struct Listed {
    policy::Application application;  // only what names its record
    policy::Millis at{0};
  };

  std::map<std::string, Listed> listed_;  // by id
};

}  // namespace giveway::status
