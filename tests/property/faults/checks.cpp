#include "tests/property/faults/checks.h"

#include <algorithm>

#include "agent/sim/model/rivals.h"
#include "tests/property/faults/draw.h"

namespace giveway::sim {
namespace {

constexpr Millis kSamplePeriod{250};
constexpr std::size_t kSamplesPerCheckOfReasons = 19;
constexpr Millis kOneMove{15'000};

const std::string& IdOf(const Fleet::Member& member) { return member.driver.Work().identity.id; }

std::int64_t HeldBy(const Fleet::Member& member) { return std::ssize(member.driver.Executors()); }

std::int64_t WantedBy(const Fleet::Member& member) {
  const int wanted = member.driver.Wanted();
  return std::min(wanted, member.driver.Work().identity.max_executors.value_or(wanted));
}

// Each of these returns what is wrong, or nothing.

std::string CapOutlivesItsAgent(const Scenario& scenario, const Fleet::Member& member, Millis now) {
  const bool borrows = std::ranges::any_of(
      member.driver.Executors(), [](const auto& item) { return item.second.borrowed_slots > 0; });
  if (!member.driver.Cap() && !borrows) return "";
  if (!member.reported_at || now - *member.reported_at > kOrdersLease) {
    return "its orders hold, although its agent has not been heard for longer than a lease";
  }
  // An agent that is cut off is as good as dead, once it can know that.
  for (const Fault& fault : scenario.faults) {
    const bool blinds = (fault.kind == Fault::Kind::kBoardAway && fault.Concerns(IdOf(member))) ||
                        (fault.kind == Fault::Kind::kManagerSilent && fault.application.empty());
    if (blinds && now < fault.Ends() && now - fault.at > kSilenceLimit + kOrdersLease) {
      return "its orders hold, although its agent has been cut off for longer than a lease";
    }
  }
  return "";
}

std::string LosesDataUnasked(const policy::DrainSettings& settings, const Tally& tally) {
  if (tally.killed_tasks > 0) return fmt::format("{} tasks were killed", tally.killed_tasks);
  if (tally.lost_bytes == 0 || settings.lose_cache) return "";
  return fmt::format("{} bytes were lost", tally.lost_bytes);
}

bool CanGiveBack(const policy::Settings& settings, const Fleet::Member& donor) {
  return donor.driver.Work().identity.keeps.disk_blocks ||
         settings.consumers.at(IdOf(donor)).drain_settings.lose_cache ||
         std::ranges::any_of(donor.driver.Executors(),
                             [](const auto& item) { return item.second.storage.Empty(); });
}

std::string DoesNotShare(const policy::Settings& settings, const Fleet::Member& member,
                         const Fleet& fleet, const Cluster& cluster) {
  if (member.agent == nullptr) return "it has no agent";
  if (!member.problem.empty()) return member.problem;
  const std::int64_t held = HeldBy(member);
  if (held >= WantedBy(member)) return "";
  for (const policy::Resources& room : cluster.FreeRoom()) {
    if (room.millicores > 0) return "it waits beside free room: " + member.Waiting();
  }
  const auto weight = [&](const Fleet::Member& of) {
    return settings.ungrouped.shares.at(IdOf(of)).weight;
  };
  for (const Fleet::Member& donor : fleet.Members()) {
    const std::int64_t left = HeldBy(donor) - 1;
    // Everybody is owed a first executor. Beyond that, the donor must not end up the poorer.
    const bool owes = left >= 1 && (held == 0 || left >= WantedBy(donor) ||
                                    left * weight(member) >= (held + 1) * weight(donor));
    if (owes && CanGiveBack(settings, donor)) {
      return fmt::format("it holds {} and {} holds {}: {}", held, IdOf(donor), left + 1,
                         member.Waiting());
    }
  }
  return "";
}

}  // namespace

Verdict PlayAndCheck(const Scenario& scenario, const Fleet::Options& agents) {
  Verdict verdict;
  const auto note = [&](const char* check, const std::string& id, Millis time,
                        const std::string& wrong) {
    if (wrong.empty()) return;
    verdict.broken.try_emplace(check, fmt::format("{} at {} ms: {}", id, time.count(), wrong));
  };
  const Millis calm = CalmFrom(scenario);
  Millis resumed = calm + kResumesWithin;
  const policy::Settings& settings = SettingsAt(scenario, resumed);
  ReasonCheck reasons;
  std::size_t samples = 0;
  const auto inspect = [&](Millis now, const Fleet& fleet, const Cluster& cluster) {
    const Fleet::Member& next = fleet.Members()[++samples % fleet.Members().size()];
    if (samples % kSamplesPerCheckOfReasons == 0 && next.agent != nullptr) {
      note("every reason is true", IdOf(next), now,
           reasons.FindFalsehood(next.agent->LastInput(), next.agent->LastDecision()));
    }
    for (const Fleet::Member& member : fleet.Members()) {
      if (!member.driver.Running()) continue;
      note("no cap outlives its agent", IdOf(member), now,
           CapOutlivesItsAgent(scenario, member, now));
      // A cache that grew during its drain may have found no place. The plugin then leaves that
      // executor alone for a while, faults or none.
      for (const auto& [id, executor] : member.driver.Executors()) {
        if (now < calm + kResumesWithin)
          resumed = std::max(resumed, executor.pinned_until + kOneMove);
      }
      if (now < resumed) continue;
      note("sharing resumes", IdOf(member), now, DoesNotShare(settings, member, fleet, cluster));
    }
  };
  verdict.outcome = Simulate(scenario, Sharing::kGiveway,
                             {.agents = agents,
                              .samples = static_cast<int>(scenario.duration / kSamplePeriod),
                              .measures_fairness = false,
                              .inspect = inspect});
  for (std::size_t index = 0; index < scenario.workloads.size(); ++index) {
    const std::string& id = scenario.workloads[index].identity.id;
    const Tally& tally = verdict.outcome.fates[index].tally;
    note("no data is given up unasked", id, scenario.duration,
         LosesDataUnasked(settings.consumers.at(id).drain_settings, tally));
    if (tally.last_drain >= resumed) note("moves stop", id, *tally.last_drain, "a drain began");
  }
  verdict.causes = reasons.Causes();
  return verdict;
}

}  // namespace giveway::sim
