#include "agent/sim/model/fleet.h"

#include <algorithm>

#include "agent/runtime/loop.h"

namespace giveway::sim {
namespace {

constexpr Millis kPluginTimeout{5000};
constexpr Millis kRestartAfter{250};

}  // namespace

class Fleet::DriverLine final : public driver::Driver {
 public:
  DriverLine(Member& member, const EventClock& clock) : member_(member), clock_(clock) {}

  Result<driver::Report> Read() override {
    return Ask<driver::Report>([&] {
      member_.reported_at = clock_.Now();
      return member_.driver.Report();
    });
  }

  Result<> Send(const driver::Orders& orders) override {
    return Ask<void>([&] { return member_.driver.Obey(orders); });
  }

 private:
  template <typename T>
  Result<T> Ask(const auto& serve) {
    std::optional<Result<T>> answer;
    const bool answered = member_.process.Call(Fault::Kind::kDriverPauses, kPluginTimeout, [&] {
      if (member_.driver.Running()) answer = serve();
    });
    return answered && answer ? std::move(*answer) : Failure("the driver does not answer");
  }

  Member& member_;
  const EventClock& clock_;
};

class Fleet::ManagerLine final : public cluster::Manager {
 public:
  ManagerLine(Fleet& fleet, Process& process, Millis timeout)
      : fleet_(fleet), process_(process), timeout_(timeout) {}

  Result<cluster::View> Read(const cluster::Reported& /*reported*/) override {
    ++fleet_.load_.manager_reads;
    cluster::View view;
    if (process_.Call(Fault::Kind::kManagerSilent, timeout_, [&] { view = fleet_.ManagersView(); }))
      return view;
    return Failure("the manager does not answer");
  }

 private:
  Fleet& fleet_;
  Process& process_;
  Millis timeout_;
};

std::string Fleet::Member::Waiting() const {
  if (agent == nullptr) return "";
  if (!problem.empty()) return "nothing is moved because " + problem;
  for (const policy::Standing& standing : agent->LastDecision().standings) {
    if (standing.application == driver.Work().identity.id) return standing.waiting;
  }
  return "";
}

Fleet::Fleet(const Scenario& scenario, EventClock& clock, Cluster& cluster, Options options)
    : scenario_(scenario),
      clock_(clock),
      cluster_(cluster),
      options_(std::move(options)),
      chance_(scenario.seed, 0),
      faults_(scenario.faults, clock),
      config_{.settings = scenario.settings},
      changed_config_{.settings = scenario.change.value_or(Change()).settings},
      store_(clock, chance_, load_),
      // Only a fault holds a write up for long.
      references_(clock, scenario.faults.empty() ? Millis{100} : 4 * kSilenceLimit),
      view_{.url = "http://master", .nodes = scenario.nodes},
      diversion_([this](std::string_view line) { Log(line); }) {
  for (Driver& driver : cluster.Drivers()) {
    const std::string& id = driver.Work().identity.id;
    Member& member = members_.emplace_back(driver, clock, faults_, chance_, config_);
    for (const Fault& fault : scenario.faults) {
      if (!fault.Concerns(id)) continue;
      for (const Millis time : {fault.at, fault.Ends()}) {
        clock.After(time, [this, &member] { Supervise(member); });
      }
    }
    if (!scenario.change) continue;
    const Millis reached = scenario.change->at + chance_.UpTo(scenario.change->over);
    if (reached > scenario.change->stalls_at.value_or(reached)) continue;
    clock.After(reached, [this, &member] { member.config = &changed_config_; });
  }
  cluster.on_news = [this](const Driver& driver) {
    members_[cluster_.IndexOf(driver)].process.Ring();
  };
  cluster.on_arrival_or_end = [this](const Driver& driver) {
    Supervise(members_[cluster_.IndexOf(driver)]);
  };
}

Fleet::~Fleet() {
  options_.log = nullptr;
  for (Member& member : members_) member.process.Kill();
}

// Starts or ends the agent's process, whichever is called for now.
void Fleet::Supervise(Member& member) {
  using enum Fault::Kind;
  Process& process = member.process;
  if (!member.driver.Running() || !member.driver.Work().has_agent) return process.Stop();
  if (process.Suffers(kAgentDies)) return process.Kill();
  if (process.Suffers(kAgentStops)) return process.Stop();
  const bool older_rules = process.Suffers(kOlderRules);
  if (process.Running()) {
    if (older_rules != member.older_rules) process.Stop();
    return;
  }
  if (fits_) fits_ = CheckSize(PresentSize(), clock_.Now());
  if (!fits_) return;
  member.older_rules = older_rules;
  process.Start([this, &member] {
    if (fits_) RunAgent(member);
    clock_.After(kRestartAfter, [this, &member] { Supervise(member); });
  });
}

Size Fleet::PresentSize() const {
  Size size{.nodes = std::ssize(scenario_.nodes)};
  for (const Member& member : members_) {
    if (!member.driver.Running()) continue;
    size.agents += member.driver.Work().has_agent ? 1 : 0;
    ++size.applications;
    size.executors += std::ssize(member.driver.Executors());
  }
  return size;
}

void Fleet::RunAgent(Member& member) {
  Process& process = member.process;
  DriverLine line(member, clock_);
  board::Board* watched = nullptr;
  auto board = board::OverStore(store_.Connect(process,
                                               [&] {
                                                 if (watched->TakeNews()) process.Ring();
                                               }),
                                process, options_.stored_format ? board::ZlibCodec() : references_);
  watched = board.get();
  const auto decide = [&](const auto& settings, const policy::Snapshot& snapshot,
                          const auto& memory) {
    ++load_.decisions;
    if (std::ranges::any_of(snapshot.applications, &policy::Application::other_plan)) {
      ++load_.decisions_in_a_rollout;
    }
    if (!member.older_rules) return options_.rules.decide(settings, snapshot, memory);
    policy::Snapshot as_then = snapshot;
    as_then.first_rules = true;
    return options_.rules.decide(settings, as_then, memory);
  };
  const config::Config* read = member.config;
  runtime::Agent agent({
      .config = *read,
      .actuator = runtime::MakeLiveActuator(line),
      .board = std::move(board),
      .reload =
          [&] { return std::exchange(read, member.config) == member.config ? nullptr : read; },
      .connect = [&](const auto& /*access*/, Millis timeout) -> std::unique_ptr<cluster::Manager> {
        return std::make_unique<ManagerLine>(*this, process, timeout);
      },
      .clock = process,
      .rules = {decide, member.older_rules ? 1 : options_.rules.version},
  });
  member.agent = &agent;
  member.problem = "its agent is starting";
  const auto note = [&](const auto& /*report*/, const std::string& problem) {
    ++load_.rounds;
    member.problem = problem;
  };
  runtime::Loop{.agent = agent,
                .driver = line,
                .clock = process,
                .sleep = std::bind_front(&Process::Sleep, &process),
                .after_round = note,
                .ends_with_driver = true}
      .Run(line.Read());
  // Others run while its destructor waits for the board.
  member.agent = nullptr;
}

void Fleet::Log(std::string_view line) const {
  if (!options_.log) return;
  for (const Member& member : members_) {
    if (member.process.HasControl())
      options_.log(clock_.Now(), member.driver.Work().identity.id, line);
  }
}

const cluster::View& Fleet::ManagersView() {
  if (clock_.Now() < view_lasts_until_) return view_;
  view_lasts_until_ = clock_.Now() + chance_.UpTo(scenario_.view_lag);
  view_.applications.clear();
  for (const Driver& driver : cluster_.Drivers()) {
    if (driver.Running()) cluster_.List(driver, view_.applications.emplace_back());
  }
  return view_;
}

}  // namespace giveway::sim
