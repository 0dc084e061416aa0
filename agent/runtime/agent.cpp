#include "agent/runtime/agent.h"

#include <algorithm>

#include "common/digest.h"
#include "common/log.h"

namespace giveway::runtime {
namespace {

using namespace std::chrono_literals;
using policy::Millis;

// A decision costs more in a larger cluster, so there it is kept for longer if nothing happens.
constexpr Millis kDecisionLifePerApplication = 14ms;
// An application that lacks nothing can wait to be named in a wake list.
constexpr int kLongerIfContent = 4;
constexpr Millis kLongestPastUseStands = 60s;

// What other agents should hear of at once when it changes. Demand beyond the next executor is left
// out, because a busy application's falls with every task; and so is a cap that holds nothing back,
// because all are capped at the same moment.
std::uint64_t Gist(const board::Record& record) {
  const policy::Application& application = record.application;
  const auto next_executor = static_cast<int>(application.executors.size()) + 1;
  const int wanted = std::min(application.wanted.value_or(-1), next_executor);
  Digest gist;
  gist.Add(application.submitted_ms).Add(record.plan_hash).Add(application.fixed).Add(wanted);
  gist.Add(wanted == next_executor ? application.cap.value_or(-1) : -1);
  gist.Add(application.shows_demand);
  if (const auto& request = application.preemption_request) {
    gist.Add(request->executors.size()).Add(request->amount.memory_mib);
  }
  for (const policy::Leftovers& left : application.leftovers) gist.Add(left.host).Add(left.Any());
  if (application.work) gist.Add(application.work->cannot_borrow);
  for (const policy::Executor& executor : application.executors) {
    gist.Add(executor.id).Add(executor.facts.has_value()).Add(executor.draining.has_value());
    if (executor.draining) gist.Add(executor.draining->ready_for.has_value());
  }
  return gist.Value();
}

bool DrainsOwn(const policy::Decision& decision, const std::string& self) {
  return std::any_of(decision.drains.begin(), decision.drains.end(),
                     [&](const policy::Drain& drain) { return drain.application == self; });
}

// As the donor or the beneficiary.
bool TakesPartInAMove(const policy::Snapshot& snapshot, const policy::Decision& decision) {
  for (const policy::Application& application : snapshot.applications) {
    for (const policy::Executor& executor : application.executors) {
      if (executor.draining && !executor.draining->OnlyTakesUpRoom() &&
          (executor.draining->beneficiary == snapshot.self || application.id == snapshot.self)) {
        return true;
      }
    }
  }
  return std::any_of(
      decision.drains.begin(), decision.drains.end(), [&](const policy::Drain& drain) {
        return drain.application == snapshot.self || drain.beneficiary == snapshot.self;
      });
}

}  // namespace

config::ClusterAccess AccessFor(const config::Config& config, const std::vector<std::string>& urls,
                                const driver::Report& report) {
  config::ClusterAccess access = config.cluster;
  if (!urls.empty()) access.urls = urls;
  if (access.urls.empty()) access.urls = report.manager_urls;
  access.kind = report.manager_kind;
  access.settings = report.manager_settings;
  // It changes with admission, which is no reason to connect anew.
  access.settings.erase("pod");
  return access;
}

Agent::Agent(Parts parts)
    : parts_(std::move(parts)),
      config_hash_(config::Hash(parts_.config.settings)),
      source_(*parts_.board, parts_.clock, parts_.connect, parts_.dry_run,
              [this](const auto& view, const auto& entries) { return InputFrom(view, entries); }) {}

Result<Millis> Agent::Step(const driver::Report& report, Millis now) {
  if (const auto failed_at = std::exchange(failed_at_, {}); failed_at && decision_holds_until_) {
    *decision_holds_until_ += now - *failed_at;
  }
  if (const auto observed = Observe(report, now); !observed) {
    if (!MayWait()) decision_holds_until_.reset();
    decision_.decide_again_in.reset();
    missed_news_ = true;
    failed_at_ = now;
    if (policy::FindPause(controls_.InForce()) != nullptr) PauseWithoutView(report);
    return ErrorOf(observed);
  }
  if (HasNews()) PutOffDecision(now);
  const auto done =
      decision_holds_until_ <= now ? DecideAndAct(report, now) : RenewOrders(report, now);
  if (!done) {
    decision_holds_until_.reset();
    return ErrorOf(done);
  }

  Millis next = std::min(kQuietPeriod, source_.UpdateDueIn(now));
  if (parts_.dry_run) return next;
  if (decision_holds_until_ <= now) next = std::min(next, kMovingPeriod);
  if (decision_.decide_again_in)
    next = std::min(next, input_.snapshot.now + *decision_.decide_again_in - now);
  return next;
}

Millis Agent::RetryIn(Millis now) const {
  const Millis due = source_.UpdateDueIn(now);
  return due > 0ms ? due : kQuietPeriod;
}

void Agent::ServeOthers(Millis now) {
  if (Elected() && HearNews()) std::ignore = source_.Update(now);
}

Result<> Agent::Observe(const driver::Report& report, Millis now) {
  if (const config::Config* changed = parts_.reload()) {
    parts_.config = *changed;
    config_hash_ = config::Hash(changed->settings);
    decision_holds_until_.reset();
  }
  source_.Aim(AccessFor(parts_.config, parts_.manager_urls, report), report.application.id);

  // New demand goes out before anything slower is done.
  const bool first = !published_gist_;
  auto published = first ? Result<>() : Publish(report);
  if (auto heard = HearNews(); !heard) return heard;
  if (controls_.Update(*parts_.board, parts_.clock.SinceEpoch().count(), report.application)) {
    decision_holds_until_.reset();
  }
  const bool was_blind = source_.Blind();
  const std::int64_t was_submitted = record_.application.submitted_ms;
  auto sighted = source_.Update(now, decision_holds_until_ > now, MayWait() ? *own_delay_ : 0ms);
  const auto& view = source_.Current();
  if (const auto* listed = view ? view::FindListed(*view, report.application.id) : nullptr) {
    record_.application.submitted_ms = listed->submitted_ms;
    record_.owner = listed->account;
    record_.manager_urls = {view->url};
  }
  // Others must not count on an agent that cannot act. A first record with no time of submission
  // counts for nobody, but has the leader read the manager.
  if (first || was_blind != source_.Blind() || was_submitted != record_.application.submitted_ms) {
    published = Publish(report);
    decision_holds_until_.reset();
  }
  return sighted ? published : sighted;
}

Result<> Agent::HearNews() {
  return parts_.board->Refresh().map([&](board::News news) {
    if (news != board::News::kNone) news_since_decision_ = true;
    if (news == board::News::kUrgent) source_.Hurry();
  });
}

bool Agent::HasNews() const {
  const view::ViewSource::Concern concern = source_.NewsConcerns();
  if (concern != view::ViewSource::Concern::kUnknown)
    return concern == view::ViewSource::Concern::kUs;
  return news_since_decision_ || decided_on_ != source_.Current();
}

bool Agent::MayWait() const {
  return own_delay_ && decision_holds_until_ && source_.Follows() &&
         source_.NewsConcerns() != view::ViewSource::Concern::kUs;
}

void Agent::PutOffDecision(Millis now) {
  missed_news_ = true;
  decision_holds_until_ =
      MayWait() ? std::min(*decision_holds_until_, now + *own_delay_ / kLongerIfContent) : now;
}

// A pause is needed most when something is broken, and needs nothing that the manager knows.
void Agent::PauseWithoutView(const driver::Report& report) {
  const policy::Snapshot alone{.self = report.application.id,
                               .applications = {report.application},
                               .controls = controls_.InForce()};
  const policy::Decision decision = policy::Decide({}, alone, {}).decision;
  if (parts_.actuator->Apply(alone, decision, report)) {
    record_.controls = board::ControlsDigest(alone.controls);
  }
}

Result<> Agent::RenewOrders(const driver::Report& report, Millis now) {
  if (!missed_news_) memory_ = policy::KeepDecision(std::move(memory_), now);
  return parts_.actuator->Apply(input_.snapshot, decision_, report);
}

Result<> Agent::Publish(const driver::Report& report, bool at_once) {
  policy::Application application = report.application;
  application.submitted_ms = record_.application.submitted_ms;
  application.notice = record_.application.notice;
  if (source_.Blind()) application.fixed = "its agent cannot read the manager";
  if (source_.Current()) snapshot::AddOwnContainers(*source_.Current(), application);
  record_.application = std::move(application);
  record_.plan_hash = config_hash_;
  record_.rules_version = parts_.rules.version;
  record_.replaces_queues = !parts_.config.settings.adds_to_queues;
  record_.dry_run = parts_.dry_run;
  record_.reclaims = report.reclaims;

  const std::uint64_t gist = Gist(record_);
  const bool urgent = std::exchange(published_gist_, gist) != gist || at_once;
  if (urgent) {
    source_.Hurry();
    decision_holds_until_.reset();
  }
  return parts_.board->Publish(record_, urgent).map([&](bool exact) { board_has_record_ = exact; });
}

snapshot::DecisionInput Agent::InputFrom(const cluster::View& view,
                                         const board::Entries& entries) const {
  snapshot::DecisionInput input = snapshot::Assemble(
      parts_.config.settings, view, entries, {config_hash_, parts_.dry_run}, controls_.InForce());
  // A dry run's drains never happen, so remembering them would only mislead it.
  input.snapshot.single_look = parts_.dry_run;
  return input;
}

// Even of its own application an agent takes the record that the others have. Two donors that each
// knew better of themselves could each leave a move to the other.
Result<policy::Memory> Agent::Decide(const std::string& self, Millis now) {
  decided_on_ = source_.Current();
  news_since_decision_ = missed_news_ = false;
  own_delay_.reset();
  auto entries = parts_.board->Read(decided_on_->applications, now);
  if (!entries) return ErrorOf(entries);
  if (board_has_record_) (*entries)[self] = {record_, true};
  input_ = InputFrom(*decided_on_, *entries);
  input_.snapshot.now = now;
  input_.snapshot.self = self;
  auto decided = parts_.rules.decide(input_.settings, input_.snapshot, memory_);
  decision_ = std::move(decided.decision);
  return std::move(decided.memory);
}

Result<> Agent::CatchUp(const driver::Report& report, Millis now) {
  const Millis start = parts_.clock.Now();
  const auto published = board_has_record_ ? Result<>() : Publish(report, true);
  auto caught_up = published.and_then([&] { return parts_.board->CatchUp(); });
  if (!caught_up || source_.FreshAt(now + parts_.clock.Now() - start)) return caught_up;
  return Failure("the board is too slow to act on a view while that is fresh");
}

// Past use breaks ties between donors. If it changed with every round, each that had just published
// its own would take itself for the donor.
void Agent::NoteNotice(Millis now) {
  policy::Notice& notice = record_.application.notice;
  const int past_use = std::exchange(notice, decision_.notice).past_use;
  if (now < past_use_stands_until_) {
    notice.past_use = past_use;
  } else {
    past_use_stands_until_ = now + std::min(input_.settings.half_life / 10, kLongestPastUseStands);
  }
}

Result<> Agent::DecideAndAct(const driver::Report& report, Millis now) {
  const std::string& self = report.application.id;
  auto memory = Decide(self, now);
  // But no executor goes on the strength of an old record, its own or another's.
  if (memory && !parts_.dry_run && DrainsOwn(decision_, self)) {
    memory = CatchUp(report, now).and_then([&] { return Decide(self, now); });
  }
  if (!memory) return ErrorOf(memory);
  if (auto applied = parts_.actuator->Apply(input_.snapshot, decision_, report); !applied)
    return applied;
  if (!parts_.dry_run) memory_ = std::move(*memory);
  record_.controls = board::ControlsDigest(input_.snapshot.controls);

  NoteNotice(now);
  bool borrows = false;
  for (const policy::Standing& standing : decision_.standings) {
    if (standing.application != self) continue;
    borrows = !standing.borrowed_slots.empty();
    record_.waiting = standing.waiting;
    record_.cause = standing.cause;
    record_.behind = standing.behind;
    record_.lasts = standing.lasts;
    record_.prices = standing.prices;
    if (standing.note != placement_note_ && !standing.note.empty())
      log::Warning("{}", standing.note);
    placement_note_ = standing.note;
  }
  Millis life = std::min<Millis>(
      kDecisionLifePerApplication * std::ssize(input_.snapshot.applications), kLongestDecisionLife);
  const bool content = report.application.wanted <= std::ssize(report.application.executors);
  if (content && source_.HasWakeList()) {
    life *= kLongerIfContent;
    if (!borrows) own_delay_ = life * static_cast<int>(DigestOf(self) % 100) / 100;
  }
  decision_holds_until_.reset();
  if (!TakesPartInAMove(input_.snapshot, decision_)) {
    decision_holds_until_ = now + std::min(life, decision_.decide_again_in.value_or(life));
  }
  return {};
}

}  // namespace giveway::runtime
