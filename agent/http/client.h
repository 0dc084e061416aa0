// HTTP requests with a time limit and a size limit. Redirects are never followed.
#pragma once

#include <chrono>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "common/result.h"

namespace giveway::http {

// An address as a person typed it, with a scheme and without a trailing slash.
[[nodiscard]] Result<std::string> BaseUrl(std::string_view typed);

// For one segment of a path or a query.
[[nodiscard]] std::string Escape(std::string_view text);

struct Reply {
  long status = 0;
  std::string body;
};

// Keeps connections open between requests. For one thread at a time.
class Client {
 public:
  struct Options {
    std::chrono::milliseconds timeout{0};
    std::string bearer_token;
    std::stop_token stop;  // ends a request at once
  };

  explicit Client(Options options);
  ~Client();

  // These fail only if there is no reply at all.
  [[nodiscard]] Result<Reply> Get(const std::string& url);
  [[nodiscard]] Result<Reply> PostJson(const std::string& url, const std::string& body);

  // The body of a reply with status 200.
  [[nodiscard]] Result<std::string> Fetch(const std::string& url);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace giveway::http
