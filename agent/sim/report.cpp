#include "agent/sim/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "agent/sim/reader.h"
#include "common/json.h"
#include "common/text.h"

namespace giveway::sim {
namespace {

struct Names {
  std::string_view title;
  std::string_view key;
};

constexpr std::array<Names, 4> kSharingNames = {{{"Giveway", "giveway"},
                                                 {"Stock Spark", "stock"},
                                                 {"Static split", "static_split"},
                                                 {"Kill after 15 s", "blind_kill"}}};

double Seconds(Millis time) { return std::chrono::duration<double>(time).count(); }

double Rounded(double ratio) { return std::round(ratio * 10'000) / 10'000; }

Millis WorstWait(const Fate& fate) {
  const std::vector<Millis>& waits = fate.tally.waits;
  return waits.empty() ? Millis{0} : *std::max_element(waits.begin(), waits.end());
}

std::string Comparison(const Scenario& scenario, const std::vector<Outcome>& outcomes) {
  std::string text = fmt::format("{:<28}", "");
  std::vector<Summary> summaries;
  for (const Outcome& outcome : outcomes) {
    text += fmt::format("{:>17}", TitleOf(outcome.sharing));
    summaries.push_back(Summarise(scenario, outcome));
  }
  const auto row = [&](std::string_view label, auto field, auto format) {
    text += fmt::format("\n{:<28}", label);
    for (const Summary& summary : summaries) text += fmt::format("{:>17}", format(summary.*field));
  };
  const auto percent = [](double ratio) { return fmt::format("{:.0f}%", ratio * 100); };
  const auto number = [](int count) { return count; };
  row("Wait for an executor, median", &Summary::median_wait, FormatDuration);
  row("Wait for an executor, worst", &Summary::worst_wait, FormatDuration);
  if (summaries.front().worst_job > Millis{0}) {
    row("Job time, median", &Summary::median_job, FormatDuration);
    row("Job time, worst", &Summary::worst_job, FormatDuration);
  }
  row("Useful utilisation", &Summary::utilisation, percent);
  row("Fairness, mean of users", &Summary::fairness,
      [&](const Fairness& fairness) { return percent(fairness.mean); });
  row("Fairness, worst-off user", &Summary::fairness,
      [&](const Fairness& fairness) { return percent(fairness.worst); });
  row("Worst-off user", &Summary::fairness, [](const Fairness& fairness) {
    // The space keeps a long name apart from the column before it.
    return " " + (fairness.worst_off ? Printable(fairness.worst_off->name) : "nobody");
  });
  row("Executors moved", &Summary::reclaims, number);
  row("Tasks killed", &Summary::killed_tasks, number);
  row("Work lost", &Summary::lost_work, FormatWork);
  return text + "\n";
}

std::string Applications(const Scenario& scenario, const Outcome& outcome) {
  std::size_t width = std::string_view("Application").size();
  for (const Workload& workload : scenario.workloads) {
    width = std::max(width, Printable(workload.identity.name).size());
  }
  std::string text;
  const auto line = [&](const auto& name, const auto&... cells) {
    const std::string padded =
        fmt::format("{1:<{0}}  {2:>5}  {3:>5}  {4:>9}  {5:>10}  {6}", width, name, cells...);
    text += padded.substr(0, padded.find_last_not_of(' ') + 1) + "\n";
  };
  line("Application", "Holds", "Wants", "Gave back", "Worst wait", "Gets no more because");
  for (std::size_t index = 0; index < outcome.fates.size(); ++index) {
    const Fate& fate = outcome.fates[index];
    line(Printable(scenario.workloads[index].identity.name), fate.executors,
         fate.wanted >= kUnlimitedDemand ? "all" : std::to_string(fate.wanted),
         fate.tally.reclaims.size(), FormatDuration(WorstWait(fate)), Printable(fate.waiting));
  }
  return text;
}

void WriteOutcome(json::Writer& out, const Scenario& scenario, const Outcome& outcome) {
  const auto by_application = [&](std::string_view key, auto write) {
    out.Key(key).BeginObject();
    for (std::size_t index = 0; index < outcome.fates.size(); ++index) {
      out.Key(scenario.workloads[index].identity.name);
      write(outcome.fates[index]);
    }
    out.EndObject();
  };
  const Summary summary = Summarise(scenario, outcome);
  by_application("final", [&](const Fate& fate) { out.Int(fate.executors); });
  out.Key("reclaims").Int(summary.reclaims);
  out.Key("last_reclaim_s").Number(Seconds(summary.last_reclaim));
  out.Key("median_wait_s").Number(Seconds(summary.median_wait));
  out.Key("worst_wait_s").Number(Seconds(summary.worst_wait));
  out.Key("median_job_s").Number(Seconds(summary.median_job));
  out.Key("worst_job_s").Number(Seconds(summary.worst_job));
  out.Key("utilisation").Number(Rounded(summary.utilisation));
  out.Key("fairness").Number(Rounded(summary.fairness.mean));
  out.Key("killed_tasks").Int(summary.killed_tasks);
  out.Key("lost_core_s").Number(Seconds(summary.lost_work));
  out.Key("moved_bytes").Int(summary.moved_bytes);
  out.Key("parked_bytes").Int(summary.parked_bytes);
  by_application("applications", [&](const Fate& fate) {
    out.BeginObject();
    out.Key("wanted").Int(fate.wanted);
    out.Key("gave_back").Int(std::ssize(fate.tally.reclaims));
    out.Key("worst_wait_s").Number(Seconds(WorstWait(fate)));
    out.Key("waiting").Text(fate.waiting);
    out.EndObject();
  });
  out.Key("worst_fairness").Number(Rounded(summary.fairness.worst));
  out.Key("worst_off_user").Text(summary.fairness.worst_off.value_or(User{}).name);
  out.Key("users").BeginArray();
  for (const UserShare& share : outcome.users) {
    out.BeginObject();
    out.Key("user").Text(share.user.name);
    out.Key("consumer").Text(share.user.consumer);
    out.Key("demand_s").Number(Seconds(share.with_demand));
    out.Key("held_share").Number(Rounded(share.held));
    out.Key("ideal_share").Number(Rounded(share.ideal));
    out.Key("fairness").Number(Rounded(share.Figure()));
    out.EndObject();
  }
  out.EndArray();
}

}  // namespace

std::string_view TitleOf(Sharing sharing) {
  return kSharingNames.at(static_cast<std::size_t>(sharing)).title;
}

std::string Headline(const Scenario& scenario) {
  return fmt::format(
      "{} on {} with {}, for {}, seed {}", Count(std::ssize(scenario.workloads), "application"),
      Count(std::ssize(scenario.nodes), "node"), Count(std::llround(TotalCores(scenario)), "core"),
      FormatDuration(scenario.duration), scenario.seed);
}

std::string FormatWork(Millis core_time) {
  if (core_time == Millis{0}) return "none";
  std::string time = FormatDuration(core_time);
  return time.insert(time.find(' ') + 1, "core-");
}

std::string TextReport(const Scenario& scenario, const std::vector<Outcome>& outcomes) {
  const Summary summary = Summarise(scenario, outcomes.front());
  std::string moves = "Giveway moved nothing.";
  if (summary.reclaims > 0) {
    moves = fmt::format("Giveway's last reclaim ended at {}. Data sent to peers: {}. Parked: {}.",
                        FormatDuration(summary.last_reclaim), FormatBytes(summary.moved_bytes),
                        FormatBytes(summary.parked_bytes));
  }
  return fmt::format("{}\n\n{}\n{} At the end, in executors:\n\n{}", Headline(scenario),
                     Comparison(scenario, outcomes), moves,
                     Applications(scenario, outcomes.front()));
}

std::string JsonReport(const Scenario& scenario, const std::vector<Outcome>& outcomes) {
  json::Writer out(json::Writer::Style::kIndented);
  out.BeginObject().Key("version").Int(1);
  out.Key("duration_s").Number(Seconds(scenario.duration));
  WriteOutcome(out, scenario, outcomes.front());
  out.Key("compared").BeginObject();
  for (std::size_t rival = 1; rival < outcomes.size(); ++rival) {
    out.Key(kSharingNames.at(static_cast<std::size_t>(outcomes[rival].sharing)).key).BeginObject();
    WriteOutcome(out, scenario, outcomes[rival]);
    out.EndObject();
  }
  return out.EndObject().EndObject().Finish() + "\n";
}

}  // namespace giveway::sim
