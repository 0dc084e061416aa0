// What the agent sleeps on between two rounds.
#pragma once

#include "agent/board/board.h"
#include "common/file.h"

namespace giveway::runtime {

class Wakeups {
 public:
  // Construct before any thread starts: it blocks the signals that it reads. An `attached` agent is
  // its driver's child: it leaves the driver's process group, whose interrupts are meant for the
  // notebook's cell, and ends when its standard input closes.
  explicit Wakeups(bool attached);

  void Watch(board::Board& board);

  // From any thread.
  void Ring() const;

  // Sleeps at least `shortest` and at most `longest`. False if the agent is to end.
  [[nodiscard]] bool Sleep(policy::Millis shortest, policy::Millis longest);

  [[nodiscard]] bool DriverEnded() const { return driver_ended_; }

 private:
  bool attached_;
  bool driver_ended_ = false;
  UniqueFd signals_;
  UniqueFd bell_;
  board::Board* board_ = nullptr;
  int board_fd_ = -1;
};

}  // namespace giveway::runtime
