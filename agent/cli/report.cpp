#include "agent/cli/report.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <span>

#include "agent/cli/cordon.h"
#include "agent/cli/table.h"
#include "agent/status/sentences.h"
#include "common/json_fields.h"
#include "common/text.h"

namespace giveway::cli {
namespace {

using status::ApplicationRow;
using status::Status;

constexpr std::size_t kRecentReclaims = 20;

template <typename... Args>
std::string Line(fmt::format_string<Args...> format, Args&&... args) {
  return Printable(fmt::format(format, std::forward<Args>(args)...)) + "\n";
}

std::string Section(std::string_view title, const std::string& body) {
  return body.empty() ? "" : fmt::format("\n{}\n{}", title, body);
}

std::string OrDash(const std::string& text) { return text.empty() ? "-" : text; }

std::string Holdings(const Status& status, const char* target_heading) {
  std::string summary = Line("{}: {}", status.cluster_url, status.summary);
  for (const status::ControlRow& row : status.controls) summary += Line("{}", row.sentence);
  if (!status.not_obeying.empty()) summary += Line("{}", status.not_obeying);
  if (!status.config_error.empty()) summary += Line("{}", status.config_error);
  if (status.partial) summary += Line("The manager hides some applications from this account.");
  if (status.applications.empty()) {
    return status.partial ? summary : summary + "\nNo application is running.\n";
  }
  std::vector<std::vector<std::string>> rows = {{"APPLICATION", "ID", "USER", "CONSUMER",
                                                 "EXECUTOR", "HOLDS", "DRAINING", "WANTS", "SHARE",
                                                 target_heading, "AGENT"}};
  for (const ApplicationRow& row : status.applications) {
    const policy::Application& application = row.application;
    rows.push_back(
        {application.name, application.id, application.user, OrDash(row.standing.consumer),
         status.capacity.millicores == 0 ? FormatBytes(application.executor_size.memory_mib << 20)
                                         : status::Describe(application.executor_size),
         std::to_string(row.standing.held), std::to_string(row.draining), row.sentences.wants,
         std::to_string(row.share), std::to_string(row.standing.target), row.sentences.agent});
  }
  return summary + "\n" + FormatTable(std::move(rows));
}

// `borrows` is the verb for the slots that the decision lends.
std::string Remarks(const Status& status, std::string_view borrows) {
  std::string waiting;
  std::string keeping;
  std::string slots;
  std::string fixed;
  std::string notes;
  for (const ApplicationRow& row : status.applications) {
    if (row.Waits()) {
      waiting += Line("  {} holds {} and wants {}; {}", row.label, row.standing.held,
                      row.sentences.wants, row.sentences.waiting);
    }
    if (!row.sentences.keeping.empty()) {
      keeping += Line("  {} holds {} and has a share of {}; {}", row.label, row.standing.held,
                      row.share, row.sentences.keeping);
    }
    for (const std::string& sentence : DescribeSlots(row, borrows)) slots += Line("  {}", sentence);
    if (!row.application.fixed.empty()) fixed += Line("  {}: {}", row.label, row.application.fixed);
    if (!row.standing.note.empty()) notes += Line("  {}: {}", row.label, row.standing.note);
  }
  if (!status.note.empty()) notes += Line("  {}", status.note);
  std::string warnings;
  for (const std::string& warning : status.warnings) warnings += Line("  {}", warning);
  const bool nobody_waits = waiting.empty() && !status.applications.empty();
  const bool all_is_known =
      !status.partial && std::ranges::all_of(status.applications, [](const ApplicationRow& row) {
        return row.Wanted().has_value();
      });
  const char* nobody = all_is_known ? "\nNobody waits.\n" : "\nNobody is known to wait.\n";
  return (nobody_waits ? nobody : Section("Waiting", waiting)) +
         Section("Above their share", keeping) + Section("Slots", slots) +
         Section("Cannot give anything back", fixed) + Section("Notes", notes) +
         Section("Warnings about the configuration", warnings);
}

std::string RecentReclaims(std::span<const status::ReclaimRow> reclaims) {
  if (reclaims.empty()) return "";
  std::vector<std::vector<std::string>> rows = {
      {"  TIME", "FROM", "EXECUTOR", "TO", "WHY", "TOOK", "OUTCOME"}};
  for (const status::ReclaimRow& row : reclaims.last(std::min(reclaims.size(), kRecentReclaims))) {
    const policy::Reclaim& reclaim = row.reclaim;
    rows.push_back({fmt::format("  {:%H:%M:%S}", fmt::localtime(reclaim.started_at_ms / 1000)),
                    row.donor, reclaim.order.executor, OrDash(row.beneficiary),
                    status::ReasonInWords(reclaim.order), FormatDuration(reclaim.elapsed),
                    row.OutcomeInWords()});
  }
  return Section("Recent reclaims", FormatTable(std::move(rows)));
}

}  // namespace

std::string FormatPlan(const Status& status) {
  std::string drains;
  for (const status::DrainStory& story : status.stories) {
    drains += Line("  {}", story.what) + Line("    why:       {}", story.why) +
              Line("    this one:  {}", story.why_this_one) + Line("    cost:      {}", story.cost);
  }
  const bool assumed = std::ranges::any_of(status.applications, [](const ApplicationRow& row) {
    return row.application.fixed.empty() && row.agent != snapshot::AgentState::kLive;
  });
  const bool draining = std::ranges::any_of(status.applications, &ApplicationRow::draining);
  const char* nothing =
      draining ? "\nNothing more would be given back.\n" : "\nNothing would be given back.\n";
  return Holdings(status, "WOULD HOLD") + Remarks(status, "would borrow") +
         (drains.empty() ? nothing : Section("Would give back", drains)) +
         "\nThis is a dry run: nothing was changed." +
         (assumed ? " It assumes a live agent in every application (see `giveway conf`).\n" : "\n");
}

std::string FormatStatus(const Status& status) {
  std::string cordons;
  for (const status::CordonRow& row : status.cordons) {
    cordons += Section("On the cordoned host " + Printable(row.host), FormatRemainders(row));
  }
  return Holdings(status, "DUE") + Remarks(status, "borrows") + cordons +
         RecentReclaims(status.reclaims);
}

std::string FormatJson(const Status& status, json::Writer::Style style) {
  json::Writer out(style);
  const auto member = [&](std::string_view key, const auto& value) {
    json::Write(out.Key(key), value);
  };
  out.BeginObject();
  member("version", 1);
  member("cluster_url", status.cluster_url);
  member("capacity", status.capacity);
  member("used", status.used);
  out.Key("applications").BeginArray();
  for (const ApplicationRow& row : status.applications) {
    const policy::Application& application = row.application;
    const policy::Standing& standing = row.standing;
    out.BeginObject();
    member("id", application.id);
    member("name", application.name);
    member("user", application.user);
    member("consumer", standing.consumer);
    member("agent", row.agent);
    member("fixed", application.fixed);
    member("executor_size", application.executor_size);
    member("held", standing.held);
    member("wanted", row.Wanted());
    member("target", standing.target);
    member("cap", application.cap);
    member("waiting", row.sentences.waiting);
    member("note", standing.note);
    member("executors", application.executors);
    member("prices", standing.prices);
    member("borrowed_slots", standing.borrowed_slots);
    member("borrowable_millicores", standing.borrowable_millicores);
    member("cannot_borrow", application.work ? application.work->cannot_borrow : "");
    member("sentences", row.sentences);
    member("draining", row.draining);
    member("share", row.share);
    member("cause", row.cause);
    member("behind", row.behind);
    member("expected_ms", row.expected);
    out.EndObject();
  }
  out.EndArray();
  member("drains", status.drains);
  out.Key("reclaims").BeginArray();
  for (const status::ReclaimRow& row : status.reclaims) {
    out.BeginObject();
    policy::Reclaim::Fields(row.reclaim, member);
    member("why", status::Why(row.reclaim.order));
    member("outcome", row.OutcomeInWords());
    out.EndObject();
  }
  out.EndArray();
  member("summary", status.summary);
  member("users", status.users);
  member("warnings", status.warnings);
  member("controls", status.controls);
  member("cordons", status.cordons);
  member("not_obeying", status.not_obeying);
  member("config_error", status.config_error);
  member("partial", status.partial);
  return out.EndObject().Finish() + "\n";
}

}  // namespace giveway::cli
