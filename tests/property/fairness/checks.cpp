#include "tests/property/fairness/checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "agent/sim/model/fairness.h"
#include "agent/sim/model/fleet.h"
#include "tests/property/fairness/observer.h"

namespace giveway::sim {
namespace {

using namespace std::chrono_literals;

constexpr int kSamplesInARound = 6;
// Getting to a share takes a round or two, so a shorter demand proves nothing.
constexpr int kRoundsOfDemand = 12;
// A check of the reasons costs three decisions. A prime is in step with nothing.
constexpr int kDecisionsPerCheckOfReasons = 53;
constexpr double kLeastOfShare = 0.8;
constexpr double kLeastTimeShare = 0.01;

std::int64_t Seconds(Millis time) { return time / 1s; }

class FairRun {
 public:
  FairRun(const MessyCluster& messy, const PlayOptions& options)
      : messy_(messy), options_(options), scenario_(messy.scenario) {
    if (options.agents) {
      fleet_.emplace(scenario_, clock_, cluster_, Fleet::Options{.log = AgentsLog()});
    } else {
      observer_.emplace(scenario_, clock_, cluster_, options.first_rules,
                        std::bind_front(&FairRun::NoteDecision, this));
    }
  }

  Findings Play() && {
    for (const char* kind :
         {"users whose share is checked", "applications that outlive their bound",
          "jobs that ended", "reclaims for a turn"}) {
      findings_.reached[kind] = 0;
    }
    const Millis round = messy_.Round();
    Chance chance(scenario_.seed, 0);
    for (Millis end{0}; end < scenario_.duration && (end < kLeastRounds * round || JobsRun());) {
      // Not in step with the turns.
      clock_.RunUntil(end += chance.Around(round / kSamplesInARound, 30));
      meter_.Sample(cluster_.Drivers(), end);
      CountApplications();
      if (fleet_) CheckAnAgentsReasons();
    }
    const std::vector<UserShare> users = meter_.Users();
    for (const UserShare& user : users) largest_ = std::max(largest_, user.largest_executor);
    for (const UserShare& user : users) CheckShare(user);
    for (const Driver& driver : cluster_.Drivers()) {
      if (driver.Work().arrives < clock_.Now()) Check(driver, users);
    }
    findings_.mean_figure = FairnessOf(users).mean;
    findings_.causes = reasons_.Causes();
    if (!options_.agents) NoteKindOfCluster();
    return std::move(findings_);
  }

 private:
  static bool IsJob(const Workload& workload) { return !workload.phases.empty(); }

  [[nodiscard]] bool JobsRun() {
    return std::ranges::any_of(
        cluster_.Running(), [&](std::size_t index) { return IsJob(scenario_.workloads[index]); });
  }

  void CountApplications() {
    std::map<std::string_view, int> running;
    std::size_t executors = 0;
    for (const std::size_t index : cluster_.Running()) {
      ++running[scenario_.workloads[index].identity.user];
      executors += cluster_.Drivers()[index].Executors().size();
    }
    for (const auto& [user, count] : running)
      most_at_once_[user] = std::max(most_at_once_[user], count);
    if (executors > 0) crowding_.push_back(cluster_.Running().size() / executors);
  }

  void CheckShare(const UserShare& user) {
    if (options_.verbose) {
      fmt::print(
          "{} held {:.3f} of the cluster for an ideal of {:.3f} (at least {:.3f}) over {} s\n",
          user.user.name, user.held, user.ideal, user.lowest_ideal, Seconds(user.with_demand));
    }
    if (user.with_demand < kRoundsOfDemand * messy_.Round()) return;
    const bool short_by_own = user.held < kLeastOfShare * user.ideal - user.largest_executor;
    findings_.noted["users who would fail if only their own executor were allowed for"] +=
        short_by_own ? 1 : 0;
    const double least = kLeastOfShare * user.ideal - largest_;
    if (least <= 0) return;
    ++findings_.reached["users whose share is checked"];
    findings_.lowest_share = std::min(findings_.lowest_share, (user.held + largest_) / user.ideal);
    if (user.held >= least) return;
    findings_.broken["Every user gets their share"] =
        fmt::format("{} held {:.3f} of the cluster for an ideal of {:.3f}; an executor is {:.3f}",
                    user.user.name, user.held, user.ideal, largest_);
  }

  // As the manual states it.
  [[nodiscard]] Millis LongestWait(const UserShare& user) const {
    const double executors = std::max(user.lowest_ideal / user.largest_executor, kLeastTimeShare);
    const double rounds = 3 * (1 + most_at_once_.at(user.user.name) / std::min(executors, 1.0));
    return std::chrono::ceil<Millis>(rounds * messy_.Round());
  }

  void Check(const Driver& driver, const std::vector<UserShare>& users) {
    const policy::Application& identity = driver.Work().identity;
    const auto user = std::ranges::find(users, identity.user,
                                        [](const UserShare& each) { return each.user.name; });
    const Tally tally = driver.TallyNow();
    if (user == users.end() || tally.waits.empty()) return;
    const Millis bound = LongestWait(*user);
    const Millis wait = std::ranges::max(tally.waits);
    if (std::min(driver.Work().leaves.value_or(clock_.Now()), clock_.Now()) -
            driver.Work().arrives >
        bound) {
      ++findings_.reached["applications that outlive their bound"];
    }
    findings_.longest_wait =
        std::max(findings_.longest_wait, std::chrono::duration<double>(wait) / bound);
    if (wait > bound) {
      findings_.broken["No wait exceeds its bound"] =
          fmt::format("{} of {} waited {} s, against {} s", identity.id, identity.user,
                      Seconds(wait), Seconds(bound));
    }
    findings_.reached["killed tasks"] += tally.killed_tasks;
    if (tally.killed_again > 0) {
      findings_.broken["No task is killed twice"] =
          fmt::format("{} lost {} tasks a second time", identity.id, tally.killed_again);
    }
    for (const Reclaim& reclaim : tally.reclaims) {
      ++findings_.reached[reclaim.reason == policy::Reason::kTurn ? "reclaims for a turn"
                                                                  : "other reclaims"];
    }
    if (IsJob(driver.Work())) CheckJob(driver, bound);
  }

  // Each turn ends at least one task for good, or kills it for the only time.
  void CheckJob(const Driver& driver, Millis longest_wait) {
    const Workload& job = driver.Work();
    if (!driver.Running()) {
      ++findings_.reached["jobs that ended"];
      return;
    }
    // Two waves of tasks, each of which may be killed once, and the turn in which the last ends.
    constexpr int kTurnsOfAJob = 5;
    if (clock_.Now() - job.arrives < kTurnsOfAJob * (longest_wait + messy_.Round())) {
      ++findings_.noted["jobs whose turn was not due by the end"];
      return;
    }
    findings_.broken["Every job ends"] =
        fmt::format("{} of {} still runs after {} s", job.identity.id, job.identity.user,
                    Seconds(clock_.Now()));
  }

  void NoteKindOfCluster() {
    const auto note = [&](std::string_view kind, bool is) {
      findings_.reached[kind] += is ? 1 : 0;
    };
    std::ranges::sort(crowding_);
    const std::size_t crowding = crowding_.empty() ? 0 : crowding_[crowding_.size() / 2];
    note("clusters with more applications than executors", crowding >= 1);
    note("clusters with ten times as many", crowding >= 10);
    note("clusters with tasks of 30 minutes", messy_.longest_task == 30min);
    note(
        "clusters with tasks of 1 s",
        std::ranges::any_of(scenario_.workloads, [](const auto& each) { return each.task == 1s; }));
  }

  void NoteDecision(const policy::Snapshot& snapshot, const policy::Decision& decision) {
    for (const policy::Standing& standing : decision.standings) {
      findings_.reached["drains that are held for a large executor"] +=
          std::ranges::count_if(decision.drains, [&](const policy::Drain& drain) {
            return drain.application == standing.application &&
                   std::ranges::count(standing.holds, drain.executor) > 0;
          });
    }
    if (options_.verbose) Print(snapshot, decision);
    if (++decisions_ % kDecisionsPerCheckOfReasons == 0) {
      CheckReasons({.settings = scenario_.settings, .snapshot = snapshot}, decision);
    }
  }

  void CheckAnAgentsReasons() {
    const std::vector<std::size_t> running = cluster_.Running();
    if (running.empty()) return;
    const runtime::Agent* agent = fleet_->Members()[running[++decisions_ % running.size()]].agent;
    if (agent != nullptr) CheckReasons(agent->LastInput(), agent->LastDecision());
  }

  void CheckReasons(const snapshot::DecisionInput& input, const policy::Decision& decision) {
    const std::string wrong = reasons_.FindFalsehood(input, decision);
    if (wrong.empty()) return;
    findings_.broken.try_emplace("Every reason is true",
                                 fmt::format("at {} s, {}", Seconds(clock_.Now()), wrong));
  }

  static void Print(const policy::Snapshot& snapshot, const policy::Decision& decision) {
    const std::int64_t now = Seconds(snapshot.now);
    for (const policy::Drain& drain : decision.drains) {
      fmt::print("{:>7} s: {} gives {} on {} for {} ({})\n", now, drain.application, drain.executor,
                 drain.node, drain.beneficiary,
                 EnumNames(drain.reason).at(static_cast<std::size_t>(drain.reason)));
    }
    for (const policy::Recall& recall : decision.recalls) {
      fmt::print("{:>7} s: {} keeps {}\n", now, recall.application, recall.executor);
    }
    std::string line;
    for (const policy::Standing& each : decision.standings) {
      line += fmt::format("\n{:>12} holds {}, target {}, cap {}: {}", each.application, each.held,
                          each.target, each.cap.value_or(-1), each.waiting);
    }
    static std::string last;
    if (std::exchange(last, line) != line) fmt::print("{:>7} s:{}\n", now, line);
  }

  [[nodiscard]] decltype(Fleet::Options::log) AgentsLog() const {
    if (!options_.verbose) return nullptr;
    return [](Millis now, std::string_view application, std::string_view line) {
      fmt::print("{:>7} s {}: {}\n", Seconds(now), application, line);
    };
  }

  const MessyCluster& messy_;
  const PlayOptions& options_;
  const Scenario& scenario_;
  EventClock clock_;
  Cluster cluster_{scenario_, clock_};
  std::optional<Fleet> fleet_;
  std::optional<Observer> observer_;
  FairnessMeter meter_{scenario_, FairnessMeter::kCoarse};
  std::map<std::string_view, int> most_at_once_;  // applications, by user
  std::vector<std::size_t> crowding_;             // applications for each executor, by sample
  double largest_ = 0;                            // executor
  std::size_t decisions_ = 0;
  ReasonCheck reasons_;
  Findings findings_;
};

}  // namespace

Findings PlayAndCheck(const MessyCluster& messy, const PlayOptions& options) {
  return FairRun(messy, options).Play();
}

}  // namespace giveway::sim
