#include "agent/policy/damping/history.h"

#include <algorithm>
#include <cmath>

namespace giveway::policy {
namespace {

// Demand drops to nothing for a moment between stages and between jobs.
constexpr Millis kLinger{2000};
// After this long without a decision, nobody knows what has lasted.
constexpr Millis kLongestGap{10'000};
constexpr Millis kFirstBackOff{30'000};
constexpr int kMostDoublings = 7;
constexpr std::size_t kMostPassedOverInANotice = 16;
constexpr std::int64_t kWholeUse = 1'000'000'000;
constexpr int kWholeUseInANotice = 10'000;
constexpr std::int64_t kNoticeUnit = kWholeUse / kWholeUseInANotice;

}  // namespace

History::History(const Settings& settings, const Snapshot& snapshot, const Memory& memory,
                 Cluster& cluster, Timer& timer)
    : settings_(settings),
      snapshot_(snapshot),
      cluster_(cluster),
      timer_(timer),
      self_(cluster.Find(snapshot.self)),
      demands_(cluster.applications.size()) {
  const bool unbroken =
      memory.decided_at && *memory.decided_at <= snapshot.now &&
      snapshot.now - std::max(*memory.decided_at, memory.watched_until) <= kLongestGap;
  auto remembered = memory.applications.begin();
  for (int index = 0; index < std::ssize(cluster.applications); ++index) {
    ApplicationState& application = cluster.applications[index];
    const Application& source = *application.source;
    PastDemand& past = demands_[index];
    while (remembered != memory.applications.end() && remembered->first < source.id) ++remembered;
    if (remembered != memory.applications.end() && remembered->first == source.id) {
      past = remembered->second;
    }
    if (!unbroken) past.short_since = past.offered_since = std::nullopt;
    TimeDemand(application, past);
    TimeOffer(application, past);
    past.held = application.held;

    // Of its own too as it was published, which may be long ago: it breaks ties between agents.
    if (application.movable) {
      application.past_use = std::clamp(source.notice.past_use, 0, kWholeUseInANotice);
    }
    const bool told = index != self_ && application.movable;
    if (application.held == 0 && application.wanted > 0 && settings.turn > Millis{0}) {
      application.turns_waited = told ? std::max(source.notice.turns_waited, 0)
                                      : static_cast<int>(application.unserved_for / settings.turn);
      if (!told) timer_.SetWithin(settings.turn - application.unserved_for % settings.turn);
    }
  }
  PassOver();
  RememberUse(memory);
}

void History::TimeDemand(ApplicationState& application, PastDemand& past) {
  const Millis now = snapshot_.now;
  const bool known = application.source->wanted.has_value();
  if (!known || application.wanted >= past.peak_wanted || now - past.peak_at >= kLinger) {
    past.peak_wanted = application.wanted;
    past.peak_at = now;
  }
  application.lately_wanted = past.peak_wanted;
  if (past.peak_wanted <= application.held) {
    past.short_since.reset();
    return;
  }
  if (application.wanted <= application.held) timer_.SetWithin(past.peak_at + kLinger - now);
  if (!past.short_since || application.held != past.held) past.grew_at = now;
  if (!past.short_since) past.short_since = now;
  application.short_for =
      snapshot_.single_look ? settings_.DelayOfCostlyMoves() : now - *past.short_since;
  application.unserved_for = now - past.grew_at;
}

void History::TimeOffer(ApplicationState& application, PastDemand& past) {
  const Millis now = snapshot_.now;
  if (application.held > past.held) past.offered_since.reset();
  if (application.held > past.stuck_at) past.strikes = 0;
  if (application.held != past.stuck_at || past.passed_over_until <= now) {
    past.passed_over_until.reset();
  }
  if (past.offered_since && now - *past.offered_since >= settings_.use_within) {
    past.passed_over_until =
        now + kFirstBackOff * (1 << std::clamp(past.strikes, 0, kMostDoublings));
    past.offered_since.reset();
  }
  application.passed_over = past.passed_over_until.has_value();
  application.in_doubt = past.strikes > 0 && application.held == past.stuck_at;
  if (!past.passed_over_until) return;
  application.passed_over_for = *past.passed_over_until - now;
  timer_.SetWithin(*application.passed_over_for);
}

// One agent's evidence counts for all, or each newly started one would make the same fruitless
// release. Only own evidence is published, so a back-off cannot keep itself alive as a rumour.
void History::PassOver() {
  for (int index = 0; index < std::ssize(cluster_.applications); ++index) {
    if (index == self_ || !cluster_.applications[index].movable) continue;
    for (const std::string& id : cluster_.applications[index].source->notice.passed_over) {
      if (const int other = cluster_.Find(id); other != kNone) {
        cluster_.applications[other].passed_over = true;
      }
    }
  }
  for (std::size_t index = 0; index < demands_.size(); ++index) {
    const ApplicationState& application = cluster_.applications[index];
    PastDemand& past = demands_[index];
    if (application.passed_over && !past.passed_over) {
      past.strikes = std::min(past.strikes, kMostDoublings) + 1;
      past.stuck_at = application.held;
    }
    past.passed_over = application.passed_over;
  }
}

void History::RememberUse(const Memory& memory) {
  past_use_ = memory.past_use;
  if (self_ == kNone) return;
  const ApplicationState& self = cluster_.applications[self_];
  if (!memory.decided_at) past_use_ = self.source->notice.past_use * kNoticeUnit;
  past_use_ = std::clamp<std::int64_t>(past_use_, 0, kWholeUse);
  if (memory.decided_at && *memory.decided_at < snapshot_.now && settings_.half_life > Millis{0}) {
    Amount usage;
    for (int i = 0; i < self.executors; ++i)
      usage += cluster_.executors[self.first_executor + i].size;
    const Fraction share = std::min(DominantShare(usage, cluster_.capacity), Fraction{1, 1});
    const auto present = static_cast<std::int64_t>(Wide{share.over} * kWholeUse / share.under);
    const double half_lives =
        std::chrono::duration<double>(snapshot_.now - *memory.decided_at) / settings_.half_life;
    past_use_ =
        present + std::llround(static_cast<double>(past_use_ - present) * std::exp2(-half_lives));
  }
}

void History::NoteOffers() {
  for (std::size_t index = 0; index < demands_.size(); ++index) {
    const ApplicationState& application = cluster_.applications[index];
    PastDemand& past = demands_[index];
    // An application whose agent has not raised its cap yet has refused nothing.
    const bool held_back = application.movable && application.source->cap &&
                           *application.source->cap <= application.executors;
    const bool offered = application.granted_now > 0 && !application.passed_over &&
                         application.wanted > application.held && !held_back &&
                         application.drains == 0;
    if (!offered) {
      past.offered_since.reset();
      continue;
    }
    if (!past.offered_since) past.offered_since = snapshot_.now;
    timer_.SetWithin(*past.offered_since + settings_.use_within - snapshot_.now);
  }
}

Notice History::ToPublish() const {
  if (self_ == kNone) return {};
  Notice notice{.past_use = static_cast<int>(past_use_ / kNoticeUnit),
                .turns_waited = cluster_.applications[self_].turns_waited};
  for (std::size_t index = 0; index < demands_.size(); ++index) {
    if (demands_[index].passed_over_until && notice.passed_over.size() < kMostPassedOverInANotice) {
      notice.passed_over.push_back(cluster_.applications[index].source->id);
    }
  }
  return notice;
}

Memory History::ToRemember() const {
  Memory memory{.decided_at = snapshot_.now, .past_use = past_use_};
  for (std::size_t index = 0; index < demands_.size(); ++index) {
    const PastDemand& past = demands_[index];
    if (past.short_since || past.strikes > 0) {
      memory.applications.emplace_hint(memory.applications.end(),
                                       cluster_.applications[index].source->id, past);
    }
  }
  return memory;
}

}  // namespace giveway::policy
