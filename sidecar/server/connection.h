// Moves bytes between a socket and its session. Any thread may give it a turn, one at a time.
// It reads only when every earlier request has been answered and sent: that is the back-pressure.
#pragma once

#include <optional>
#include <string>

#include "sidecar/security/channel.h"
#include "sidecar/server/context.h"
#include "sidecar/server/session.h"

namespace giveway::shuffle {

// What has to happen before a connection's next turn.
enum class Wait { kNothing, kReadable, kWritable, kFilesPermit, kRegistryPermit, kClosed };

class Connection {
 public:
  // The socket is non-blocking and not owned. A null `tls` means none.
  Connection(Context& context, int socket, SSL_CTX* tls, std::string peer,
             std::int64_t first_stream_id);

  // Works until it has to wait, or has had its share of the thread.
  [[nodiscard]] Wait TakeTurn(Permit permit);

  [[nodiscard]] const Session& Conversation() const { return session_; }
  // When a reply last moved. Requests do not count, so a trickle of bytes keeps nothing alive.
  [[nodiscard]] Clock::time_point LastProgress() const { return last_progress_; }

 private:
  Wait Work(Permit permit);
  std::optional<Wait> Flush(Permit permit, Clock::time_point deadline);
  std::optional<Wait> Receive();
  Wait WaitAfter(const Transfer& stalled);

  Context& context_;
  Channel channel_;
  Session session_;
  Need need_ = Need::kInput;
  bool socket_drained_ = false;
  Clock::time_point last_progress_ = Clock::now();
};

}  // namespace giveway::shuffle
