#include "agent/view/poller.h"

#include <algorithm>

#include "agent/cluster/unix_groups.h"
#include "agent/snapshot/input.h"

namespace giveway::view {
namespace {

using policy::Millis;

// Each reading costs the manager, the board and every agent in proportion to the cluster's size.
constexpr Millis kPollPeriodPerApplication{1};
// A manager that takes over may show nodes as empty until they have reported to it. An adapter
// guards against that only if it saw the change, which a new leader's did not.
constexpr Millis kManagersRecovery{10'000};

bool AnyDrains(const cluster::View& view, const board::Entries& entries) {
  for (const policy::Application& listed : view.applications) {
    const auto entry = entries.find(listed.id);
    if (entry == entries.end() || !entry->second.live) continue;
    // A record shows a drain for some time after its executor has gone.
    for (const policy::Executor& reported : entry->second.record.application.executors) {
      const auto same = [&](const policy::Executor& executor) {
        return executor.id == reported.id || executor.id == reported.container ||
               (!executor.container.empty() && executor.container == reported.container);
      };
      if (reported.draining && !reported.draining->OnlyTakesUpRoom() &&
          std::any_of(listed.executors.begin(), listed.executors.end(), same)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

std::optional<Millis> Poller::DueAt() const {
  if (!polled_at_) return std::nullopt;
  const Millis usual = moving_ && !dry_run_ ? kMovingPeriod : kQuietPeriod;
  // A slow manager is left half of its time.
  const Millis period = std::max({hurried_ ? kShortestPollPeriod : usual,
                                  kPollPeriodPerApplication * applications_, 2 * read_took_});
  return *polled_at_ + std::min(period, kQuietPeriod);
}

Poller::Reading Poller::Read(const config::ClusterAccess& access, const cluster::View* last,
                             Millis now, const std::function<void(Millis)>& while_slow) {
  const bool urgent = std::exchange(hurried_, false) || !polled_at_ || !result_;
  polled_at_ = now;
  read_took_ = {};
  if (last != nullptr) applications_ = std::ssize(last->applications);
  auto view = ReadManager(access, last, now, while_slow);
  result_ = view.map([&](const auto& read) { applications_ = std::ssize(read.applications); });
  return {std::move(view), now + read_took_, urgent};
}

Result<cluster::View> Poller::ReadManager(const config::ClusterAccess& access,
                                          const cluster::View* last, Millis now,
                                          const std::function<void(Millis)>& while_slow) {
  if (!manager_) {
    auto manager = connect_(access, kManagerTimeout);
    if (!manager) return ErrorOf(manager);
    manager_ = std::move(*manager);
    if (last != nullptr) manager_->Resume(*last);
    manager_answered_ = false;
  }
  const auto entries = last != nullptr ? board_.Read(last->applications, now) : board::Entries();
  if (!entries) return ErrorOf(entries);

  // A first reading of a large cluster takes seconds, which must not cost the leadership.
  const Millis start = clock_.Now();
  Result<cluster::View> view;
  clock_.Await([&] { view = manager_->Read(snapshot::ExecutorIds(*entries)); }, kQuietPeriod,
               [&] {
                 const Millis waited = clock_.Now() - start;
                 if (board_.Refresh() == board::News::kUrgent) Hurry();
                 while_slow(waited);
               });
  read_took_ = clock_.Now() - start;
  if (!view) return view;
  // An API server has several names, and nothing to recover.
  if (!std::exchange(manager_answered_, true) && last != nullptr && last->url != view->url &&
      view->kind != config::ManagerKind::kKubernetes) {
    recovered_at_ = now + kManagersRecovery;
  }
  if (now < recovered_at_) return Failure("the manager at {} has only just taken over", view->url);
  if (last != nullptr && !access.unix_groups.empty()) cluster::KeepUnixGroups(*last, *view);
  sizes_.FillIn(*view, *entries, access.ca_file, now);
  moving_ = AnyDrains(*view, *entries);
  return view;
}

}  // namespace giveway::view
