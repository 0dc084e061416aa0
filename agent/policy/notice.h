// What an agent's policy tells the other agents about its own application, through the board, so
// that agents with different pasts still agree.
#pragma once

namespace giveway::policy {

struct Notice {
  static void Fields(auto& /*self*/, auto&& /*field*/) {}
};

}  // namespace giveway::policy
