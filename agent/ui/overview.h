// One look at the cluster, as rows for the page. All text in it is printable and of bounded length.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/status/reader.h"
#include "agent/ui/amounts.h"

namespace giveway::ui {

struct ApplicationRow {
  std::string id;
  std::string name;
  std::string user;
  std::string consumer;  // empty: it shares as its user, at the top
  snapshot::AgentState agent = snapshot::AgentState::kNone;
  Amounts executor_size;

  // In executors of its default profile.
  int held = 0;  // without those that are draining
  int draining = 0;
  int share = 0;
  std::optional<int> wanted;

  Amounts holds;  // with all of its executors, and its driver where that counts
  Amounts due;    // the same, were it at its share

  std::string waiting;  // if it wants more: why it has not got it
  std::string fixed;
  std::string note;
  std::optional<policy::Millis> short_for;  // set by whoever sees more than one look

  [[nodiscard]] bool Starved() const { return held == 0 && wanted > 0; }
  [[nodiscard]] bool Short() const { return Starved() || held < share; }
  [[nodiscard]] const std::string& SharesAs() const { return consumer.empty() ? user : consumer; }

  static void Fields(auto& self, auto&& field) {
    field("id", self.id);
    field("name", self.name);
    field("user", self.user);
    field("consumer", self.consumer);
    field("agent", self.agent);
    field("executor_size", self.executor_size);
    field("held", self.held);
    field("draining", self.draining);
    field("share", self.share);
    field("wanted", self.wanted);
    field("waiting", self.waiting);
    field("fixed", self.fixed);
    field("note", self.note);
    field("short_for_ms", self.short_for);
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
    field("name", self.name);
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
    field("host", self.host);
    field("capacity", self.capacity);
    field("used", self.used);
  }
};

struct Overview {
  std::string cluster_url;
  std::string plan_hash;
  bool partial = false;
  Amounts capacity;
  Amounts used;
  std::vector<ApplicationRow> applications;
  std::vector<BranchRow> tree;
  std::vector<HostRow> hosts;

  static void Fields(auto& self, auto&& field) {
    field("cluster_url", self.cluster_url);
    field("plan_hash", self.plan_hash);
    field("partial", self.partial);
    field("capacity", self.capacity);
    field("used", self.used);
    field("applications", self.applications);
    field("tree", self.tree);
    field("hosts", self.hosts);
  }
};

[[nodiscard]] Overview Summarize(const status::Status& status);

}  // namespace giveway::ui
