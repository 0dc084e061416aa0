// The read-only HTTP port: /health, /metrics and /applications.
#pragma once

#include <memory>
#include <string>
#include <thread>

#include "common/result.h"
#include "sidecar/server/metrics.h"
#include "sidecar/server/server.h"
#include "sidecar/store/block_store.h"

namespace httplib {
class Server;
}

namespace giveway::shuffle {

class AdminServer {
 public:
  // The arguments must outlive it.
  AdminServer(const Server& server, BlockStore& store, const Metrics& metrics);
  ~AdminServer();

  // Returns the port, which the system chooses if `port` is 0.
  [[nodiscard]] Result<int> Listen(const std::string& address, int port);

 private:
  std::unique_ptr<httplib::Server> http_;
  std::thread thread_;
};

}  // namespace giveway::shuffle
