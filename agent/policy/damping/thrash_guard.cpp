#include "agent/policy/damping/thrash_guard.h"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

namespace giveway::policy {
namespace {

constexpr int kMostRepeats = 2;
constexpr std::size_t kMostRefusedInANotice = 16;

// Changes when there is a good reason to move again. Demand counts by its order of magnitude, since
// a job's falls with every task.
std::int64_t Circumstances(const Settings& settings, const Cluster& cluster) {
  std::uint64_t digest = 0;
  const auto mix = [&](std::int64_t number) {
    digest = (digest + static_cast<std::uint64_t>(number)) * 0x100000001b3;
  };
  for (const std::int64_t amount : cluster.capacity.of) mix(amount);
  for (const ApplicationState& application : cluster.applications) {
    mix(application.source->submitted_ms);
    mix(application.movable ? std::bit_width(static_cast<unsigned>(application.lately_wanted))
                            : -1);
  }
  mix(std::ssize(settings.rules));
  for (const Pool& pool : cluster.pools) {
    for (const auto& [path, share] : pool.group->shares) {
      mix(share.weight + static_cast<int>(share.order));
      for (const Quota* quota : {&share.owned, &share.unlent, &share.min, &share.max}) {
        for (const auto& [resource, amount] : *quota) mix(amount);
      }
    }
  }
  return static_cast<std::int64_t>(digest >> 1);
}

void CountEnded(const ApplicationState& donor, const Cluster& cluster, ThrashGuard& thrash_guard) {
  if (thrash_guard.under_way.empty()) return;
  std::map<std::string, std::string> ended = std::exchange(thrash_guard.under_way, {});
  for (const Executor& executor : donor.source->executors) {
    auto listed = ended.extract(executor.id);
    if (listed) thrash_guard.under_way.insert(std::move(listed));
  }
  std::set<std::string> beneficiaries;
  for (const auto& [executor, beneficiary] : ended) beneficiaries.insert(beneficiary);
  for (const std::string& id : beneficiaries) {
    const int taker = cluster.Find(id);
    const int taker_held = taker == kNone ? 0 : cluster.applications[taker].held;
    const auto [entry, first] = thrash_guard.by_beneficiary.try_emplace(id);
    ThrashGuard::Record& record = entry->second;
    if (!first && donor.executors >= record.donor_held && taker_held <= record.taker_peak) {
      ++record.repeats;
    }
    record.donor_held = donor.executors;
    record.taker_peak = std::max(record.taker_peak, taker_held);
  }
}

}  // namespace

ThrashGuard ReviewThrashGuard(ThrashGuard thrash_guard, const Settings& settings, int self,
                              Cluster& cluster) {
  if (self != kNone) {
    const std::int64_t circumstances = Circumstances(settings, cluster);
    if (std::exchange(thrash_guard.circumstances, circumstances) != circumstances) {
      thrash_guard.by_beneficiary.clear();
    }
    // A beneficiary that has had more than it wanted in between has a new need.
    std::erase_if(thrash_guard.by_beneficiary, [&](const auto& entry) {
      const int taker = cluster.Find(entry.first);
      return taker != kNone &&
             cluster.applications[taker].wanted < cluster.applications[taker].held;
    });
    CountEnded(cluster.applications[self], cluster, thrash_guard);
  }
  const std::vector<std::string> own = Refused(thrash_guard);
  for (int index = 0; index < std::ssize(cluster.applications); ++index) {
    ApplicationState& donor = cluster.applications[index];
    for (const std::string& id : index == self ? own : donor.source->notice.refused) {
      const int taker = cluster.Find(id);
      if (taker != kNone || id.empty()) donor.refuses.push_back(taker);
    }
  }
  return thrash_guard;
}

void NoteOwnDrains(const std::vector<Drain>& drains, const std::string& self,
                   ThrashGuard& thrash_guard) {
  for (const Drain& drain : drains) {
    // Turns are meant to repeat.
    if (drain.application == self && drain.reason != Reason::kTurn) {
      thrash_guard.under_way[drain.executor] = drain.beneficiary;
    }
  }
}

std::vector<std::string> Refused(const ThrashGuard& thrash_guard) {
  std::vector<std::string> refused;
  for (const auto& [id, record] : thrash_guard.by_beneficiary) {
    if (record.repeats >= kMostRepeats && refused.size() < kMostRefusedInANotice)
      refused.push_back(id);
  }
  return refused;
}

}  // namespace giveway::policy
