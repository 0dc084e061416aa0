// The controls in force, as one agent last read them. It logs those that come and go.
#pragma once

#include <vector>

#include "agent/board/board.h"

namespace giveway::runtime {

class ControlWatch {
 public:
  // True if they have changed. A board that cannot be read changes nothing.
  bool Update(board::Board& board, std::int64_t now_ms, const policy::Application& own);

  [[nodiscard]] const std::vector<policy::Control>& InForce() const { return controls_; }

 private:
  std::vector<policy::Control> controls_;
};

}  // namespace giveway::runtime
