// Giveway in the simulated cluster: one agent per application, each with its own view, clock and
// memory, and a board between them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/policy/decide.h"
#include "agent/sim/model/cluster.h"

namespace giveway::sim {

using Decider = std::function<policy::Decided(const policy::Settings&, const policy::Snapshot&,
                                              const policy::Memory&)>;

class Agents {
 public:
  Agents(const Scenario& scenario, Clock& clock, Cluster& cluster, Decider decide);
  Agents(const Agents&) = delete;
  Agents& operator=(const Agents&) = delete;

  // Why the application gets no more, by its agent's last decision.
  [[nodiscard]] const std::string& Waiting(std::size_t index) const {
    return agents_[index].waiting;
  }

 private:
  // What an agent publishes.
  struct Record {
    struct Entry {
      std::string id;
      std::optional<policy::ExecutorFacts> facts;
      std::optional<policy::Draining> draining;
    };

    Millis at{0};
    const policy::Settings* decision = nullptr;
    int wanted = 0;
    std::optional<int> cap;
    std::optional<Millis> idle_for;
    policy::Work work;
    policy::Notice notice;
    std::vector<Entry> executors;  // in the manager's order
  };

  struct Agent {
    int deaths = 0;    // that last
    int silences = 0;  // likewise, of the manager
    const policy::Settings* decision = nullptr;
    Millis clock_offset{0};
    policy::Memory memory;
    policy::Snapshot view;
    Millis view_lasts_until{0};
    std::optional<Millis> wakes_at;
    std::optional<Record> record;
    std::string waiting;
  };

  void ScheduleFault(const Fault& fault, std::size_t index);
  void Stir(Millis within);
  void Wake(std::size_t index, Millis within);
  void Step(std::size_t index);
  void Observe(std::size_t index);
  void Publish(std::size_t index);
  void Act(std::size_t index, const policy::Decision& decision);
  static void Merge(const Record& record, policy::Application& listing);

  const Scenario& scenario_;
  Clock& clock_;
  Cluster& cluster_;
  Decider decide_;
  Chance chance_;
  std::vector<Agent> agents_;  // by driver
  std::optional<Millis> stirred_at_;
};

}  // namespace giveway::sim
