// The /health and /metrics of `giveway publish`.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "agent/http/server.h"
#include "common/clock.h"
#include "common/result.h"

namespace giveway::status {

class PublisherAdmin {
 public:
  struct Round {
    std::string problem;  // if not empty, the rest is unknown
    bool leads = false;
    std::size_t applications = 0;
    bool partial = false;
  };

  // Null if `port` is 0.
  [[nodiscard]] static Result<std::unique_ptr<PublisherAdmin>> Listen(const std::string& address,
                                                                      int port);

  void Note(const Round& round, const std::string& config_mistake);

 private:
  [[nodiscard]] http::WebReply Answer(const http::WebRequest& request) const;

  mutable std::mutex mutex_;
  Round last_{.problem = "the service is starting"};
  std::string config_mistake_;
  std::chrono::milliseconds noted_at_ = MonotonicNow();
  std::unique_ptr<http::WebServer> server_;  // last, so that it stops first
};

}  // namespace giveway::status
