// What one agent knows of the cluster at one moment. Plain data, in any order.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/policy/control.h"
#include "agent/policy/notice.h"
#include "agent/policy/resources.h"

namespace giveway::policy {

using Millis = std::chrono::milliseconds;

struct Node {
  std::string id;
  std::string host;
  std::vector<std::string> labels;
  Resources capacity;
  Resources other_load;  // in use by anything but the executors in the snapshot, such as drivers
  // The manager is taking it out. It then has no capacity and no other load, so that no release
  // plans anything there, but its executors still count as their owners'.
  bool leaving = false;
  // It is leaving on an operator's word. It keeps its capacity for as long as the manager uses it.
  bool cordoned = false;

  static void Fields(auto& self, auto&& field) {
    field("id", self.id);
    field("host", self.host);
    field("labels", self.labels);
    field("capacity", self.capacity);
    field("other_load", self.other_load);
    field("leaving", self.leaving);
    field("cordoned", self.cordoned);
  }
};

// What an executor's driver knows of it.
struct ExecutorFacts {
  Millis age{0};
  int running_tasks = 0;
  Millis idle_for{0};                    // since its last task ended; 0 while one runs
  std::optional<Millis> task_time_left;  // until the last running task is expected to end

  std::int64_t spillable_bytes = 0;             // cached in memory, at a level that allows disk
  std::int64_t memory_only_bytes = 0;           // cached in memory, at a level that does not
  std::int64_t disk_bytes = 0;                  // cached on disk alone
  std::int64_t shuffle_bytes = 0;               // shuffle output that no shuffle service serves
  std::int64_t free_memory_bytes = 0;           // room for more cached blocks
  std::optional<std::int64_t> free_disk_bytes;  // usable for parking, on the node's local disks
  std::optional<std::int64_t>
      disk_allowance_bytes;  // what it may still store there, by a limit of its own

  // Of the cached bytes: local checkpoints and receivers' blocks, which only a peer may take.
  std::int64_t irreplaceable_bytes = 0;
  std::int64_t state_bytes = 0;  // of streaming queries, which another executor would load again
  int receivers = 0;             // streaming receivers that run here
  bool excluded = false;  // Spark will not run a waiting task here, so it counts only as load

  int slots = 0;           // tasks that its own cores run at once; 0 if unknown
  int borrowed_slots = 0;  // besides those
  Millis free_for{0};      // while tasks run: since one ended, which is when a slot last fell free

  // Of its running tasks.
  Millis task_time_spent{0};  // in all
  int result_tasks = 0;       // not shuffle maps, so a second run may repeat their writes
  int rerun_tasks = 0;        // killed by a drain once, so that no bound kills them again

  std::string pinned;  // if not empty: why it cannot be given back now

  static void Fields(auto& self, auto&& field) {
    field("age_ms", self.age);
    field("running_tasks", self.running_tasks);
    field("idle_for_ms", self.idle_for);
    field("task_time_left_ms", self.task_time_left);
    field("spillable_bytes", self.spillable_bytes);
    field("memory_only_bytes", self.memory_only_bytes);
    field("disk_bytes", self.disk_bytes);
    field("shuffle_bytes", self.shuffle_bytes);
    field("free_memory_bytes", self.free_memory_bytes);
    field("free_disk_bytes", self.free_disk_bytes);
    field("disk_allowance_bytes", self.disk_allowance_bytes);
    field("pinned", self.pinned);
    field("irreplaceable_bytes", self.irreplaceable_bytes);
    field("state_bytes", self.state_bytes);
    field("receivers", self.receivers);
    field("excluded", self.excluded);
    field("slots", self.slots);
    field("borrowed_slots", self.borrowed_slots);
    field("free_for_ms", self.free_for);
    field("task_time_spent_ms", self.task_time_spent);
    field("result_tasks", self.result_tasks);
    field("rerun_tasks", self.rerun_tasks);
  }
};

// A drain under way. It stays on the executor until the manager stops listing that.
struct Draining {
  std::string beneficiary;  // an application id; empty for headroom or a limit
  Millis elapsed{0};
  bool recallable = false;  // it only waits for tasks so far, and can be called off
  bool emptied = false;     // its data has moved, and it waits for others' tasks that read from it
  bool copying = false;     // it can be called off too, but the copies were then made in vain
  bool held = false;  // its orders keep it alive until the rest of its beneficiary's room is ready
  std::optional<Millis> ready_for;  // since nothing but those orders has kept it from ending
  bool node_leaves = false;         // it is drained for the sake of its own data

  // It is empty, and stays only so that the manager starts no other on its cordoned host.
  [[nodiscard]] bool OnlyTakesUpRoom() const { return node_leaves && held && ready_for; }

  static void Fields(auto& self, auto&& field) {
    field("beneficiary", self.beneficiary);
    field("elapsed_ms", self.elapsed);
    field("recallable", self.recallable);
    field("emptied", self.emptied);
    field("copying", self.copying);
    field("held", self.held);
    field("ready_for_ms", self.ready_for);
    field("node_leaves", self.node_leaves);
  }
};

// An executor that the manager lists.
struct Executor {
  std::string id;
  std::string node;
  Resources size;
  bool other_profile = false;  // not of the default resource profile: load, and outside any count
  std::optional<ExecutorFacts> facts;  // absent while it starts, or where its driver is silent
  std::optional<Draining> draining;
  std::string container;  // the manager's name for it, where that is not `id`

  static void Fields(auto& self, auto&& field) {
    field("id", self.id);
    field("node", self.node);
    field("size", self.size);
    field("other_profile", self.other_profile);
    field("facts", self.facts);
    field("draining", self.draining);
    field("container", self.container);
  }
};

// What outlives an application's executor.
struct Keeps {
  bool shuffle = false;      // a shuffle service serves its shuffle output
  bool disk_blocks = false;  // and its cached blocks on disk, so that memory can be parked there
  bool irreplaceable_cache = false;  // a local checkpoint: losing a block would fail the job

  static void Fields(auto& self, auto&& field) {
    field("shuffle", self.shuffle);
    field("disk_blocks", self.disk_blocks);
    field("irreplaceable_cache", self.irreplaceable_cache);
  }
};

// The manager's "give back this much, by then", after which it takes executors by force.
struct PreemptionRequest {
  std::vector<std::string> executors;  // these go, whatever else does
  Resources amount;                    // and this much besides, of the application's choosing
  Millis within{0};
  bool predicted = false;  // the manager has not said so yet

  static void Fields(auto& self, auto&& field) {
    field("executors", self.executors);
    field("amount", self.amount);
    field("within_ms", self.within);
    field("predicted", self.predicted);
  }
};

// What a driver knows of the tasks and executors of its default profile.
struct Work {
  bool unused = false;  // it has never run a task
  int pending_tasks = 0;
  std::optional<Millis> task_time;   // the mean of those that have ended in its running stages
  Millis busy_for{0};                // since the first task after its last pause; 0 until then
  Millis pause{0};                   // how long that was
  std::optional<Millis> start_time;  // of its executors lately

  int executor_slots = 1;  // of its next executor
  std::int64_t task_millicores = 1000;
  int max_slots = 0;          // spark.giveway.maxSlots; 0 if that is not set
  std::string cannot_borrow;  // if not empty: why its executors must keep to their own slots

  static void Fields(auto& self, auto&& field) {
    field("unused", self.unused);
    field("pending_tasks", self.pending_tasks);
    field("task_time_ms", self.task_time);
    field("busy_for_ms", self.busy_for);
    field("pause_ms", self.pause);
    field("start_time_ms", self.start_time);
    field("executor_slots", self.executor_slots);
    field("task_millicores", self.task_millicores);
    field("max_slots", self.max_slots);
    field("cannot_borrow", self.cannot_borrow);
  }
};

// What a driver has on a cordoned host, besides what its executors there say that they store.
struct Leftovers {
  std::string host;
  int executors = 0;                 // there, that were not yet emptied when this was counted
  std::int64_t parked_bytes = 0;     // of blocks that only its shuffle service has
  std::int64_t shuffle_bytes = 0;    // that this service serves, by Spark's estimate
  int readers = 0;                   // tasks that may still look there for output that has moved
  bool driver = false;               // it runs there itself
  std::optional<int> failure_limit;  // so many executors that fail would fail the application
  std::string problem;               // if not empty: why the data does not move

  [[nodiscard]] bool Any() const {
    return executors > 0 || parked_bytes > 0 || shuffle_bytes > 0 || readers > 0;
  }

  static void Fields(auto& self, auto&& field) {
    field("host", self.host);
    field("executors", self.executors);
    field("parked_bytes", self.parked_bytes);
    field("shuffle_bytes", self.shuffle_bytes);
    field("readers", self.readers);
    field("driver", self.driver);
    field("failure_limit", self.failure_limit);
    field("problem", self.problem);
  }
};

struct Application {
  std::string id;
  std::string name;
  std::string user;     // whom it shares as: spark.giveway.user, or else the account
  std::string account;  // who runs it, by the manager's word
  std::string queue;
  std::vector<std::string> tags;
  std::string consumer;  // the consumer that it claims, if any
  int priority = 0;
  std::int64_t submitted_ms = 0;  // by the manager's clock; only the order matters

  // If not empty: why it can be neither capped nor drained. What it waits for is still demand.
  std::string fixed;
  // Its agent is live but has another configuration. It is fixed, and owed a first executor and no
  // more, because two configurations that disagree would hand executors back and forth.
  bool other_plan = false;

  Resources executor_size;  // no cores: an executor takes every free core of its node
  std::optional<Resources> pending_driver;  // its driver waits for room too
  std::vector<std::string> allowed_nodes;   // empty: any

  std::optional<int> wanted;  // executors in all, whatever its cap; absent if unknown
  int min_executors = 0;
  std::optional<int> max_executors;
  std::optional<int> cap;          // the cap that is in force in its driver
  std::optional<Millis> idle_for;  // since it last had a task to run; absent if busy or unknown
  Keeps keeps;
  Notice notice;
  std::vector<Executor> executors;

  // What it holds besides `executors`: a driver, or work that is not Spark's. It counts against its
  // share, and is part of the nodes' other load too.
  Resources other_load;
  int unlisted_executors = 0;  // in that load
  std::string held_back;       // if not empty: why the manager gives it no more, whatever is free
  std::optional<PreemptionRequest> preemption_request;
  std::optional<Work> work;  // only the plugin knows it

  // Those of its account that the configuration names, by the word of whoever read the manager.
  // Absent if that is not known.
  std::optional<std::vector<std::string>> unix_groups;
  // If not empty: it shares in this consumer, and a claim or a rule only chooses drain settings.
  std::string queue_consumer;
  bool shows_demand = false;  // its driver asks the manager for executors beyond its cap
  bool evicts = false;        // the manager would end others' Spark processes to meet its requests
  // Spark has dropped listener events on which its driver's report rests.
  bool dropped_events = false;

  std::string master_host;  // where the manager runs its application master or its driver's pod
  std::vector<Leftovers> leftovers;  // one for each cordoned host that its driver has heard of
  bool nowhere_else = false;         // only cordoned hosts have room for its executor

  static void Fields(auto& self, auto&& field) {
    field("id", self.id);
    field("name", self.name);
    field("user", self.user);
    field("account", self.account);
    field("queue", self.queue);
    field("tags", self.tags);
    field("consumer", self.consumer);
    field("priority", self.priority);
    field("submitted_ms", self.submitted_ms);
    field("fixed", self.fixed);
    field("other_plan", self.other_plan);
    field("executor_size", self.executor_size);
    field("pending_driver", self.pending_driver);
    field("allowed_nodes", self.allowed_nodes);
    field("wanted", self.wanted);
    field("min_executors", self.min_executors);
    field("max_executors", self.max_executors);
    field("cap", self.cap);
    field("idle_for_ms", self.idle_for);
    field("keeps", self.keeps);
    field("notice", self.notice);
    field("executors", self.executors);
    field("other_load", self.other_load);
    field("unlisted_executors", self.unlisted_executors);
    field("held_back", self.held_back);
    field("ultimatum", self.preemption_request);
    field("work", self.work);
    field("unix_groups", self.unix_groups);
    field("queue_consumer", self.queue_consumer);
    field("shows_demand", self.shows_demand);
    field("evicts", self.evicts);
    field("dropped_events", self.dropped_events);
    field("master_host", self.master_host);
    field("leftovers", self.leftovers);
    field("nowhere_else", self.nowhere_else);
  }
};

struct Snapshot {
  Millis now{0};             // the observer's monotonic clock; not comparable between agents
  std::string self;          // the observer's application; empty for the command line
  std::string stale;         // if not empty: why the view of the cluster cannot be trusted
  bool single_look = false;  // a dry run with no past: take each demand to have lasted
  bool may_grow = false;     // an autoscaler may add nodes for the requests that wait
  std::vector<Node> nodes;
  std::vector<Application> applications;
  // Some agent is of the first release. It knows no warm executors and not whether a move pays,
  // owes a first executor to each application, and holds no executor for another. All then choose
  // donors as it does, or each could leave a move to the other.
  bool first_rules = false;
  std::vector<Control> controls;  // those in force

  static void Fields(auto& self, auto&& field) {
    field("now_ms", self.now);
    field("self", self.self);
    field("stale", self.stale);
    field("single_look", self.single_look);
    field("may_grow", self.may_grow);
    field("nodes", self.nodes);
    field("applications", self.applications);
    field("first_rules", self.first_rules);
    field("controls", self.controls);
  }
};

}  // namespace giveway::policy
