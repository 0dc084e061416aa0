#include "agent/status/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "agent/config/quota.h"
#include "agent/policy/identify.h"
#include "common/json_fields.h"
#include "common/text.h"

namespace giveway::status {
namespace {

template <typename T>
const T* FindById(const std::vector<T>& items, const std::string& id) {
  const auto found =
      std::find_if(items.begin(), items.end(), [&](const T& item) { return item.id == id; });
  return found == items.end() ? nullptr : &*found;
}

std::string Joined(const std::vector<std::string>& clauses) {
  return fmt::format("{}", fmt::join(clauses, ", "));
}

std::string DescribeFacts(const policy::ExecutorFacts& facts) {
  const std::int64_t cached = facts.spillable_bytes + facts.memory_only_bytes + facts.disk_bytes;
  std::vector<std::string> clauses = {
      facts.running_tasks > 0 ? "running " + Count(facts.running_tasks, "task")
                              : "idle for " + FormatDuration(facts.idle_for),
      cached > 0 ? FormatBytes(cached) + " cached" : "nothing cached"};
  if (facts.state_bytes > 0)
    clauses.push_back(FormatBytes(facts.state_bytes) + " of streaming state");
  clauses.push_back("up for " + FormatDuration(facts.age));
  return Joined(clauses);
}

std::string HowItWasChosen(const policy::Drain& drain, const policy::Application* donor) {
  if (drain.node_leaves) return "like every one there";
  const bool named = donor != nullptr && donor->preemption_request &&
                     std::ranges::count(donor->preemption_request->executors, drain.executor) > 0;
  return named ? "the manager names it" : "the cheapest that makes room";
}

std::string DescribeCost(const policy::Drain& drain, int running_tasks) {
  const policy::Price& price = drain.price;
  std::vector<std::string> clauses;
  const std::optional<policy::Millis> grace = GraceOf(drain);
  const bool forced = drain.reason == policy::Reason::kPreemption && !drain.node_leaves;
  if (running_tasks > 0 && forced) {
    clauses.emplace_back("its tasks are killed if they outlast the manager's deadline");
  } else if (running_tasks > 0) {
    clauses.push_back(grace ? "its tasks are killed if they outlast " + FormatDuration(*grace)
                            : "its tasks finish first");
  }
  if (price.moved_bytes > 0)
    clauses.push_back(FormatBytes(price.moved_bytes) + " moves to other executors");
  if (price.parked_bytes > 0)
    clauses.push_back(FormatBytes(price.parked_bytes) + " is parked on disk");
  if (price.reloaded_bytes > 0)
    clauses.push_back(FormatBytes(price.reloaded_bytes) + " of streaming state is loaded again");
  if (drain.node_leaves) {
    clauses.emplace_back("it stays until executors on other nodes have all of its data");
    return Joined(clauses);
  }
  clauses.push_back(
      price.lost_bytes > 0
          ? FormatBytes(price.lost_bytes) + " is LOST and computed again when needed"
          : (running_tasks > 0 && (grace || forced) ? "no data is lost" : "nothing is lost"));
  return Joined(clauses);
}

}  // namespace

std::string Excerpt(std::string_view text, std::size_t most_bytes) {
  return Printable(text.substr(0, most_bytes)) + (text.size() > most_bytes ? "..." : "");
}

std::string ReasonName(const policy::Drain& drain) {
  return drain.node_leaves ? std::string(kNodeLeaves) : EnumName(drain.reason);
}

std::string ReasonInWords(const policy::Drain& drain) {
  return drain.node_leaves ? "node leaves" : InWords(drain.reason);
}

std::string Why(const policy::Drain& drain) {
  if (drain.cordoned) return "its host is cordoned";
  return drain.node_leaves ? "its node is leaving the cluster" : policy::Describe(drain.reason);
}

std::optional<policy::Millis> GraceOf(const policy::Drain& drain) {
  if (!drain.kill_after_grace) return drain.kill_in;
  return std::min(drain.grace, drain.kill_in.value_or(drain.grace));
}

const policy::Application* FindApplication(const policy::Snapshot& snapshot,
                                           const std::string& id) {
  return FindById(snapshot.applications, id);
}

std::string NameOf(const policy::Snapshot& snapshot, const std::string& id) {
  const policy::Application* application = FindApplication(snapshot, id);
  if (application == nullptr || application->name.empty()) return id;
  const auto namesakes =
      std::count_if(snapshot.applications.begin(), snapshot.applications.end(),
                    [&](const auto& other) { return other.name == application->name; });
  return namesakes == 1 ? application->name : policy::Identify(*application);
}

std::string Describe(const policy::Resources& resources) {
  std::vector<std::string> parts = {
      resources.millicores == 0 ? "any cores" : config::FormatCores(resources.millicores),
      FormatBytes(resources.memory_mib << 20)};
  for (const auto& [name, amount] : resources.named)
    parts.push_back(fmt::format("{} {}", amount, name));
  return Joined(parts);
}

int SlotsIn(const std::map<std::string, int>& by_executor) {
  int slots = 0;
  for (const auto& [executor, count] : by_executor) slots += count;
  return slots;
}

DrainStory Explain(const policy::Snapshot& snapshot, const policy::Drain& drain) {
  const policy::Application* donor = FindApplication(snapshot, drain.application);
  const policy::Executor* executor =
      donor == nullptr ? nullptr : FindById(donor->executors, drain.executor);
  const auto facts = executor == nullptr ? std::nullopt : executor->facts;
  const policy::Node* node = FindById(snapshot.nodes, drain.node);
  return {.what = fmt::format(
              "executor {} of {} on {}{}", drain.executor, NameOf(snapshot, drain.application),
              node == nullptr ? drain.node : node->host,
              drain.beneficiary.empty() ? "" : ", for " + NameOf(snapshot, drain.beneficiary)),
          .why = Why(drain),
          .why_this_one = HowItWasChosen(drain, donor) + ": " +
                          (facts ? DescribeFacts(*facts) : "nothing is known of it yet"),
          .cost = facts ? DescribeCost(drain, facts->running_tasks) : "unknown"};
}

std::string Outcome(const policy::Reclaim& reclaim) {
  using State = policy::ReclaimState;
  if (reclaim.UnderWay() && reclaim.step == "hold") {
    return reclaim.order.cordoned ? "empty, and held so that the manager starts no other there"
                                  : "empty, and held until the rest of its room is";
  }
  if (reclaim.UnderWay() && reclaim.step == "await_peer") {
    return "at work until its application has an executor on a node that stays";
  }
  if (reclaim.UnderWay() && reclaim.step == "await_room") {
    return "waiting for a place for its data: " + reclaim.note;
  }
  if (reclaim.state == State::kWaiting) {
    // The first release names no step.
    const bool readers =
        reclaim.step.empty() ? reclaim.moved_bytes > 0 : reclaim.step == "await_readers";
    return readers ? "waiting for tasks that read from it" : "waiting for its tasks";
  }
  if (reclaim.UnderWay() && reclaim.step == "end") return "empty, and being ended";
  if (reclaim.state == State::kSaving) return "saving its blocks";
  if (reclaim.state != State::kDone) {
    return "called off: " + reclaim.note +
           (reclaim.lost_bytes > 0 ? " (" + FormatBytes(reclaim.lost_bytes) + " lost)" : "");
  }
  std::vector<std::string> clauses;
  if (reclaim.moved_bytes > 0) clauses.push_back(FormatBytes(reclaim.moved_bytes) + " moved");
  if (reclaim.parked_bytes > 0) clauses.push_back(FormatBytes(reclaim.parked_bytes) + " parked");
  if (reclaim.killed_tasks > 0) clauses.push_back(Count(reclaim.killed_tasks, "task") + " killed");
  if (reclaim.lost_task_time > policy::Millis{0}) {
    clauses.push_back(FormatDuration(reclaim.lost_task_time) + " of their work lost");
  }
  if (reclaim.lost_bytes > 0) clauses.push_back(FormatBytes(reclaim.lost_bytes) + " lost");
  if (reclaim.lost_bytes == 0 && reclaim.killed_tasks == 0) clauses.emplace_back("nothing lost");
  return Joined(clauses) + (reclaim.note.empty() ? "" : " (" + reclaim.note + ")");
}

std::string LedgerLine(const policy::Snapshot& snapshot, const policy::Reclaim& reclaim) {
  const policy::Drain& order = reclaim.order;
  json::Writer out;
  const auto member = [&](std::string_view key, const auto& value) {
    json::Write(out.Key(key), value);
  };
  out.BeginObject();
  member("application", order.application);
  member("executor", order.executor);
  member("node", order.node);
  member("beneficiary", order.beneficiary);
  member("beneficiary_name", NameOf(snapshot, order.beneficiary));
  member("reason", ReasonName(order));
  member("state", reclaim.state);
  member("elapsed_ms", reclaim.elapsed);
  member("moved_bytes", reclaim.moved_bytes);
  member("parked_bytes", reclaim.parked_bytes);
  member("lost_bytes", reclaim.lost_bytes);
  member("killed_tasks", KilledTasks(reclaim));
  member("note", reclaim.note);
  member("lost_task_ms", reclaim.lost_task_time);
  return out.EndObject().Finish();
}

}  // namespace giveway::status
