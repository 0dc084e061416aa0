// Whether one executor may be taken for one need, and what that costs.
#pragma once

#include <optional>

#include "agent/policy/damping/history.h"
#include "agent/policy/decision.h"
#include "agent/policy/moves/obstacle.h"
#include "agent/policy/state/cluster.h"

namespace giveway::policy {

// Room for one executor.
struct Need {
  int application = kNone;  // kNone for headroom, which takes only spare executors
  int leaf = kNone;
  int shape = kNone;
  bool first = false;
  bool turn = false;        // it has waited long enough to take another's last executor
  bool new_demand = false;  // so that a fair share alone justifies only what costs nothing
  bool other_plan = false;
  std::optional<Millis> faster_than;  // when it replaces a slow drain
  int not_from = kNone;               // and the application that it then leaves alone
  std::optional<Millis> pays_within;  // a drain that takes longer is not worth it
  std::optional<Millis> due_in;       // tasks that would hold it up for longer are killed
};

// How far taking an executor goes, the mildest first.
enum class Reach { kSpare, kAboveShare, kBelowShare, kWarm, kLast };

// What it takes to have room by the time that it is due, the mildest first.
enum class Harm { kNothing, kKillsMapTasks, kKillsResultTasks, kComesLate };

struct Victim {
  int executor = kNone;
  Reason reason = Reason::kFairShare;
  Reach reach = Reach::kAboveShare;
};

// Of a set of victims. The cheaper set
//   1. leaves no working application without an executor;
//   2. loses less data;
//   3. kills no task for a first executor's bound, or else only map tasks, and the least work;
//   4. is spare, or else above its application's share, or else warm and the longest idle;
//   5. has fewer busy executors;
//   6. is gone sooner, by its tasks' expected end and the bytes that it must move;
//   7. holds less data;
//   8. is younger.
// Between applications, see ClearlyCheaper.
struct Cost {
  bool last = false;
  std::int64_t lost_bytes = 0;
  Harm harm = Harm::kNothing;
  Millis lost_work{0};
  Reach reach = Reach::kSpare;
  Millis warm_left{0};
  int busy = 0;
  Millis delay{0};
  std::int64_t bytes = 0;
  Millis age{0};

  auto operator<=>(const Cost&) const = default;

  void Add(const Cost& other);
};

// Each agent sees the others' clocks a little behind, and their figures a little old. If those
// decided between applications, each donor could leave the move to another, for ever. So age does
// not count, nor do small differences between busy executors.
[[nodiscard]] bool ClearlyCheaper(Cost one, Cost other);

class VictimRules {
 public:
  VictimRules(const Cluster& cluster, const Settings& settings, bool paced, Timer& timer)
      : cluster_(cluster), settings_(settings), paced_(paced), timer_(timer) {}

  // What the executor's own facts tell of its cost, if its room is due in that time.
  [[nodiscard]] Cost CostOf(int executor, std::optional<Millis> due_in = {}) const;
  // By that cost, and then by id.
  void SortCheapestFirst(std::vector<int>& executors, std::optional<Millis> due_in = {}) const;
  // What that time leaves for its tasks, when its data has to be saved too.
  [[nodiscard]] Millis GraceWithin(int executor, Millis due_in) const;

  // It holds more executors than its work, its reserve and its minimum account for.
  [[nodiscard]] static bool HasSurplus(const ApplicationState& application);

  // A quick test of a whole application. If false, Permit refuses all its executors.
  [[nodiscard]] bool Considers(const Need& need, const Amount& gain, int pool, int leaf,
                               Obstacle& obstacle) const;
  // As things stand, with earlier victims already released.
  [[nodiscard]] std::optional<Victim> Permit(const Need& need, const Amount& gain, int executor,
                                             Obstacle& obstacle) const;
  // The parts of Permit that hold for any drain.
  [[nodiscard]] bool CanDrain(int executor, Obstacle& obstacle) const;
  [[nodiscard]] bool AtDrainBound(const ApplicationState& donor) const;
  [[nodiscard]] static bool MayLose(const ApplicationState& donor);

  // Its application has had an executor for a whole turn.
  [[nodiscard]] bool HadItsTurn(int executor) const;

 private:
  [[nodiscard]] std::optional<Victim> IfIdle(const Need& need, int executor,
                                             Obstacle& obstacle) const;
  [[nodiscard]] std::optional<Victim> ByShare(const Need& need, const Amount& gain, int pool,
                                              int leaf, const Amount& loss,
                                              Obstacle& obstacle) const;

  const Cluster& cluster_;
  const Settings& settings_;
  bool paced_;  // a dry run shows every move at once
  Timer& timer_;
};

}  // namespace giveway::policy
