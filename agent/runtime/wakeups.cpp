#include "agent/runtime/wakeups.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include "common/clock.h"

namespace giveway::runtime {

Wakeups::Wakeups(bool attached)
    : attached_(attached), bell_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t ending;
  sigemptyset(&ending);
  sigaddset(&ending, SIGTERM);
  for (const int from_terminal : {SIGINT, SIGHUP}) {
    if (attached) {
      std::signal(from_terminal, SIG_IGN);
    } else {
      sigaddset(&ending, from_terminal);
    }
  }
  if (attached) setsid();
  pthread_sigmask(SIG_BLOCK, &ending, nullptr);
  signals_ = UniqueFd(signalfd(-1, &ending, SFD_CLOEXEC));
}

void Wakeups::Watch(board::Board& board) {
  board_ = &board;
  board_fd_ = board.Watch();
}

void Wakeups::Ring() const { eventfd_write(bell_.Get(), 1); }

bool Wakeups::Sleep(policy::Millis shortest, policy::Millis longest) {
  const policy::Millis start = MonotonicNow();
  policy::Millis end = start + std::max(shortest, longest);
  do {
    // Asking for no event on standard input still reports that it has closed.
    std::array<pollfd, 4> sources = {{{signals_.Get(), POLLIN},
                                      {attached_ ? STDIN_FILENO : -1, 0},
                                      {bell_.Get(), POLLIN},
                                      {board_fd_, POLLIN}}};
    poll(sources.data(), sources.size(),
         static_cast<int>(std::max<std::int64_t>(0, (end - MonotonicNow()).count())));
    const auto& [signal, driver, bell, board] = sources;
    driver_ended_ = driver.revents != 0;
    if (signal.revents != 0 || driver_ended_) return false;
    eventfd_t rings = 0;
    if (bell.revents != 0) eventfd_read(bell_.Get(), &rings);
    if ((board.revents != 0 && board_->TakeNews()) || rings > 0) end = start + shortest;
  } while (MonotonicNow() < end);
  return true;
}

}  // namespace giveway::runtime
