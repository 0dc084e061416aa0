// A container that its master has released no longer counts for the application, but it does for
// its node until that has reported its end. Its room would look taken by a stranger meanwhile, and
// be made a second time.
#pragma once

#include <chrono>
#include <vector>

#include "agent/cluster/yarn/replies.h"

namespace giveway::cluster::yarn {

class ReleasedContainers {
 public:
  // Takes those that have left the lists off their nodes' loads. It must see every reading.
  void Discount(Replies& replies, std::chrono::steady_clock::time_point now);

 private:
  struct Seen {
    Container container;
    std::chrono::steady_clock::time_point at;
  };

  std::vector<Seen> seen_;
};

}  // namespace giveway::cluster::yarn
