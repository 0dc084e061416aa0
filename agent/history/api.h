// The routes that docs/reference/history.md lists. The page's server and the commands share them.
#pragma once

#include "agent/history/answers.h"
#include "agent/history/store.h"
#include "agent/http/server.h"
#include "agent/status/model.h"

namespace giveway::history {

struct Source {
  const Store& store;
  Time now = 0;
  std::string problem;                      // why nothing is being recorded, if that is known
  const status::Status* present = nullptr;  // if the cluster can be seen
};

// For a path under /api/.
[[nodiscard]] http::WebReply Answer(const Source& source, const http::WebRequest& request);

[[nodiscard]] http::WebReply Refusal(int status, const std::string& why);

// The history's part of /state.
struct Overview {
  About history;
  Chart chart;
  Reclaims ledger;
};

// It never fails: the rest of the page does not depend on it, and `history` tells of the problem.
[[nodiscard]] Overview Survey(const Source& source,
                              const std::map<std::string, std::string>& query);

}  // namespace giveway::history
