#include "agent/status/cordon.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "agent/policy/cordon.h"
#include "agent/policy/identify.h"
#include "agent/snapshot/cordon.h"
#include "agent/status/model.h"
#include "common/text.h"

namespace giveway::status {
namespace {

constexpr std::size_t kMostExecutorsNamed = 5;

std::string NameExecutors(std::vector<std::string> ids) {
  const std::size_t count = ids.size();
  ids.resize(std::min(count, kMostExecutorsNamed));
  return fmt::format("executor{} {}{}", count == 1 ? "" : "s", fmt::join(ids, ", "),
                     count > ids.size() ? fmt::format(" and {} more", count - ids.size()) : "");
}

std::string DescribeRemainder(const Remainder& left) {
  std::vector<std::string> parts;
  std::vector<std::string> unknown;
  if (left.executors > 0) parts.push_back(Count(left.executors, "executor"));
  const auto add = [&](const std::optional<std::int64_t>& bytes, const char* what) {
    if (!bytes) unknown.emplace_back(what);
    if (bytes > 0) parts.push_back(fmt::format("{} of {}", FormatBytes(*bytes), what));
  };
  add(left.cache_bytes, "cache");
  add(left.parked_bytes, "parked blocks");
  add(left.shuffle_bytes, "shuffle output");
  if (left.emptied > 0) parts.push_back(Count(left.emptied, "empty executor"));
  if (!unknown.empty()) {
    parts.push_back(fmt::format("an unknown amount of {}", fmt::join(unknown, " and ")));
  }
  return parts.empty() ? "no executor and no data" : fmt::to_string(fmt::join(parts, ", "));
}

// One application on one host.
class RemainderFinder {
 public:
  RemainderFinder(const Reading& reading, const std::string& host,
                  const policy::Application& application, const policy::Standing& standing)
      : input_(reading.input), host_(host), application_(application), standing_(standing) {
    const auto found = std::ranges::find(application.leftovers, host, &policy::Leftovers::host);
    if (found != application.leftovers.end()) reported_ = &*found;
  }

  // Absent if it is known to have nothing there. `nodes` are the host's.
  std::optional<Remainder> Run(const std::set<std::string>& nodes) && {
    left_.cache_bytes = 0;
    if (reported_ != nullptr) {
      left_.parked_bytes = reported_->parked_bytes;
      left_.shuffle_bytes = reported_->shuffle_bytes;
    }
    for (const policy::Executor& executor : application_.executors) {
      if (nodes.contains(executor.node)) AddExecutor(executor);
    }
    if (application_.master_host == host_ || (reported_ != nullptr && reported_->driver)) {
      Note("its driver or application master runs there, and cannot move: let it end");
    }
    if (reported_ != nullptr) {
      ExplainReported();
    } else if (MayHaveData()) {
      Note(WhyUnreported());
    } else {
      left_.parked_bytes = left_.shuffle_bytes = 0;
    }
    if (left_.obstacles.empty() && left_.emptied == 0) return std::nullopt;
    left_.sentence = policy::Identify(application_) + ": " + DescribeRemainder(left_);
    return std::move(left_);
  }

 private:
  void Note(std::string obstacle) { left_.obstacles.push_back(std::move(obstacle)); }

  void AddExecutor(const policy::Executor& executor) {
    const auto& mark = executor.draining;
    const bool ended = mark && mark->node_leaves && mark->ready_for && !executor.facts;
    if (ended) return;
    if (mark && mark->OnlyTakesUpRoom()) {
      ++left_.emptied;
      return;
    }
    ++left_.executors;
    unemptied_[WhyStillThere(executor)].push_back(executor.id);
    if (const auto& facts = executor.facts) {
      if (left_.cache_bytes) {
        *left_.cache_bytes += facts->spillable_bytes + facts->memory_only_bytes + facts->disk_bytes;
      }
      if (left_.shuffle_bytes) *left_.shuffle_bytes += facts->shuffle_bytes;
    } else if (reported_ == nullptr) {
      left_.cache_bytes.reset();
    }
  }

  // On Kubernetes, data does not outlive its executor's pod.
  [[nodiscard]] bool MayHaveData() const {
    if (left_.executors + left_.emptied > 0) return true;
    return !application_.pending_driver &&
           (input_.manager != config::ManagerKind::kKubernetes || application_.fixed.empty());
  }

  [[nodiscard]] std::string WhyUnreported() const {
    if (!application_.fixed.empty())
      return "it can be neither seen nor moved: " + application_.fixed;
    if (snapshot::CordonedHosts(input_.snapshot).empty()) return "it does not report in a pause";
    return "its driver has not reported on the cordon; if that lasts, its log has a warning from "
           "Giveway, or its agent or its plugin is of the first release";
  }

  void ExplainReported() {
    const bool has_some = left_.executors > 0 || reported_->Any();
    if (!reported_->problem.empty()) Note(reported_->problem);
    if (has_some && !application_.fixed.empty()) return Note(application_.fixed);
    if (application_.nowhere_else && (has_some || standing_.wanted > 0)) {
      return Note(application_.held_back.empty()
                      ? "no other host has room for its executors, so it stays"
                      : "it cannot start executors elsewhere: " + application_.held_back);
    }
    if (has_some && snapshot::IsPutOff(input_.snapshot, host_)) return Note("it stays for now");
    for (const auto& [why, ids] : unemptied_) Note(NameExecutors(ids) + ": " + why);
    if (reported_->readers > 0) {
      Note(Count(reported_->readers, "running task") + " may still read from there");
    }
    if (left_.obstacles.empty() && reported_->Any()) Note(WhyDataIsStillThere());
    if (left_.emptied > 0 && left_.emptied >= reported_->failure_limit.value_or(INT32_MAX)) {
      Note(
          fmt::format("Spark may fail it when {} of its executors are lost: close the host in the "
                      "manager, so that they end",
                      *reported_->failure_limit));
    } else if (left_.obstacles.empty() && left_.emptied > 0 && LacksExecutor()) {
      Note("it waits for " + AwaitedExecutor());
    }
  }

  [[nodiscard]] bool LacksExecutor() const { return standing_.wanted > 0 && standing_.held == 0; }

  [[nodiscard]] std::string AwaitedExecutor() const {
    return "an executor on another host" +
           (standing_.waiting.empty() ? "" : " (" + standing_.waiting + ")");
  }

  [[nodiscard]] std::string WhyDataIsStillThere() const {
    if (reported_->executors > 0) return "its driver still counts an executor there";
    return standing_.held == 0 ? "its data waits for " + AwaitedExecutor()
                               : "its data is being copied to other hosts";
  }

  [[nodiscard]] std::string WhyStillThere(const policy::Executor& executor) const {
    if (!executor.facts) return executor.draining ? "ending" : "starting";
    if (executor.other_profile) return "of another resource profile, which Giveway does not move";
    if (!executor.draining) {
      return executor.facts->pinned.empty() ? "about to be emptied" : executor.facts->pinned;
    }
    const auto reclaim = std::ranges::find_if(input_.reclaims, [&](const policy::Reclaim& each) {
      return each.UnderWay() && each.order.application == application_.id &&
             each.order.executor == executor.id;
    });
    const std::string step = reclaim == input_.reclaims.end() ? "" : reclaim->step;
    if (step == "await_peer") return "at work until there is " + AwaitedExecutor();
    if (step == "await_room" && !reclaim->note.empty()) return reclaim->note;
    if (step == "await_readers") return "waiting for the tasks that read from there";
    return executor.facts->running_tasks > 0 ? "waiting for running tasks to finish"
                                             : "being emptied";
  }

  const snapshot::DecisionInput& input_;
  const std::string& host_;
  const policy::Application& application_;
  const policy::Standing& standing_;
  const policy::Leftovers* reported_ = nullptr;
  Remainder left_{.id = application_.id, .name = application_.name, .user = application_.user};
  std::map<std::string, std::vector<std::string>> unemptied_;  // executors, by why
};

// Empty if nothing about the whole cluster stands in the way.
std::string WhyNotSafe(const Reading& reading, const std::string& host) {
  const policy::Snapshot& snapshot = reading.input.snapshot;
  if (snapshot::CordonedHosts(snapshot).empty()) return "nothing moves while sharing is paused";
  if (!snapshot.stale.empty()) return snapshot.stale;
  if (reading.partial) return "the manager hides some of the cluster from this account";
  const auto has_work = [](const policy::Application& each) { return each.wanted > 0; };
  if (snapshot::IsPutOff(snapshot, host) && std::ranges::any_of(snapshot.applications, has_work)) {
    return "it stays in use, because some application can run on no other host";
  }
  return "";
}

// A standalone master says where its drivers run, but not whose they are. One may have no
// application yet, or none any more.
bool RunsADriver(const snapshot::DecisionInput& input, const std::string& host) {
  return input.manager == config::ManagerKind::kStandalone &&
         std::ranges::any_of(input.snapshot.nodes, [&](const policy::Node& node) {
           return node.host == host && node.other_load.memory_mib > 0;
         });
}

std::string HowToClose(const snapshot::DecisionInput& input, const std::string& host) {
  const std::vector<policy::Application>& applications = input.snapshot.applications;
  const bool open = std::ranges::any_of(input.snapshot.nodes, [&](const policy::Node& node) {
    const auto may_run = [&](const policy::Application& each) {
      return policy::MayRunOn(each, node);
    };
    return node.host == host && node.capacity.memory_mib > 0 &&
           (applications.empty() || std::ranges::any_of(applications, may_run));
  });
  if (!open) return "";
  const std::string fact = "The manager can still start executors there. ";
  switch (input.manager) {
    case config::ManagerKind::kKubernetes:
      return fact + fmt::format("To close it, run `kubectl cordon {}`.", host);
    case config::ManagerKind::kYarn:
      return fact +
             "To close it, list it in the ResourceManager's exclude file and run "
             "`yarn rmadmin -refreshNodes -g SECONDS -server`.";
    default:
      return fact + "To close it, stop its worker once it can be switched off.";
  }
}

}  // namespace

CordonRow DescribeCordon(const Reading& reading, const std::string& host) {
  const policy::Snapshot& snapshot = reading.input.snapshot;
  std::set<std::string> nodes;
  for (const policy::Node& node : snapshot.nodes) {
    if (node.host == host) nodes.insert(node.id);
  }
  CordonRow row{.host = host, .advice = HowToClose(reading.input, host)};
  for (const policy::Standing& standing : reading.decision.standings) {
    const policy::Application& application = *FindApplication(snapshot, standing.application);
    auto left = RemainderFinder(reading, host, application, standing).Run(nodes);
    if (left) row.applications.push_back(std::move(*left));
  }
  std::string why_not = WhyNotSafe(reading, host);
  const auto in_the_way = std::ranges::count_if(
      row.applications, [](const Remainder& left) { return !left.obstacles.empty(); });
  if (why_not.empty() && in_the_way > 0)
    why_not = "it waits for " + Count(in_the_way, "application");
  if (why_not.empty() && RunsADriver(reading.input, host))
    why_not = "the master runs a driver there, which cannot move";
  row.safe = why_not.empty();
  row.sentence = row.safe ? host + " can be switched off without loss."
                          : fmt::format("{} cannot be switched off yet: {}.", host, why_not);
  return row;
}

}  // namespace giveway::status
