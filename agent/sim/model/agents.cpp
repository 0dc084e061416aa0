#include "agent/sim/model/agents.h"

#include <algorithm>
#include <utility>

namespace giveway::sim {
namespace {

constexpr Millis kOnEvent{50};
constexpr Millis kUnderContention{200};
constexpr Millis kUsually{1000};
// A live agent never slows to this. Here it only skips decisions on a cluster where nothing moves.
constexpr Millis kWhenStill{5000};
constexpr Millis kStillAfter{5000};
constexpr Millis kRecordLasts{6000};

bool Precedes(const std::string& a, const std::string& b) {
  return a.size() != b.size() ? a.size() < b.size() : a < b;
}

}  // namespace

Agents::Agents(const Scenario& scenario, Clock& clock, Cluster& cluster, Decider decide)
    : scenario_(scenario),
      clock_(clock),
      cluster_(cluster),
      decide_(std::move(decide)),
      chance_(scenario.seed, 0),
      agents_(scenario.workloads.size()) {
  for (std::size_t index = 0; index < agents_.size(); ++index) {
    agents_[index].decision = &scenario.settings;
    agents_[index].clock_offset = chance_.UpTo(std::chrono::hours(1));
    for (const Fault& fault : scenario.faults) ScheduleFault(fault, index);
    if (!scenario.change) continue;
    const Millis reached = scenario.change->at + chance_.UpTo(scenario.change->over);
    if (reached > scenario.change->stalls_at.value_or(reached)) continue;
    clock.After(reached, [this, index] {
      agents_[index].decision = &scenario_.change->settings;
      Stir(kUnderContention);
    });
  }
  cluster.on_demand = [this](const Driver& driver) { Wake(cluster_.IndexOf(driver), Millis{1}); };
  cluster.on_stir = [this] { Stir(kUnderContention); };
}

void Agents::ScheduleFault(const Fault& fault, std::size_t index) {
  if (!fault.application.empty() && fault.application != scenario_.workloads[index].identity.id) {
    return;
  }
  Agent& agent = agents_[index];
  int& count = fault.kind == Fault::Kind::kAgentDies ? agent.deaths : agent.silences;
  clock_.After(fault.at, [this, &agent, &count] {
    ++count;
    if (agent.deaths > 0) agent.memory = {};
    Stir(kUsually);
  });
  if (!fault.lasts) return;
  clock_.After(fault.at + *fault.lasts, [this, &count] {
    --count;
    Stir(kUsually);
  });
}

void Agents::Stir(Millis within) {
  stirred_at_ = clock_.Now();
  for (std::size_t index = 0; index < agents_.size(); ++index) Wake(index, within);
}

void Agents::Wake(std::size_t index, Millis within) {
  Agent& agent = agents_[index];
  if (agent.wakes_at && *agent.wakes_at <= clock_.Now() + within) return;
  if (!scenario_.workloads[index].has_agent || !cluster_.Drivers()[index].Running()) return;
  // Agents are not in step.
  const Millis delay = within - chance_.UpTo(std::min(within / 2, kUnderContention));
  agent.wakes_at = clock_.Now() + delay;
  clock_.After(delay, [this, index] {
    if (agents_[index].wakes_at == clock_.Now()) Step(index);
  });
}

void Agents::Step(std::size_t index) {
  Agent& agent = agents_[index];
  const Driver& driver = cluster_.Drivers()[index];
  agent.wakes_at.reset();
  if (!driver.Running()) agent.view = {};
  if (agent.deaths > 0 || !driver.Running()) return;

  const bool demand_appears = !agent.record || (agent.record->wanted == 0 && driver.Wanted() > 0);
  Publish(index);
  Observe(index);
  policy::Decided decided = decide_(*agent.decision, agent.view, agent.memory);
  agent.memory = std::move(decided.memory);
  const policy::Notice& notice = decided.decision.notice;
  const bool news = notice.refused != agent.record->notice.refused ||
                    notice.passed_over != agent.record->notice.passed_over ||
                    notice.turns_waited != agent.record->notice.turns_waited;
  agent.record->notice = notice;
  Act(index, decided.decision);

  if (demand_appears || news) Stir(kOnEvent);
  const bool still = scenario_.workloads[index].phases.empty() && stirred_at_ &&
                     clock_.Now() - *stirred_at_ > kStillAfter + scenario_.view_lag;
  const Millis period = still ? kWhenStill : kUsually;
  // An alarm may fall within the jitter of Wake; the next decision sets it again.
  Wake(index, std::clamp(decided.decision.decide_again_in.value_or(period), kOnEvent, period));
}

void Agents::Publish(std::size_t index) {
  Agent& agent = agents_[index];
  const Driver& driver = cluster_.Drivers()[index];
  if (!agent.record) agent.record = Record{};
  Record& record = *agent.record;
  record.at = clock_.Now();
  record.decision = agent.decision;
  record.wanted = driver.Wanted();
  record.cap = driver.Cap();
  record.idle_for = driver.IdleFor();
  record.work = driver.WorkFacts();
  record.executors.clear();
  for (const auto& [id, executor] : driver.Executors()) {
    record.executors.push_back(
        {std::to_string(id), driver.FactsOf(executor), driver.MarkOf(executor)});
  }
}

// An executor that the record no longer has keeps what was last known of it.
void Agents::Merge(const Record& record, policy::Application& listing) {
  listing.wanted = record.wanted;
  listing.cap = record.cap;
  listing.idle_for = record.idle_for;
  listing.work = record.work;
  listing.notice = record.notice;
  auto entry = record.executors.begin();
  for (policy::Executor& executor : listing.executors) {
    while (entry != record.executors.end() && Precedes(entry->id, executor.id)) ++entry;
    if (entry == record.executors.end() || entry->id != executor.id) continue;
    executor.facts = entry->facts;
    executor.draining = entry->draining;
  }
}

void Agents::Observe(std::size_t index) {
  Agent& agent = agents_[index];
  policy::Snapshot& view = agent.view;
  const Millis now = clock_.Now();
  if (view.nodes.empty()) view.nodes = scenario_.nodes;
  view.now = now + agent.clock_offset;
  view.self = scenario_.workloads[index].identity.id;
  view.stale = agent.silences > 0 ? "the manager does not answer" : "";
  if (now < agent.view_lasts_until) {
    for (policy::Application& listing : view.applications) {
      if (listing.id == view.self) Merge(*agent.record, listing);
    }
    return;
  }
  agent.view_lasts_until = now + chance_.UpTo(scenario_.view_lag);

  std::size_t listed = 0;
  for (std::size_t other = 0; other < agents_.size(); ++other) {
    const Driver& driver = cluster_.Drivers()[other];
    if (!driver.Running()) continue;
    if (listed == view.applications.size()) view.applications.emplace_back();
    policy::Application& listing = view.applications[listed++];
    cluster_.List(driver, listing);
    const std::optional<Record>& record = agents_[other].record;
    if (!record || now - record->at > kRecordLasts) {
      listing.fixed = record ? "its agent is silent" : "it has no agent";
      continue;
    }
    Merge(*record, listing);
    listing.other_plan = record->decision != agent.decision;
    if (listing.other_plan) listing.fixed = "its agent has another plan";
  }
  view.applications.resize(listed);
}

void Agents::Act(std::size_t index, const policy::Decision& decision) {
  Agent& agent = agents_[index];
  Driver& driver = cluster_.Drivers()[index];
  const std::string& self = agent.view.self;
  for (const policy::Standing& standing : decision.standings) {
    if (standing.application != self) continue;
    driver.Lease(standing);
    agent.record->cap = standing.cap;
    agent.waiting = standing.waiting;
  }
  for (const policy::Recall& recall : decision.recalls) {
    if (recall.application == self) driver.Recall(recall);
  }
  for (const policy::Kill& kill : decision.kills) {
    if (kill.application == self) driver.Kill(kill);
  }
  for (const policy::Drain& drain : decision.drains) {
    if (drain.application == self) driver.Drain(drain);
  }
  if (!decision.drains.empty() || !decision.recalls.empty()) Publish(index);
}

}  // namespace giveway::sim
