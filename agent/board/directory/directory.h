// A board in a directory that many Unix users can write to.
#pragma once

#include "agent/board/board.h"

namespace giveway::board {

[[nodiscard]] std::unique_ptr<Board> OpenDirectory(const std::string& path,
                                                   const config::BoardAccess& access);

}  // namespace giveway::board
