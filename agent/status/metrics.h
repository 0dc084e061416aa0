// Prometheus metrics, of an agent and of `giveway ui`.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/http/server.h"
#include "agent/status/model.h"

namespace giveway::status {

// One scrape's samples. Values with the same name and labels add up.
class Exposition {
 public:
  using Labels = std::map<std::string, std::string>;

  explicit Exposition(std::string prefix) : prefix_(std::move(prefix)) {}

  // A name that ends in _total is a counter's, and any other a gauge's.
  void Add(const std::string& name, std::string_view help, double value, Labels labels = {});

  [[nodiscard]] http::WebReply Reply() const;

 private:
  struct Family {
    std::string help;
    std::map<Labels, double> values;
  };

  std::string prefix_;
  std::map<std::string, Family> families_;
};

// Counts each reclaim once, when it has ended, although records repeat it for as long as they live.
class ReclaimTally {
 public:
  // What has ended by the first call is not counted, or a restart would report old losses as new.
  void Note(const std::vector<policy::Reclaim>& reclaims, policy::Millis now);

  // Every series is there from the start, so that its first increase shows.
  void Export(Exposition& out) const;

 private:
  struct Listed {
    policy::Millis at{0};
    std::int64_t lost_bytes = 0;
  };

  bool started_ = false;
  // Each one that has ended, as it was last listed, by application and number.
  std::map<std::pair<std::string, std::int64_t>, Listed> listed_;
  std::map<std::pair<std::string, policy::ReclaimState>, double> counts_;  // by reason
  double seconds_ = 0;
  double moved_bytes_ = 0;
  double parked_bytes_ = 0;
  double lost_bytes_ = 0;
  double killed_tasks_ = 0;
};

// The gauges of `giveway ui`.
void ExportConfigState(const std::string& error, Exposition& out);
void ExportCluster(const Status& status, Exposition& out);

// The gauges of one agent, about its own application.
void ExportAgent(const snapshot::DecisionInput& input, const policy::Standing& own,
                 Exposition& out);

}  // namespace giveway::status
