#include "agent/runtime/actuator.h"

#include <algorithm>
#include <set>

#include "agent/snapshot/cordon.h"
#include "agent/status/explain.h"
#include "agent/status/spark_ui.h"
#include "common/log.h"
#include "common/text.h"

namespace giveway::runtime {
namespace {

void LogDrain(std::string_view verb, const policy::Snapshot& snapshot, const policy::Drain& drain) {
  const status::DrainStory story = status::Explain(snapshot, drain);
  log::Info("{} {}: {}; {}; {}", verb, story.what, story.why, story.why_this_one, story.cost);
}

std::vector<std::string> OwnOnLeavingNodes(const policy::Snapshot& snapshot) {
  std::vector<std::string> executors;
  const policy::Application* own = status::FindApplication(snapshot, snapshot.self);
  for (const policy::Node& node : snapshot.nodes) {
    if (!node.leaving || own == nullptr || (node.cordoned && own->nowhere_else)) continue;
    for (const policy::Executor& executor : own->executors) {
      if (executor.node == node.id) executors.push_back(executor.id);
    }
  }
  return executors;
}

// YARN fails an application that asks for a container larger than every node, even for fewer than
// before. A node that is leaving has only the size of what runs there, and no capacity here. The
// view does not mark it as leaving while no other node fits.
bool YarnWouldRefuseARequest(const policy::Snapshot& snapshot, const driver::Report& report) {
  if (report.manager_kind != config::ManagerKind::kYarn) return false;
  const auto is_closed = [](const policy::Node& node) { return node.capacity.memory_mib == 0; };
  const auto fits = [&](const policy::Node& node) {
    return node.capacity.memory_mib >= report.application.executor_size.memory_mib;
  };
  return std::ranges::any_of(snapshot.nodes, is_closed) &&
         std::ranges::none_of(snapshot.nodes, fits);
}

class Live final : public Actuator {
 public:
  explicit Live(driver::Driver& driver) : driver_(driver) {}

  Result<> Apply(const policy::Snapshot& snapshot, const policy::Decision& decision,
                 const driver::Report& report) override {
    driver::Orders orders = OrdersFor(snapshot, decision);
    orders.report_clock_ms = report.clock_ms;
    if (YarnWouldRefuseARequest(snapshot, report)) {
      orders.cap = report.application.cap;
      orders.shown = shown_;
      orders.ask_for = ask_for_;
    }
    bool lease_needed = orders.cap || orders.ask_for > 0 || !orders.drains.empty() ||
                        !orders.borrowed_slots.empty() || orders.warm;
    lease_needed = lease_needed || !orders.on_leaving_nodes.empty() || orders.paused ||
                   !orders.cordoned_hosts.empty();
    for (const policy::Reclaim& reclaim : report.reclaims) {
      lease_needed = lease_needed || !reclaim.logged;
      if (reclaim.UnderWay() || reclaim.logged) continue;
      orders.logged.push_back(reclaim.number);
      const bool costly = reclaim.lost_bytes > 0 || reclaim.killed_tasks > 0 ||
                          reclaim.state == policy::ReclaimState::kRefused;
      log::Write(costly ? log::Level::kWarning : log::Level::kInfo,
                 "reclaim " + status::LedgerLine(snapshot, reclaim));
    }
    LogWhyBorrowingStopped(report.application);
    if (!lease_needed && !holds_lease_ && !report.application.cap) return {};

    if (auto sent = driver_.Send(orders); !sent) return sent;
    holds_lease_ = lease_needed;
    shown_ = orders.shown;
    ask_for_ = orders.ask_for;
    if (orders.cap.has_value() != report.application.cap.has_value()) {
      log::Debug("{}", orders.cap ? "capped at " + Count(*orders.cap, "executor") : "cap lifted");
    }
    for (const policy::Drain& drain : orders.drains) LogDrain("giving back", snapshot, drain);
    return {};
  }

 private:
  void LogWhyBorrowingStopped(const policy::Application& own) {
    if (!own.work) return;
    if (borrowed_ && !own.work->cannot_borrow.empty()) {
      log::Warning("no more slots are borrowed: {}", own.work->cannot_borrow);
    }
    borrowed_ = own.work->cannot_borrow.empty() &&
                (borrowed_ || std::ranges::any_of(own.executors, [](const auto& executor) {
                   return executor.facts && executor.facts->borrowed_slots > 0;
                 }));
  }

  driver::Driver& driver_;
  bool borrowed_ = false;  // since it was last hindered
  bool holds_lease_ = false;
  int shown_ = 0;  // of the last orders
  int ask_for_ = 0;
};

class DryRun final : public Actuator {
 public:
  Result<> Apply(const policy::Snapshot& snapshot, const policy::Decision& decision,
                 const driver::Report& /*report*/) override {
    const driver::Orders orders = OrdersFor(snapshot, decision);
    const int slots = status::SlotsIn(orders.borrowed_slots);
    if (std::exchange(would_borrow_, slots > 0) != (slots > 0)) {
      log::Info("dry run: would borrow {}", Count(slots, "slot"));
    }
    const auto& drains = orders.drains;
    // Which executor is cheapest changes with every task; for whom and how many does not.
    std::multiset<std::string> beneficiaries;
    for (const policy::Drain& drain : drains) beneficiaries.insert(drain.beneficiary);
    if (beneficiaries == last_logged_) return {};
    for (const policy::Drain& drain : drains) LogDrain("dry run: would give back", snapshot, drain);
    if (drains.empty()) log::Info("dry run: would give nothing back now");
    last_logged_ = std::move(beneficiaries);
    return {};
  }

 private:
  std::multiset<std::string> last_logged_;
  bool would_borrow_ = false;
};

}  // namespace

driver::Orders OrdersFor(const policy::Snapshot& snapshot, const policy::Decision& decision) {
  driver::Orders orders{.paused = policy::FindPause(snapshot.controls) != nullptr};
  if (!orders.paused) orders.on_leaving_nodes = OwnOnLeavingNodes(snapshot);
  orders.cordoned_hosts = snapshot::CordonedHosts(snapshot);
  if (!orders.cordoned_hosts.empty()) {
    const policy::Application* application = status::FindApplication(snapshot, snapshot.self);
    if (application != nullptr)
      orders.hosts_to_leave = snapshot::HostsToLeave(snapshot, *application);
  }
  for (const policy::Standing& standing : decision.standings) {
    if (standing.application != snapshot.self) continue;
    orders.cap = standing.cap;
    orders.borrowed_slots = standing.borrowed_slots;
    orders.warm = standing.warm;
    orders.ask_for = standing.ask_for;
    orders.overdue = standing.overdue;
    orders.holds = standing.holds;
    orders.shown = standing.shown;
    orders.declined = standing.declined;
  }
  const auto own = [&](const auto& action) { return action.application == snapshot.self; };
  std::copy_if(decision.drains.begin(), decision.drains.end(), std::back_inserter(orders.drains),
               own);
  for (const policy::Drain& drain : orders.drains) {
    orders.removals[drain.executor] = status::RemovalReason(snapshot, drain);
  }
  std::copy_if(decision.recalls.begin(), decision.recalls.end(), std::back_inserter(orders.recalls),
               own);
  for (const policy::Kill& kill : decision.kills) {
    if (own(kill)) orders.kills.push_back(kill.executor);
  }
  return orders;
}

std::unique_ptr<Actuator> MakeLiveActuator(driver::Driver& driver) {
  return std::make_unique<Live>(driver);
}

std::unique_ptr<Actuator> MakeDryRunActuator() { return std::make_unique<DryRun>(); }

}  // namespace giveway::runtime
