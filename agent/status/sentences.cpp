#include "agent/status/sentences.h"

#include <fmt/format.h>

#include "agent/config/quota.h"
#include "agent/policy/identify.h"
#include "common/text.h"

namespace giveway::status {
namespace {

constexpr int kAsGoodAsUnlimited = 100'000;

std::string ListNames(const std::set<std::string>& names) {
  if (names.size() <= 2) return fmt::format("{}", fmt::join(names, " and "));
  return fmt::format("{} and {} others", *names.begin(), names.size() - 1);
}

std::string WhyItWaits(const policy::Standing& standing, const Donors& donors) {
  if (!donors.draining.empty()) {
    return fmt::format("{} {} giving way to it", ListNames(donors.draining),
                       donors.draining.size() == 1 ? "is" : "are");
  }
  if (standing.target <= standing.held) return standing.waiting;
  return fmt::format(
      "it is due {} more, {}{}{}", standing.target - standing.held,
      donors.chosen.empty() ? "in room that is free" : "from " + ListNames(donors.chosen),
      standing.waiting.empty() ? "" : ", and then ", standing.waiting);
}

// The policy tells one obstacle of several, and an older agent names no user and no id.
std::string WithWithholder(std::string reason, const Withholders& withholders) {
  if (withholders.empty()) return reason;
  const ApplicationRow& first = *withholders.front();
  const policy::Application& application = first.application;
  const std::string name = policy::Identify(application);
  const bool named = reason.find(name + " gives nothing back") != std::string::npos ||
                     reason.find(name + " is at its own minimum") != std::string::npos;
  if (named) return reason;
  return fmt::format("{}{}{} keeps {} above its share: {}", reason, reason.empty() ? "" : "; ",
                     name, Count(first.withheld, "executor"),
                     first.hindrance == Hindrance::kMinExecutors
                         ? fmt::format("its minExecutors is {}", application.min_executors)
                         : application.fixed);
}

std::string DescribeHoldings(const ApplicationRow& row, const std::string& wants) {
  const policy::Resources& size = row.application.executor_size;
  std::string text = "holds " + Count(row.standing.held, "executor");
  if (row.standing.held > 0) {
    text += " of " + (size.millicores > 0 ? config::FormatCores(size.millicores) + " and " : "") +
            FormatBytes(size.memory_mib << 20);
  }
  if (!row.Wanted()) return text;
  return text + (row.Wanted() == 0 ? ", and is idle" : ", and wants " + wants);
}

std::string CoresOf(const policy::Resources& part, const policy::Resources& whole) {
  return fmt::format("{} of {}", static_cast<double>(part.millicores) / 1000,
                     config::FormatCores(whole.millicores));
}

std::string MemoryOf(const policy::Resources& part, const policy::Resources& whole) {
  return FormatBytes(part.memory_mib << 20) + " of " + FormatBytes(whole.memory_mib << 20);
}

}  // namespace

ApplicationSentences DescribeApplication(const ApplicationRow& row, const Donors& donors,
                                         const Withholders& withholders) {
  using snapshot::AgentState;
  ApplicationSentences sentences{.wants = "?", .agent = InWords(row.agent)};
  if (const auto wanted = row.Wanted()) {
    sentences.wants = *wanted >= kAsGoodAsUnlimited ? "all" : std::to_string(*wanted);
  }
  sentences.holdings = DescribeHoldings(row, sentences.wants);
  if (row.Waits()) sentences.waiting = WhyItWaits(row.standing, donors);
  if (row.Waits() && row.StaysBelowShare()) {
    sentences.waiting = WithWithholder(std::move(sentences.waiting), withholders);
  }
  if (row.agent == AgentState::kOtherPlan) {
    sentences.agent = "other configuration";
    sentences.not_sharing = "its agent has another configuration";
  } else if (row.agent != AgentState::kLive) {
    sentences.not_sharing = row.application.fixed;
  }
  return sentences;
}

std::vector<std::string> DescribeSlots(const ApplicationRow& row, std::string_view verb) {
  std::vector<std::string> lines;
  if (const int slots = SlotsIn(row.standing.borrowed_slots); slots > 0) {
    lines.push_back(fmt::format("{} {} {} on idle cores", row.label, verb, Count(slots, "slot")));
  }
  if (const std::int64_t idle = row.standing.borrowable_millicores; idle > 0) {
    lines.push_back(fmt::format("{}: a higher max_slots would put {:g} more core{} to use",
                                row.label, static_cast<double>(idle) / 1000,
                                idle == 1000 ? "" : "s"));
  }
  const auto& work = row.application.work;
  if (work && work->pending_tasks > 0 && !work->cannot_borrow.empty()) {
    lines.push_back(fmt::format("{} cannot borrow slots: {}", row.label, work->cannot_borrow));
  }
  return lines;
}

std::string DescribeUse(const Status& status, std::size_t nodes) {
  // YARN may place by memory alone.
  const std::string cores =
      status.capacity.millicores == 0 ? "" : CoresOf(status.used, status.capacity) + " and ";
  return fmt::format("{}, {}{} in use", Count(static_cast<std::int64_t>(nodes), "node"), cores,
                     MemoryOf(status.used, status.capacity));
}

std::map<std::string, std::string> DescribeUsers(const Status& status) {
  struct User {
    policy::Resources held;
    std::set<std::string> consumers;
  };
  std::map<std::string, User> users;
  std::set<std::string> active;
  for (const ApplicationRow& row : status.applications) {
    const std::string& name = row.application.user;
    User& user = users[name];
    for (const policy::Executor& executor : row.application.executors) user.held += executor.size;
    if (!row.consumer.empty() && row.consumer != name) user.consumers.insert(row.consumer);
    if (row.standing.held > 0 || row.Wanted() > 0) active.insert(name);
  }
  const auto describe_part = status.capacity.millicores == 0 ? MemoryOf : CoresOf;
  std::map<std::string, std::string> sentences;
  for (const auto& [name, user] : users) {
    const auto rivals = static_cast<std::int64_t>(active.size() - active.count(name));
    sentences[name] = fmt::format(
        "{} holds {}{}{}{}", name, describe_part(user.held, status.capacity),
        user.consumers.empty() ? "" : " in ", fmt::join(user.consumers, ", "),
        rivals > 0 ? ", beside " + Count(rivals, "other user") : "; nobody else wants any");
  }
  return sentences;
}

std::string NoteOnCluster(const policy::Snapshot& snapshot) {
  if (!snapshot.first_rules) return "";
  return "Some agent is of an earlier release. Until its application ends, no executor is kept "
         "warm, short work causes reclaims too, and a user gains by running many applications.";
}

}  // namespace giveway::status
