#include "agent/sim/model/fairness.h"

#include <utility>

#include "agent/sim/model/rivals.h"

namespace giveway::sim {
namespace {

// Less is an error of arithmetic, and makes nobody the worst off.
constexpr double kLeastShortfall = 1e-9;

int DemandOf(const Driver& driver) {
  const policy::Application& own = driver.Work().identity;
  const int wanted = std::max(driver.Wanted(), own.min_executors);
  return std::min(wanted, own.max_executors.value_or(wanted));
}

}  // namespace

Fairness FairnessOf(const std::vector<UserShare>& users) {
  Fairness fairness;
  double sum = 0;
  int owed = 0;
  for (const UserShare& share : users) {
    if (share.ideal == 0) continue;
    sum += share.Figure();
    ++owed;
    if (share.Figure() < fairness.worst - kLeastShortfall) {
      fairness.worst = share.Figure();
      fairness.worst_off = share.user;
    }
  }
  if (owed > 0) fairness.mean = sum / owed;
  return fairness;
}

void FairnessMeter::Follow(const policy::Settings& settings) {
  if (std::exchange(settings_, &settings) == &settings) return;
  ideal_.emplace(scenario_, settings, fineness_);
  moments_.assign(ideal_->Users().size(), {});
  entries_.assign(ideal_->Users().size(), nullptr);
}

void FairnessMeter::Sample(const std::deque<Driver>& drivers, Millis now) {
  if (now <= sampled_) return;
  const Millis lasted = now - std::exchange(sampled_, now);
  Follow(SettingsAt(scenario_, now));

  std::vector<Ideal::Demand> demands;
  std::vector<int> present;
  for (const Driver& driver : drivers) {
    if (!driver.Running()) continue;
    const auto workload = static_cast<std::size_t>(&driver.Work() - scenario_.workloads.data());
    const int user = ideal_->UserOf(workload);
    Moment& moment = moments_[user];
    if (!std::exchange(moment.present, true)) present.push_back(user);
    for (const auto& [id, executor] : driver.Executors()) {
      ideal::Add(moment.held, ideal_->Measure(executor.size));
    }
    const int demand = DemandOf(driver);
    if (demand == 0) continue;
    demands.push_back({workload, demand});
    const ideal::Amount& executor = ideal_->ExecutorOf(workload);
    ideal::Add(moment.wanted, executor, demand);
    moment.largest_executor = std::max(moment.largest_executor, ideal_->ShareOf(executor));
  }

  const std::vector<double>& shares = ideal_->Shares(demands);
  for (const int user : present) {
    const Moment moment = std::exchange(moments_[user], {});
    if (moment.wanted != ideal::Amount{}) Note(user, moment, shares[user], lasted);
  }
}

void FairnessMeter::Note(int user, const Moment& moment, double ideal, Millis lasted) {
  if (entries_[user] == nullptr) {
    const User& who = ideal_->Users()[user];
    entries_[user] = &shares_.try_emplace(who, UserShare{.user = who}).first->second;
  }
  UserShare& share = *entries_[user];
  share.with_demand += lasted;
  const double part = std::chrono::duration<double>(lasted) / share.with_demand;
  const double held = std::min(ideal_->ShareOf(moment.held), ideal_->ShareOf(moment.wanted));
  share.held += part * (held - share.held);
  share.ideal += part * (ideal - share.ideal);
  share.lowest_ideal = std::min(share.lowest_ideal, ideal);
  share.largest_executor = std::max(share.largest_executor, moment.largest_executor);
}

std::vector<UserShare> FairnessMeter::Users() const {
  std::vector<UserShare> users;
  users.reserve(shares_.size());
  for (const auto& [user, share] : shares_) users.push_back(share);
  return users;
}

}  // namespace giveway::sim
