// The cluster manager's view of nodes and applications, whichever manager it is.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "agent/policy/snapshot.h"
#include "common/result.h"

namespace giveway::cluster {

struct View {
  std::string url;  // of the manager that answered
  std::vector<policy::Node> nodes;
  // `wanted` is what each asks the manager for. Executors have no facts.
  std::vector<policy::Application> applications;
  std::map<std::string, std::string> driver_urls;  // by application id
};

// The executor ids that applications' own agents report, by application id.
using Reported = std::map<std::string, std::set<std::string>>;

class Manager {
 public:
  virtual ~Manager() = default;

  // Fails rather than return a view that may be wrong. Where `reported` agrees with what was read
  // before, the manager is spared the questions about that application.
  [[nodiscard]] virtual Result<View> Read(const Reported& reported) = 0;
};

// `urls` are the web addresses of one cluster's managers; whichever is active is used.
[[nodiscard]] Result<std::unique_ptr<Manager>> Connect(const std::vector<std::string>& urls,
                                                       policy::Millis timeout);

}  // namespace giveway::cluster
