// An event loop with its share of the connections. It never waits for a disk: a connection that
// has to is lent to a DiskPool for one turn.
#pragma once

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <cstdint>
#include <list>
#include <string>
#include <thread>

#include "common/file.h"
#include "sidecar/server/connection.h"
#include "sidecar/server/context.h"
#include "sidecar/server/disk_pool.h"

namespace giveway::shuffle {

// The public calls are for other threads, and take effect soon after.
class NetworkThread {
 public:
  struct Shared {
    Context& context;
    SSL_CTX* tls;
    DiskPool& files_pool;
    DiskPool& registry_pool;
    std::chrono::milliseconds idle_timeout;  // 0 means none
  };

  explicit NetworkThread(const Shared& shared);
  ~NetworkThread() { Stop(); }

  void Adopt(UniqueFd socket, std::string peer, std::int64_t first_stream_id);
  // The server is full: closes a few connections that have been quiet for a while.
  void MakeRoom();
  // Closes the connections that are between requests.
  void CloseFinished();
  void Stop();

  [[nodiscard]] std::size_t Load() const { return load_; }
  // When the loop was last seen turning.
  [[nodiscard]] Clock::time_point Heartbeat() const { return heartbeat_; }

 private:
  struct Client {
    Client(NetworkThread& owner, UniqueFd accepted, std::string peer, std::int64_t first_stream_id);
    Client(const Client&) = delete;
    ~Client();

    UniqueFd descriptor;
    boost::asio::posix::stream_descriptor socket;  // borrows the descriptor
    Connection connection;
    bool awaits_socket = false;  // otherwise another thread may be using the connection
    bool evicted = false;
  };
  using Clients = std::list<Client>;

  void Proceed(Clients::iterator client, Wait wait);
  void AwaitSocket(Clients::iterator client, boost::asio::posix::descriptor_base::wait_type event);
  void Lend(Clients::iterator client, DiskPool& pool, Permit permit);
  static void Evict(Client& client);
  void Tick();
  void CountOut();

  const Shared shared_;
  boost::asio::io_context loop_{1};
  boost::asio::steady_timer timer_{loop_};
  Clients clients_;
  std::atomic<std::size_t> load_ = 0;
  std::atomic<Clock::time_point> heartbeat_ = Clock::now();
  std::thread thread_;
};

}  // namespace giveway::shuffle
