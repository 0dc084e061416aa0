// What the history answers, as docs/reference/history.md lists it. All text is fit to be shown.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace giveway::history {

enum class Grouping { kApplication, kUser, kConsumer };

constexpr auto EnumNames(Grouping) {
  return std::to_array<std::string_view>({"application", "user", "consumer"});
}

struct About {
  bool lasting = false;
  std::int64_t retention_ms = 0;
  std::optional<std::int64_t> since_ms;
  std::optional<std::int64_t> until_ms;
  bool live = false;
  std::string problem;

  static void Fields(auto& self, auto&& field) {
    field("lasting", self.lasting);
    field("retention_ms", self.retention_ms);
    field("since_ms", self.since_ms);
    field("until_ms", self.until_ms);
    field("live", self.live);
    field("problem", self.problem);
  }
};

struct Gap {
  std::int64_t from_ms = 0;
  std::int64_t until_ms = 0;
  std::string cause;
  std::string sentence;

  static void Fields(auto& self, auto&& field) {
    field("from_ms", self.from_ms);
    field("until_ms", self.until_ms);
    field("cause", self.cause);
    field("sentence", self.sentence);
  }
};

struct Identity {
  std::string id;
  std::string name;
  std::string user;

  static void Fields(auto& self, auto&& field) {
    field("id", self.id);
    field("name", self.name);
    field("user", self.user);
  }
};

struct Application : Identity {
  std::string consumer;
  std::int64_t first_seen_ms = 0;
  std::int64_t last_seen_ms = 0;
  bool ended = false;
  std::int64_t key = 0;  // of its row

  static void Fields(auto& self, auto&& field) {
    Identity::Fields(self, field);
    field("consumer", self.consumer);
    field("first_seen_ms", self.first_seen_ms);
    field("last_seen_ms", self.last_seen_ms);
    field("ended", self.ended);
  }
};

struct Applications {
  About history;
  std::vector<Application> applications;
  bool more = false;

  static void Fields(auto& self, auto&& field) {
    field("history", self.history);
    field("applications", self.applications);
    field("more", self.more);
  }
};

struct Reclaim {
  std::int64_t started_at_ms = 0;
  Identity donor;
  Identity beneficiary;
  std::string executor;
  std::string host;
  std::string reason;
  std::string state;
  std::int64_t elapsed_ms = 0;
  std::string outcome;
  bool out_of_sight = false;
  std::int64_t lost_bytes = 0;
  std::int64_t killed_tasks = 0;
  bool costly = false;

  static void Fields(auto& self, auto&& field) {
    field("started_at_ms", self.started_at_ms);
    field("donor", self.donor.name);
    field("beneficiary", self.beneficiary.name);
    field("executor", self.executor);
    field("host", self.host);
    field("reason", self.reason);
    field("state", self.state);
    field("elapsed_ms", self.elapsed_ms);
    field("outcome", self.outcome);
    field("costly", self.costly);
    field("out_of_sight", self.out_of_sight);
    field("donor_id", self.donor.id);
    field("donor_user", self.donor.user);
    field("beneficiary_id", self.beneficiary.id);
    field("beneficiary_user", self.beneficiary.user);
    field("lost_bytes", self.lost_bytes);
    field("killed_tasks", self.killed_tasks);
  }
};

struct Reclaims {
  std::vector<Reclaim> rows;  // the newest first
  std::int64_t total = 0;
  std::int64_t done = 0;
  std::int64_t unknown = 0;
  std::int64_t lost_bytes = 0;
  std::int64_t killed_tasks = 0;
  std::optional<std::int64_t> since_ms;  // of the totals
  std::vector<std::int64_t> done_at_ms;  // only in the overview's ledger

  static void Fields(auto& self, auto&& field) {
    field("rows", self.rows);
    field("total", self.total);
    field("done_at_ms", self.done_at_ms);
    field("lost_bytes", self.lost_bytes);
    field("killed_tasks", self.killed_tasks);
    field("done", self.done);
    field("unknown", self.unknown);
    field("since_ms", self.since_ms);
  }
};

// How an application stands. Counts are executors.
struct Standing {
  int held = 0;
  int share = 0;
  std::optional<int> wanted;
  std::string cause;
  std::vector<Identity> behind;

  static void Fields(auto& self, auto&& field) {
    field("held", self.held);
    field("share", self.share);
    field("wanted", self.wanted);
    field("cause", self.cause);
    field("behind", self.behind);
  }
};

// This is stored too, in the table `running`.
struct Present : Standing {
  std::string holdings;
  std::string waiting;
  std::string keeping;
  std::string not_sharing;

  static void Fields(auto& self, auto&& field) {
    Standing::Fields(self, field);
    field("holdings", self.holdings);
    field("waiting", self.waiting);
    field("keeping", self.keeping);
    field("not_sharing", self.not_sharing);
  }
};

struct Wait : Standing {
  Identity application;
  std::int64_t from_ms = 0;
  std::int64_t until_ms = 0;
  bool ongoing = false;
  std::int64_t waited_ms = 0;
  bool is_short = false;
  std::string sentence;

  static void Fields(auto& self, auto&& field) {
    field("application", self.application);
    field("from_ms", self.from_ms);
    field("until_ms", self.until_ms);
    field("ongoing", self.ongoing);
    field("waited_ms", self.waited_ms);
    field("short", self.is_short);
    field("sentence", self.sentence);
    Standing::Fields(self, field);
  }
};

struct Cause {
  std::string cause;
  std::int64_t waited_ms = 0;

  static void Fields(auto& self, auto&& field) {
    field("cause", self.cause);
    field("waited_ms", self.waited_ms);
  }
};

struct Control {
  std::string kind;
  std::string target;
  std::string set_by;
  std::string reason;
  std::int64_t from_ms = 0;
  std::optional<std::int64_t> until_ms;
  std::string sentence;

  static void Fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("target", self.target);
    field("set_by", self.set_by);
    field("reason", self.reason);
    field("from_ms", self.from_ms);
    field("until_ms", self.until_ms);
    field("sentence", self.sentence);
  }
};

struct Why {
  About history;
  std::int64_t since_ms = 0;
  std::int64_t until_ms = 0;
  std::optional<Application> application;
  std::vector<Application> matches;
  bool more_matches = false;
  std::string user;
  std::optional<Present> present;
  std::int64_t waited_ms = 0;
  std::int64_t short_ms = 0;
  std::vector<Cause> causes;
  std::vector<Wait> waits;
  bool more_waits = false;
  Reclaims gave;
  Reclaims got;
  std::vector<Control> controls;
  std::vector<Gap> gaps;

  static void Fields(auto& self, auto&& field) {
    field("history", self.history);
    field("since_ms", self.since_ms);
    field("until_ms", self.until_ms);
    field("application", self.application);
    field("matches", self.matches);
    field("more_matches", self.more_matches);
    field("user", self.user);
    field("present", self.present);
    field("waited_ms", self.waited_ms);
    field("short_ms", self.short_ms);
    field("causes", self.causes);
    field("waits", self.waits);
    field("more_waits", self.more_waits);
    field("gave", self.gave);
    field("got", self.got);
    field("controls", self.controls);
    field("gaps", self.gaps);
  }
};

struct Series {
  std::string key;  // empty for all the others together
  std::string name;
  std::string user;
  std::vector<double> held;  // means, one for each step
  std::vector<double> share;
  std::optional<double> held_now;
  std::optional<double> share_now;

  static void Fields(auto& self, auto&& field) {
    field("key", self.key);
    field("name", self.name);
    field("held", self.held);
    field("share", self.share);
    field("user", self.user);
    field("held_now", self.held_now);
    field("share_now", self.share_now);
  }
};

struct Chart {
  std::string range;
  Grouping by = Grouping::kApplication;
  std::string resource;
  std::vector<std::string> resources;
  std::int64_t start_ms = 0;
  std::int64_t step_ms = 1000;
  std::vector<std::optional<double>> capacity;  // absent where nothing was recorded
  std::vector<Series> series;                   // the largest, in order of appearance
  std::vector<Gap> gaps;

  static void Fields(auto& self, auto&& field) {
    field("range", self.range);
    field("by", self.by);
    field("resource", self.resource);
    field("resources", self.resources);
    field("start_ms", self.start_ms);
    field("step_ms", self.step_ms);
    field("capacity", self.capacity);
    field("series", self.series);
    field("gaps", self.gaps);
  }
};

struct Holdings {
  About history;
  Chart chart;

  static void Fields(auto& self, auto&& field) {
    field("history", self.history);
    field("chart", self.chart);
  }
};

struct UsageRow {
  std::string key;
  std::string name;
  std::string user;
  std::string consumer;
  std::int64_t applications = 0;
  double held_core_hours = 0;
  double held_gib_hours = 0;
  double borrowed_core_hours = 0;
  double borrowed_gib_hours = 0;
  double lent_core_hours = 0;
  double lent_gib_hours = 0;
  double slots_borrowed_core_hours = 0;
  double slots_lent_core_hours = 0;
  std::map<std::string, double> held_other_hours;
  std::int64_t waited_ms = 0;
  std::int64_t short_ms = 0;

  static void Hours(auto& self, auto&& field) {
    field("held_core_hours", self.held_core_hours);
    field("held_gib_hours", self.held_gib_hours);
    field("borrowed_core_hours", self.borrowed_core_hours);
    field("borrowed_gib_hours", self.borrowed_gib_hours);
    field("lent_core_hours", self.lent_core_hours);
    field("lent_gib_hours", self.lent_gib_hours);
    field("slots_borrowed_core_hours", self.slots_borrowed_core_hours);
    field("slots_lent_core_hours", self.slots_lent_core_hours);
  }

  static void Fields(auto& self, auto&& field) {
    field("key", self.key);
    field("name", self.name);
    field("user", self.user);
    field("consumer", self.consumer);
    field("applications", self.applications);
    Hours(self, field);
    field("held_other_hours", self.held_other_hours);
    field("waited_ms", self.waited_ms);
    field("short_ms", self.short_ms);
  }
};

struct Usage {
  About history;
  Grouping by = Grouping::kUser;
  std::int64_t since_ms = 0;
  std::int64_t until_ms = 0;
  std::int64_t observed_ms = 0;
  std::int64_t unobserved_ms = 0;
  std::vector<Gap> gaps;
  std::vector<UsageRow> rows;
  std::optional<UsageRow> others;
  UsageRow total;

  static void Fields(auto& self, auto&& field) {
    field("history", self.history);
    field("by", self.by);
    field("since_ms", self.since_ms);
    field("until_ms", self.until_ms);
    field("observed_ms", self.observed_ms);
    field("unobserved_ms", self.unobserved_ms);
    field("gaps", self.gaps);
    field("rows", self.rows);
    field("others", self.others);
    field("total", self.total);
  }
};

}  // namespace giveway::history
