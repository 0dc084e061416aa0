// The one model behind the command line, the page, the metrics and the notebook magic, which only
// lay it out. Its text is as others wrote it. `Fields` are the page's JSON, and hold excerpts.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/snapshot/input.h"
#include "agent/status/amounts.h"
#include "agent/status/cordon.h"
#include "agent/status/explain.h"
#include "agent/status/waits.h"

namespace giveway::status {

// The cluster at one moment, and what the policy makes of it.
struct Reading {
  snapshot::DecisionInput input;
  policy::Decision decision;
  std::string config_hash;             // that the agents' own were compared with, if any
  bool partial = false;                // the manager hides some applications from this reader
  std::map<std::string, Wait> delays;  // by application id; see DelayOf
  std::string config_mistake;          // if not empty: what is wrong with the reader's file
};

struct ApplicationSentences {
  std::string wants;        // "9", "all" or "?"
  std::string agent;        // "dry run"
  std::string holdings;     // "holds 1 executor of 2 cores and 4 GiB, and wants 9"
  std::string waiting;      // if it wants more: why it has not got it
  std::string not_sharing;  // if its agent is not live: why
  std::string keeping;      // if it holds more than its share: why it keeps that

  static void Fields(auto& self, auto&& field) {
    field("wants", self.wants);
    field("agent", self.agent);
    field("holdings", self.holdings);
    field("waiting", self.waiting);
    field("not_sharing", self.not_sharing);
    field("keeping", self.keeping);
  }
};

// Why an application cannot give way, or not all the way to its share.
enum class Hindrance { kNoAgent, kSilentAgent, kDryRun, kMinExecutors, kOther };

constexpr auto EnumNames(Hindrance) {
  return std::to_array<std::string_view>(
      {"no_agent", "silent_agent", "dry_run", "min_executors", "other"});
}

struct ApplicationRow {
  policy::Application application;
  policy::Standing standing;
  snapshot::AgentState agent = snapshot::AgentState::kNone;

  // The rest is Summarize's.
  std::string label;     // its name, with its user and id where that alone would be unclear
  std::string consumer;  // empty: it shares as its user, at the top
  int draining = 0;      // executors of its default profile
  int share = 0;         // of those, if every application gave way at once and at no cost
  Amounts holds;         // with all of its executors, and its driver where that counts
  Amounts due;           // the same, were it at its share
  std::optional<Hindrance> hindrance;
  int withheld = 0;  // executors above its share that it keeps for that cause, while others wait
  ApplicationSentences sentences;
  std::string cause;                        // of `sentences.waiting`, as a name that stays
  std::vector<std::string> behind;          // the ids of the applications that it waits for
  std::optional<policy::Millis> expected;   // until that cause ends, if that is known
  std::optional<policy::Millis> short_for;  // set by whoever sees more than one reading

  [[nodiscard]] const std::string& Name() const {
    return application.name.empty() ? application.id : application.name;
  }
  [[nodiscard]] std::optional<int> Wanted() const {
    return application.wanted ? std::optional(standing.wanted) : std::nullopt;
  }
  [[nodiscard]] bool Waits() const { return standing.held < standing.wanted; }
  // Even once the present decision is carried out.
  [[nodiscard]] bool StaysBelowShare() const { return standing.target < share; }
  [[nodiscard]] bool StaysAboveShare() const { return standing.target > share; }
  [[nodiscard]] bool Short() const {
    return (standing.held == 0 && Wanted() > 0) || standing.held < share;
  }

  static void Fields(auto& self, auto&& field) {
    constexpr std::size_t kLongestSentence = 1200;
    field("id", Excerpt(self.application.id));
    field("name", Excerpt(self.Name()));
    field("user", Excerpt(self.application.user));
    field("consumer", Excerpt(self.consumer, std::string::npos));
    field("agent", self.agent);
    field("executor_size", AmountsOf(self.application.executor_size));
    field("held", self.standing.held);
    field("draining", self.draining);
    field("share", self.share);
    field("wanted", self.Wanted());
    field("waiting", Excerpt(self.sentences.waiting, kLongestSentence));
    field("fixed", Excerpt(self.application.fixed, kLongestSentence));
    field("note", Excerpt(self.standing.note, kLongestSentence));
    field("short_for_ms", self.short_for);
    field("wants", self.sentences.wants);
    field("agent_words", self.sentences.agent);
    field("keeping", Excerpt(self.sentences.keeping, kLongestSentence));
    field("cause", self.cause);
    field("behind", self.behind);
    field("expected_ms", self.expected);
  }
};

struct ReclaimRow {
  policy::Reclaim reclaim;
  std::string donor;
  std::string beneficiary;  // empty for headroom or a limit
  std::string host;
  bool out_of_sight = false;  // it was under way when its record was last seen

  [[nodiscard]] std::string OutcomeInWords() const {
    return out_of_sight ? "unknown, because its agent is silent or gone" : Outcome(reclaim);
  }

  static void Fields(auto& self, auto&& field) {
    const policy::Reclaim& reclaim = self.reclaim;
    field("started_at_ms", reclaim.started_at_ms);
    field("donor", Excerpt(self.donor));
    field("beneficiary", Excerpt(self.beneficiary));
    field("executor", Excerpt(reclaim.order.executor));
    field("host", Excerpt(self.host));
    field("reason", ReasonName(reclaim.order));
    field("state", reclaim.state);
    field("elapsed_ms", reclaim.elapsed);
    field("outcome", Excerpt(Outcome(reclaim)));
    field("costly", reclaim.lost_bytes > 0 || reclaim.killed_tasks > 0);
    field("out_of_sight", self.out_of_sight);
  }
};

// A consumer, or one user's applications in it. Sums include everything below.
struct BranchRow {
  std::string name;
  bool is_user = false;
  std::string terms;  // "weight 2, owns 8 cores"
  int applications = 0;
  Amounts holds;
  Amounts due;
  std::vector<BranchRow> children;

  static void Fields(auto& self, auto&& field) {
    field("name", Excerpt(self.name));
    field("is_user", self.is_user);
    field("terms", self.terms);
    field("applications", self.applications);
    field("holds", self.holds);
    field("due", self.due);
    field("children", self.children);
  }
};

// The nodes of one host.
struct HostRow {
  std::string host;
  Amounts capacity;
  Amounts used;

  static void Fields(auto& self, auto&& field) {
    field("host", Excerpt(self.host, 255));
    field("capacity", self.capacity);
    field("used", self.used);
  }
};

struct ControlRow {
  policy::Control control;
  std::string sentence;  // "Sharing is paused by root until 14:05, because: an incident."

  static void Fields(auto& self, auto&& field) {
    field("kind", self.control.kind);
    field("target", Excerpt(self.control.target, 255));
    field("set_by", Excerpt(self.control.set_by));
    field("reason", Excerpt(self.control.reason));
    field("set_at_ms", self.control.set_at_ms);
    field("until_ms", self.control.until_ms);
    field("sentence", Excerpt(self.sentence, 1000));
  }
};

struct Status {
  std::string cluster_url;
  std::string config_hash;
  bool partial = false;
  policy::Resources capacity;
  policy::Resources used;
  std::string summary;                // "1 node, 4 of 4 cores and 1 GiB of 4 GiB in use"
  std::string note;                   // if not empty: what holds for the whole cluster
  std::vector<std::string> warnings;  // about the configuration
  std::string config_error;  // if not empty: a mistake in the file, and what follows from it
  std::vector<ApplicationRow> applications;
  std::map<std::string, std::string> users;  // "alice holds 4 of 16 cores, beside 1 other user"
  std::vector<BranchRow> tree;
  std::vector<HostRow> hosts;
  std::vector<policy::Drain> drains;  // that the decision starts
  std::vector<DrainStory> stories;    // one for each of them
  std::vector<ReclaimRow> reclaims;   // oldest first
  std::vector<ControlRow> controls;
  std::vector<CordonRow> cordons;
  std::string not_obeying;  // if not empty: a sentence on the agents that have not confirmed them

  static void Fields(auto& self, auto&& field) {
    field("cluster_url", Excerpt(self.cluster_url));
    field("plan_hash", self.config_hash);
    field("partial", self.partial);
    field("config_error", Excerpt(self.config_error, 2000));
    field("capacity", AmountsOf(self.capacity));
    field("used", AmountsOf(self.used));
    field("applications", self.applications);
    field("tree", self.tree);
    field("hosts", self.hosts);
    field("controls", self.controls);
    field("not_obeying", Excerpt(self.not_obeying, 1500));
  }
};

// One application's facts alone, which an agent can afford in every round.
[[nodiscard]] ApplicationRow RowOf(const snapshot::DecisionInput& input,
                                   const policy::Standing& standing);

[[nodiscard]] Status Summarize(const Reading& reading);

}  // namespace giveway::status
