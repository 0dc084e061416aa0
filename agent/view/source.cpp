#include "agent/view/source.h"

#include <algorithm>
#include <bit>
#include <future>

#include "agent/http/client.h"
#include "agent/snapshot/input.h"
#include "common/clock.h"
#include "common/digest.h"
#include "common/log.h"
#include "common/text.h"

namespace giveway::view {
namespace {

using namespace std::chrono_literals;
using policy::Millis;
using Holder = board::Leadership::Holder;

constexpr Millis kQuietPollPeriod = 1s;
constexpr Millis kMovingPollPeriod = 250ms;
// However often news comes, the manager is asked no more often than this.
constexpr Millis kShortestPollPeriod = 150ms;
// Each reading costs the manager, the board and every agent in proportion to the cluster's size.
constexpr Millis kPollPeriodPerApplication = 1ms;
constexpr Millis kManagerTimeout = 2s;
// Nothing is decided on a shared view that is older.
constexpr Millis kViewLifetime = 3s;
// A poller that fails for this long lets another try.
constexpr Millis kPollersGrace = 2s;
// A manager that takes over may show nodes as empty until they have reported to it. An adapter
// guards against that only if it saw the change, which a new poller's did not.
constexpr Millis kManagersRecovery = 10s;
// Before an agent that the shared view does not serve reads the manager itself.
constexpr Millis kWaitToBeListed = 3s;
constexpr Millis kWaitInPartialView = 500ms;
// Longer than a change of poller leaves the agents without a view.
constexpr Millis kBlindAfter = board::kSilenceLimit + 2s - kViewLifetime;

// Addresses are all that an agent knows of its cluster before it has a view. A dry run must change
// nothing for real agents, so dry runs elect a poller of their own.
std::string ElectionOf(const config::ClusterAccess& access, bool dry_run) {
  std::vector<std::string> urls;
  urls.reserve(access.urls.size());
  for (const std::string& url : access.urls)
    urls.push_back(Lower(http::BaseUrl(url).value_or(url)));
  std::sort(urls.begin(), urls.end());
  Digest digest;
  digest.Add(urls);
  if (urls.empty()) digest.Add(access.kind).Add(access.settings);
  return digest.Hex() + (dry_run ? "-dry" : "");
}

bool ShowsInFull(const cluster::View& view, const std::string& id) {
  return FindListed(view, id) != nullptr &&
         std::find(view.hidden.begin(), view.hidden.end(), id) == view.hidden.end();
}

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
      if (reported.draining &&
          std::any_of(listed.executors.begin(), listed.executors.end(), same)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

const policy::Application* FindListed(const cluster::View& view, const std::string& id) {
  const auto found = std::find_if(view.applications.begin(), view.applications.end(),
                                  [&](const auto& listed) { return listed.id == id; });
  return found == view.applications.end() ? nullptr : &*found;
}

void ViewSource::Aim(config::ClusterAccess access, const std::string& application_id) {
  self_ = application_id;
  if (!election_.empty() && access == access_) return;
  Resign();
  access_ = std::move(access);
  election_ = ElectionOf(access_, dry_run_);
  manager_.reset();
  view_.reset();
  fresh_until_.reset();
  served_until_.reset();
  failed_at_.reset();
}

Result<> ViewSource::Update(Millis now, bool has_decision) {
  concern_ = Concern::kUnknown;
  auto updated = Obtain(now, has_decision);
  if (updated && concern_ != Concern::kOthersOnly && FindListed(*view_, self_) == nullptr) {
    updated = Failure("{} does not list this application, {}", view_->url, self_);
  }
  if (updated) {
    lacking_since_.reset();
    blind_ = false;
  } else {
    lacking_since_ = lacking_since_.value_or(now);
    blind_ = blind_ || now - *lacking_since_ >= kBlindAfter;
  }
  return updated;
}

Millis ViewSource::UpdateDueIn(Millis now) const {
  Millis due = now + kQuietPollPeriod;
  if (role_ != Role::kFollower && polled_at_) {
    const Millis by_size =
        kPollPeriodPerApplication * (view_ ? std::ssize(view_->applications) : 0);
    // A slow manager is left half of its time.
    const Millis period = hurried_ ? kShortestPollPeriod
                                   : (moving_ && !dry_run_ ? kMovingPollPeriod : kQuietPollPeriod);
    due = *polled_at_ + std::min(std::max({period, by_size, 2 * read_took_}), kQuietPollPeriod);
  } else if (unserved_since_) {
    due = now + kWaitInPartialView;
  }
  return std::max(std::min(due, campaign_at_.value_or(due)) - now, Millis{0});
}

void ViewSource::Resign() {
  board_.Resign();
  Become(Role::kFollower);
}

Result<> ViewSource::Obtain(Millis now, bool has_decision) {
  auto leadership = board_.ReadLeadership(election_, now);
  const auto elected = leadership.and_then([&](const board::Leadership& read) -> Result<bool> {
    return read.holder == Holder::kNobody ? Campaign(now) : read.holder == Holder::kUs;
  });
  if (!elected || *elected || leadership->holder != Holder::kNobody) campaign_at_.reset();
  if (!elected) {
    Become(Role::kFollower);
    return ErrorOf(elected);
  }
  if (*elected) {
    Become(Role::kPoller);
    return Poll(now);
  }
  if (Elected()) Become(Role::kFollower);
  const bool may_be_spared = has_decision && role_ == Role::kFollower && served_until_ > now;
  const bool changing_poller = leadership->head.empty();
  has_wake_list_ = leadership->concern != Concern::kUnknown;
  if (may_be_spared && changing_poller) {
    concern_ = Concern::kOthersOnly;
  } else if (may_be_spared && leadership->concern == Concern::kOthersOnly && leadership->age &&
             *leadership->age < kViewLifetime) {
    concern_ = Concern::kOthersOnly;
    served_until_ = now - *leadership->age + kViewLifetime;
  } else {
    if (leadership->concern == Concern::kUs) concern_ = Concern::kUs;
    auto followed = Follow(*leadership, now);
    served_until_ = fresh_until_;
    return followed;
  }
  return {};
}

Result<bool> ViewSource::Campaign(Millis now) {
  if (!campaign_at_) campaign_at_ = now + PlaceInLine(now);
  if (now < *campaign_at_) return false;
  campaign_at_.reset();
  return board_.Announce({.concerns = std::vector<std::string>()}, now);
}

// Spares the board a rush: the oldest application's agent stands at once, the next two a moment
// later, then four more. Those that lately failed to read the manager come after all others.
Millis ViewSource::PlaceInLine(Millis now) {
  constexpr Millis kTurn = 80ms;
  const Millis penalty = failed_at_ && now - *failed_at_ < 10min ? 1200ms : 0ms;
  const policy::Application* own = view_ ? FindListed(*view_, self_) : nullptr;
  if (own == nullptr) return penalty;
  unsigned place = 1;
  for (const auto& [id, entry] : board_.Read(view_->applications, now).value_or(board::Entries())) {
    if (entry.live && entry.record.dry_run == dry_run_ &&
        entry.record.application.submitted_ms < own->submitted_ms) {
      ++place;
    }
  }
  return penalty + kTurn * (static_cast<int>(std::bit_width(place)) - 1);
}

void ViewSource::Become(Role role) {
  if (std::exchange(role_, role) == role) return;
  if (role == Role::kPoller) log::Debug("reading the manager for all agents");
  if (role != Role::kAlone) unserved_since_.reset();
  polled_at_.reset();
  failing_since_.reset();
  writer_ = {};
  // The others have this body already, and need only hear what has changed since.
  if (role == Role::kPoller && reader_.Body() != nullptr) writer_.Write(*reader_.Body(), self_);
  wake_list_ = {};
  if (role != Role::kFollower) reader_ = {};
}

Result<> ViewSource::Follow(const board::Leadership& leadership, Millis now) {
  // A view of unknown age is no ground for a decision, but says when the application was submitted.
  if (!view_ && !leadership.age && !leadership.head.empty()) {
    const auto reading = reader_.Read(leadership.head, [&] { return board_.ReadBody(); });
    if (reading) view_ = reading->view;
  }
  if (leadership.age && *leadership.age < kViewLifetime && !leadership.head.empty()) {
    const auto reading = reader_.Read(leadership.head, [&] { return board_.ReadBody(); });
    const bool served = reading && reading->view && ShowsInFull(*reading->view, self_);
    fresh_until_.reset();
    if (served) {
      Become(Role::kFollower);
      unserved_since_.reset();
      manager_.reset();
      view_ = reading->view;
      fresh_until_ = now - *leadership.age + kViewLifetime;
    } else if (role_ == Role::kFollower) {
      if (reading && !reading->view) {
        unserved_since_.reset();
        return Failure("{}", reading->problem);
      }
      const std::string why =
          reading ? "it does not show this application" : reading.error().message;
      unserved_since_ = unserved_since_.value_or(now);
      const bool partial = reading && (reading->view->partial || !reading->view->hidden.empty());
      if (now - *unserved_since_ < (partial ? kWaitInPartialView : kWaitToBeListed)) {
        return Failure("the shared view of the cluster is of no use: {}", why);
      }
      log::Info("reading the manager itself, since the shared view is of no use: {}", why);
      Become(Role::kAlone);
    }
  }
  if (role_ == Role::kAlone) return Poll(now);
  if (fresh_until_ > now) return {};
  return Failure("no agent has read the manager lately");
}

Result<> ViewSource::Poll(Millis now) {
  if (polled_at_ && UpdateDueIn(now) > 0ms) return polled_;
  const bool urgent = std::exchange(hurried_, false) || !polled_at_ || !polled_;
  polled_at_ = now;
  auto view = ReadManager(now);
  polled_ = view.map([](const auto&) {});
  const Millis done = now + read_took_;
  if (view) {
    view_ = std::make_shared<const cluster::View>(std::move(*view));
    fresh_until_ = done + kViewLifetime;
    failing_since_.reset();
    failed_at_.reset();
    if (Elected()) Share(urgent, done);
    return {};
  }
  fresh_until_.reset();
  blind_ = true;
  failed_at_ = now;
  const bool news = !failing_since_;
  if (news) failing_since_ = now;
  if (Elected() && done - std::max(*failing_since_, recovered_at_) >= kPollersGrace) Resign();
  if (Elected()) {
    const std::string head = HeadWithoutView(self_, view.error().message);
    std::ignore = board_.Announce({.head = head, .urgent = news}, done);
  }
  return ErrorOf(view);
}

Result<cluster::View> ViewSource::ReadManager(Millis now) {
  read_took_ = 0ms;
  if (!manager_) {
    auto manager = cluster::Connect(access_, kManagerTimeout);
    if (!manager) return ErrorOf(manager);
    manager_ = std::move(*manager);
    manager_answered_ = false;
  }
  const auto entries = view_ ? board_.Read(view_->applications, now) : board::Entries();
  if (!entries) return ErrorOf(entries);

  // A first read of a large cluster takes seconds, which must not cost the seat.
  const Millis start = MonotonicNow();
  auto reading = std::async(std::launch::async,
                            [&] { return manager_->Read(snapshot::ExecutorIds(*entries)); });
  while (reading.wait_for(1s) != std::future_status::ready) {
    const Millis waited = MonotonicNow() - start;
    if (board_.Refresh() == board::News::kUrgent) Hurry();
    if (Elected() && waited >= kViewLifetime - kQuietPollPeriod) {
      std::ignore = board_.Announce({HeadWithoutView(self_, "the manager is slow")}, now + waited);
    }
  }
  read_took_ = MonotonicNow() - start;
  auto view = reading.get();
  if (!view) return view;
  if (!std::exchange(manager_answered_, true) && view_ && view_->url != view->url) {
    recovered_at_ = now + kManagersRecovery;
  }
  if (now < recovered_at_) return Failure("the manager at {} has only just taken over", view->url);
  sizes_.FillIn(*view, *entries, now);
  moving_ = AnyDrains(*view, *entries);
  return view;
}

void ViewSource::Share(bool urgent, Millis now) {
  const bool changed = writer_.Write(*view_, self_);
  const auto concerns = WhomItConcerns(now);
  urgent = urgent || changed || (concerns && !concerns->empty());
  const auto leading = board_.Announce({writer_.Head(), writer_.Body(), urgent, concerns}, now);
  if (!leading) wake_list_ = {};
  if (leading && !*leading) Become(Role::kFollower);
  // If the board can be written at all, the view is too large for it.
  const bool too_large = !leading && board_.Announce({HeadWithoutView(self_, "")}, now) == true;
  if (std::exchange(shared_, !too_large) && too_large) {
    log::Warning("cannot share the view, so each agent reads the manager: {}",
                 leading.error().message);
  }
}

std::optional<std::vector<std::string>> ViewSource::WhomItConcerns(Millis now) {
  if (view_->applications.size() > kFewApplications) {
    if (const auto entries = board_.Read(view_->applications, now)) {
      snapshot::DecisionInput input = assemble_(*view_, *entries);
      input.snapshot.now = now;
      return wake_list_.WhomItConcerns(std::move(input));
    }
  }
  wake_list_ = {};
  return std::nullopt;
}

}  // namespace giveway::view
