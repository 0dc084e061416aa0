#include "agent/status/spark_ui.h"

#include <fmt/format.h>

#include <algorithm>

#include "agent/policy/identify.h"
#include "agent/status/sentences.h"
#include "common/text.h"

namespace giveway::status {
namespace {

constexpr std::size_t kLongestOnTab = 2000;

// Each part is cut by itself, so that a long name leaves the user and the id.
std::string PartyName(const policy::Snapshot& snapshot, const std::string& id) {
  const policy::Application* party = FindApplication(snapshot, id);
  if (party == nullptr) return Excerpt(id);
  return policy::Identify(
      {.id = Excerpt(id), .name = Excerpt(party->name), .user = Excerpt(party->user)});
}

std::vector<driver::Display::Fact> TabFacts(const Status& status, const ApplicationRow& row) {
  std::vector<driver::Display::Fact> facts;
  const auto add = [&](const char* name, const std::string& text) {
    if (!text.empty()) facts.push_back({name, Excerpt(text, kLongestOnTab)});
  };
  add("Application", row.sentences.holdings);
  add("Share", Count(row.share, "executor"));
  if (row.draining > 0) add("Draining", Count(row.draining, "executor"));
  add("Why It Waits", row.sentences.waiting);
  add("Why It Keeps More", row.sentences.keeping);
  add("Why It Gives Nothing Back", row.application.fixed);
  for (const std::string& sentence : DescribeSlots(row, "borrows")) add("Slots", sentence);
  const auto user = status.users.find(row.application.user);
  if (user != status.users.end()) add("User", user->second);
  add("Consumer", row.consumer);
  add("Cluster", status.summary);
  add("Note", row.standing.note);
  add("Note", status.note);
  return facts;
}

}  // namespace

std::string RemovalReason(const policy::Snapshot& snapshot, const policy::Drain& drain) {
  return fmt::format(
      "Giveway gave it back{}: {}.",
      drain.beneficiary.empty() ? "" : " for " + PartyName(snapshot, drain.beneficiary),
      Why(drain));
}

void SparkTab::Note(const snapshot::DecisionInput& input, const driver::Report& report) {
  const policy::Snapshot& snapshot = input.snapshot;
  if (snapshot.self.empty()) return;
  for (const policy::Reclaim& reclaim : report.reclaims) {
    Keep(snapshot, reclaim, reclaim.order.beneficiary, given_);
  }
  if (std::exchange(noted_, snapshot.now) == snapshot.now) return;
  for (auto& [key, row] : got_) {
    if (row.under_way) row.shown.outcome = "unknown: it was under way when it was last seen";
  }
  for (const policy::Reclaim& reclaim : input.reclaims) {
    if (reclaim.order.beneficiary != snapshot.self) continue;
    const auto agent = input.agents.find(reclaim.order.application);
    const bool silent =
        agent == input.agents.end() || agent->second == snapshot::AgentState::kSilent;
    if (!silent || !reclaim.UnderWay()) Keep(snapshot, reclaim, reclaim.order.application, got_);
  }
}

void SparkTab::Keep(const policy::Snapshot& snapshot, const policy::Reclaim& reclaim,
                    const std::string& other, Rows& rows) {
  const policy::Drain& order = reclaim.order;
  const auto [at, fresh] =
      rows.try_emplace({reclaim.started_at_ms, order.application, reclaim.number});
  auto& [shown, under_way] = at->second;
  if (fresh) {
    const auto node = std::ranges::find(snapshot.nodes, order.node, &policy::Node::id);
    shown = {.started_at_ms = reclaim.started_at_ms,
             .executor = Excerpt(order.executor),
             .host = Excerpt(node == snapshot.nodes.end() ? order.node : node->host),
             .other = PartyName(snapshot, other),
             .why = Why(order)};
  }
  shown.elapsed = reclaim.elapsed;
  shown.outcome = Excerpt(Outcome(reclaim), kLongestOnTab);
  under_way = reclaim.UnderWay();
  if (rows.size() > kMostRows) rows.erase(rows.begin());
}

driver::Display SparkTab::Show(const snapshot::DecisionInput& input,
                               const policy::Decision& decision, const std::string& problem,
                               policy::Millis now) const {
  driver::Display display;
  if (dry_run_) {
    display.notices.emplace_back(
        "This is a dry run: Giveway neither caps this application nor takes its executors.");
  }
  if (!problem.empty()) {
    display.notices.push_back(
        fmt::format("Giveway's agent cannot decide: {}.", Excerpt(problem, kLongestOnTab)));
  }
  if (input.snapshot.self.empty()) return display;

  const Status status = Summarize({input, decision});
  for (const ApplicationRow& row : status.applications) {
    if (row.application.id == input.snapshot.self) display.facts = TabFacts(status, row);
  }
  display.age = now - input.snapshot.now;
  if (!problem.empty()) {
    display.notices.push_back(
        fmt::format("Its last decision is {} old, so what follows may no longer hold.",
                    FormatDuration(display.age)));
  }
  for (const ControlRow& control : status.controls) {
    if (display.controls.size() == kMostRows) break;
    display.controls.push_back(Excerpt(control.sentence, kLongestOnTab));
  }
  for (const auto& [key, row] : given_) display.given.insert(display.given.begin(), row.shown);
  for (const auto& [key, row] : got_) display.got.insert(display.got.begin(), row.shown);
  return display;
}

}  // namespace giveway::status
