// What each user is due: a share and a floor, a first executor, and turns while users outnumber
// executors.
#pragma once

#include <vector>

#include "agent/policy/memory.h"
#include "agent/policy/state/cluster.h"

namespace giveway::policy {

// Works out the shares and floors in the trees, if anybody waits. Needs the demand of History.
void DivideShares(Cluster& cluster);

// Sets each pool's slack, after the drains that are under way.
void MeasureSlack(Cluster& cluster);

// Its driver waits for room beyond the share of a user who has some. A driver is never given back.
[[nodiscard]] bool IsOneDriverTooMany(const Cluster& cluster, const ApplicationState& application);

// Neither it nor its user has an executor, or is about to get one.
[[nodiscard]] bool IsOwedAFirst(const Cluster& cluster, const ApplicationState& application);

// The share of a leaf's user, in executors of that size. It is at most 1, and never so small that a
// turn would not come.
[[nodiscard]] double TimeShare(const ShareTree& tree, int leaf, const Amount& size);

// A user with such a share gets an executor at once, and keeps it against a small shortfall.
inline constexpr double kRoundsUpFrom = 0.5;

// For how long a user's only executor stays while others wait. If their share is larger than the
// waiters', that is so long that with a wait of one turn it adds up to their share.
[[nodiscard]] Millis TurnOfUser(const Settings& settings, const Cluster& cluster, int executor);
// Likewise between the applications of one user.
[[nodiscard]] Millis TurnOfApplication(const Settings& settings, const Cluster& cluster,
                                       int executor);

// The share of a waiting user, divided by their mean use since their last turn began. That turn
// counts as at least `shortest`. The highest goes next, and at 1 a user is due another.
struct TurnClaim {
  double now;
  double per_millisecond;
};
[[nodiscard]] TurnClaim ClaimToATurn(const Cluster& cluster, const ApplicationState& application,
                                     int pool, Millis shortest = {});

// Brings the record of the users' last turns up to date, and fills in the users of `cluster` from
// it. A user's place must outlive their applications, and all agents must agree on it. So the agent
// of the oldest application keeps the record, and the others copy it and go on if that one ends.
[[nodiscard]] std::vector<Turn> ReviewTurns(const Settings& settings, const Snapshot& snapshot,
                                            const Memory& memory, Cluster& cluster);
[[nodiscard]] int KeeperOfTurns(const Cluster& cluster);

}  // namespace giveway::policy
