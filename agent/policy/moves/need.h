// Room for one executor, and how strong the claim to it is.
#pragma once

#include <optional>

#include "agent/policy/damping/history.h"
#include "agent/policy/state/cluster.h"

namespace giveway::policy {

// Which executors may go only because they are in the way. Without that, one small executor on each
// node would keep a large one out for ever.
enum class Displacing {
  kNothing,
  kSmallerButNoLast,  // beside one that may be taken anyway
  kSmaller,           // likewise, even if it is all that its user has
  kNeighbours,        // likewise, of any size
  kAnything,          // beside any one that has had its turn
};

struct Need {
  int application = kNone;  // kNone for headroom, which takes only spare executors
  int leaf = kNone;
  int shape = kNone;
  bool first = false;        // of its application
  bool owed = false;         // and of its user
  bool below_floor = false;  // its user is, even with this executor
  bool turn = false;         // it has waited long enough to take another's last executor
  Displacing displaces = Displacing::kNothing;
  bool begun = false;       // drains for it are under way, and only the rest is sought
  bool new_demand = false;  // so that a fair share alone justifies only what costs nothing
  bool other_plan = false;
  std::optional<Millis> faster_than;  // when it replaces a slow drain
  int not_from = kNone;               // and the application that it then leaves alone
  std::optional<Millis> pays_within;  // a drain that takes longer is not worth it
  std::optional<Millis> due_in;       // tasks that would hold it up for longer are killed
};

// For the application's next executor in that pool, after the moves so far.
[[nodiscard]] Need NeedOf(int application, int pool, const Settings& settings,
                          const Cluster& cluster, Timer& timer);

// The time that its bound leaves for a first executor, if it has a bound and no executor.
[[nodiscard]] std::optional<Millis> DueIn(const ApplicationState& taker);

}  // namespace giveway::policy
