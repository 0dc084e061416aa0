#include "agent/cli/report.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "agent/cli/table.h"
#include "agent/status/explain.h"
#include "common/json_fields.h"
#include "common/text.h"

namespace giveway::cli {
namespace {

using snapshot::AgentState;
using status::NameOf;

constexpr std::size_t kRecentMoves = 20;
constexpr int kAsGoodAsUnlimited = 100'000;

template <typename... Args>
std::string Line(fmt::format_string<Args...> format, Args&&... args) {
  return Printable(fmt::format(format, std::forward<Args>(args)...)) + "\n";
}

std::string InWords(std::string_view name) {
  std::string words(name);
  std::replace(words.begin(), words.end(), '_', ' ');
  return words;
}

std::string Wants(const policy::Standing& standing) {
  return standing.wanted >= kAsGoodAsUnlimited ? "all" : std::to_string(standing.wanted);
}

const policy::Application& ApplicationOf(const status::Status& status,
                                         const policy::Standing& standing) {
  return *status::FindApplication(status.input.snapshot, standing.application);
}

AgentState AgentOf(const status::Status& status, const policy::Standing& standing) {
  const auto found = status.input.agents.find(standing.application);
  return found == status.input.agents.end() ? AgentState::kNone : found->second;
}

struct Totals {
  policy::Resources capacity;
  policy::Resources used;
};

Totals TotalsOf(const policy::Snapshot& snapshot) {
  Totals totals;
  for (const policy::Node& node : snapshot.nodes) {
    totals.capacity += node.capacity;
    totals.used += node.other_load;
  }
  for (const policy::Application& application : snapshot.applications) {
    for (const policy::Executor& executor : application.executors) totals.used += executor.size;
  }
  return totals;
}

std::string Holdings(const status::Status& status, const char* target_heading) {
  const policy::Snapshot& snapshot = status.input.snapshot;
  const auto [capacity, used] = TotalsOf(snapshot);
  // YARN may place by memory alone.
  const std::string cores =
      capacity.millicores == 0
          ? ""
          : fmt::format("{} of {} cores and ", used.millicores / 1000, capacity.millicores / 1000);
  const std::string summary =
      Line("{}: {}, {}{} of {} in use", status.input.cluster_url,
           Count(std::ssize(snapshot.nodes), "node"), cores, FormatBytes(used.memory_mib << 20),
           FormatBytes(capacity.memory_mib << 20));
  if (snapshot.applications.empty()) return summary + "\nNo application is running.\n";

  std::vector<std::vector<std::string>> rows = {{"APPLICATION", "ID", "USER", "CONSUMER",
                                                 "EXECUTOR", "HOLDS", "WANTS", target_heading,
                                                 "AGENT"}};
  for (const policy::Standing& standing : status.decision.standings) {
    const policy::Application& application = ApplicationOf(status, standing);
    const AgentState agent = AgentOf(status, standing);
    rows.push_back({application.name, application.id, application.user,
                    standing.consumer.empty() ? "-" : standing.consumer,
                    cores.empty() ? FormatBytes(application.executor_size.memory_mib << 20)
                                  : status::Describe(application.executor_size),
                    std::to_string(standing.held), application.wanted ? Wants(standing) : "?",
                    std::to_string(standing.target),
                    agent == AgentState::kOtherPlan
                        ? "other configuration"
                        : InWords(EnumNames(agent).at(static_cast<std::size_t>(agent)))});
  }
  return summary + "\n" + FormatTable(std::move(rows));
}

std::string Section(std::string_view title, const std::string& body) {
  return body.empty() ? "" : fmt::format("\n{}\n{}", title, body);
}

std::string Waiters(const status::Status& status) {
  std::string text;
  for (const policy::Standing& standing : status.decision.standings) {
    if (standing.held >= standing.wanted) continue;
    text +=
        Line("  {} holds {} and wants {}{}{}", NameOf(status.input.snapshot, standing.application),
             standing.held, Wants(standing),
             standing.target > standing.held
                 ? fmt::format("; it is due {} more", standing.target - standing.held)
                 : "",
             standing.waiting.empty()
                 ? ""
                 : (standing.target > standing.held ? ", and then " : "; ") + standing.waiting);
  }
  if (text.empty() && !status.decision.standings.empty()) return "\nNobody waits.\n";
  return Section("Waiting", text);
}

std::string Remarks(const status::Status& status) {
  std::string text;
  for (const policy::Application& application : status.input.snapshot.applications) {
    if (application.fixed.empty()) continue;
    text += Line("  {}: {}", NameOf(status.input.snapshot, application.id), application.fixed);
  }
  std::string notes;
  for (const policy::Standing& standing : status.decision.standings) {
    if (standing.note.empty()) continue;
    notes += Line("  {}: {}", NameOf(status.input.snapshot, standing.application), standing.note);
  }
  if (status.input.snapshot.first_rules) {
    notes += Line(
        "  Some agent is of an earlier release. Until its application ends, no executor is kept "
        "warm, and short work causes reclaims too.");
  }
  return Section("Cannot give anything back", text) + Section("Notes", notes);
}

// `verb` is for the slots that the decision lends.
std::string Slots(const status::Status& status, std::string_view verb) {
  std::string text;
  for (const policy::Standing& standing : status.decision.standings) {
    const std::string name = NameOf(status.input.snapshot, standing.application);
    if (const int slots = status::SlotsIn(standing.borrowed_slots); slots > 0) {
      text += Line("  {} {} {} on idle cores", name, verb, Count(slots, "slot"));
    }
    if (const std::int64_t idle = standing.borrowable_millicores; idle > 0) {
      text += Line("  {}: a higher max_slots would put {:g} more core{} to use", name,
                   static_cast<double>(idle) / 1000, idle == 1000 ? "" : "s");
    }
    const auto& work = ApplicationOf(status, standing).work;
    if (work && work->pending_tasks > 0 && !work->cannot_borrow.empty()) {
      text += Line("  {} cannot borrow slots: {}", name, work->cannot_borrow);
    }
  }
  return Section("Slots", text);
}

std::string RecentMoves(const snapshot::DecisionInput& input) {
  if (input.reclaims.empty()) return "";
  std::vector<std::vector<std::string>> rows = {
      {"  TIME", "FROM", "EXECUTOR", "TO", "WHY", "TOOK", "OUTCOME"}};
  const std::size_t skipped = input.reclaims.size() - std::min(input.reclaims.size(), kRecentMoves);
  for (std::size_t i = skipped; i < input.reclaims.size(); ++i) {
    const policy::Reclaim& reclaim = input.reclaims[i];
    const policy::Drain& order = reclaim.order;
    rows.push_back({fmt::format("  {:%H:%M:%S}", fmt::localtime(reclaim.started_at_ms / 1000)),
                    NameOf(input.snapshot, order.application), order.executor,
                    order.beneficiary.empty() ? "-" : NameOf(input.snapshot, order.beneficiary),
                    InWords(EnumNames(order.reason).at(static_cast<std::size_t>(order.reason))),
                    FormatDuration(reclaim.elapsed), status::Outcome(reclaim)});
  }
  return Section("Recent reclaims", FormatTable(std::move(rows)));
}

}  // namespace

std::string FormatPlan(const status::Status& status) {
  std::string drains;
  for (const policy::Drain& drain : status.decision.drains) {
    const status::DrainStory story = status::Explain(status.input.snapshot, drain);
    drains += Line("  {}", story.what) + Line("    why:       {}", story.why) +
              Line("    this one:  {}", story.why_this_one) + Line("    cost:      {}", story.cost);
  }
  const bool assumed = std::any_of(status.decision.standings.begin(),
                                   status.decision.standings.end(), [&](const auto& standing) {
                                     return ApplicationOf(status, standing).fixed.empty() &&
                                            AgentOf(status, standing) != AgentState::kLive;
                                   });
  return Holdings(status, "WOULD HOLD") + Waiters(status) + Slots(status, "would borrow") +
         Remarks(status) +
         (drains.empty() ? "\nNothing would be given back.\n"
                         : Section("Would give back", drains)) +
         "\nThis is a dry run: nothing was changed." +
         (assumed ? " It assumes a live agent in every application (see `giveway conf`).\n" : "\n");
}

std::string FormatStatus(const status::Status& status) {
  return Holdings(status, "DUE") + Waiters(status) + Slots(status, "borrows") + Remarks(status) +
         RecentMoves(status.input);
}

std::string FormatJson(const status::Status& status, json::Writer::Style style) {
  json::Writer out(style);
  const auto member = [&](std::string_view key, const auto& value) {
    json::Write(out.Key(key), value);
  };
  const auto [capacity, used] = TotalsOf(status.input.snapshot);
  out.BeginObject();
  member("version", 1);
  member("cluster_url", status.input.cluster_url);
  member("capacity", capacity);
  member("used", used);
  out.Key("applications").BeginArray();
  for (const policy::Standing& standing : status.decision.standings) {
    const policy::Application& application = ApplicationOf(status, standing);
    out.BeginObject();
    member("id", application.id);
    member("name", application.name);
    member("user", application.user);
    member("consumer", standing.consumer);
    member("agent", AgentOf(status, standing));
    member("fixed", application.fixed);
    member("executor_size", application.executor_size);
    member("held", standing.held);
    member("wanted", application.wanted ? std::optional(standing.wanted) : std::nullopt);
    member("target", standing.target);
    member("cap", application.cap);
    member("waiting", standing.waiting);
    member("note", standing.note);
    member("executors", application.executors);
    member("prices", standing.prices);
    member("borrowed_slots", standing.borrowed_slots);
    member("borrowable_millicores", standing.borrowable_millicores);
    member("cannot_borrow", application.work ? application.work->cannot_borrow : "");
    out.EndObject();
  }
  out.EndArray();
  member("drains", status.decision.drains);
  member("reclaims", status.input.reclaims);
  return out.EndObject().Finish() + "\n";
}

}  // namespace giveway::cli
