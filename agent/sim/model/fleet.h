// Runs the real agent beside each simulated driver, as the plugin would.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "agent/runtime/agent.h"
#include "agent/sim/model/cluster.h"
#include "agent/sim/model/size.h"
#include "agent/sim/model/store.h"
#include "common/log.h"

namespace giveway::sim {

class Fleet {
 public:
  struct Options {
    runtime::Rules rules;
    bool stored_format = false;  // values are packed as on a real board, which is far slower
    // Gets the lines that agents log.
    std::function<void(Millis now, std::string_view application, std::string_view line)> log;
  };

  // One application's agent, through all of its restarts.
  struct Member {
    Member(Driver& served, EventClock& clock, Faults& faults, Chance& chance,
           const config::Config& first)
        : driver(served),
          process(served.Work().identity.id, clock, faults, chance),
          config(&first) {}

    Driver& driver;
    Process process;
    const config::Config* config;
    const runtime::Agent* agent = nullptr;  // while it runs
    bool older_rules = false;
    std::string problem;                // of its last round
    std::optional<Millis> reported_at;  // when its driver last answered it

    // Why the application gets no more, by the agent's last decision.
    [[nodiscard]] std::string Waiting() const;
  };

  Fleet(const Scenario& scenario, EventClock& clock, Cluster& cluster, Options options);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;
  ~Fleet();

  [[nodiscard]] const std::deque<Member>& Members() const { return members_; }  // by workload
  [[nodiscard]] const Load& LoadSoFar() const { return load_; }
  [[nodiscard]] const std::vector<bool>& FaultsReached() const { return faults_.Reached(); }
  // Once the cluster has outgrown the simulator, no more agents are started.
  [[nodiscard]] const Result<>& Fits() const { return fits_; }

 private:
  class DriverLine;
  class ManagerLine;

  void Supervise(Member& member);
  [[nodiscard]] Size PresentSize() const;
  void RunAgent(Member& member);
  void Log(std::string_view line) const;
  const cluster::View& ManagersView();

  const Scenario& scenario_;
  EventClock& clock_;
  Cluster& cluster_;
  Options options_;
  Chance chance_;
  Faults faults_;
  Load load_;
  Result<> fits_;
  config::Config config_;
  config::Config changed_config_;
  StoreServer store_;
  ReferenceCodec references_;
  cluster::View view_;
  Millis view_lasts_until_{0};
  std::deque<Member> members_;
  log::Diversion diversion_;
};

}  // namespace giveway::sim
