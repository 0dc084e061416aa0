#include "agent/policy/state/users.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace giveway::policy {
namespace {

constexpr double kLeastTimeShare = 0.01;
constexpr double kLongestTurn = 12;  // in turns of the configuration
// Of a user who has had none, who therefore soon comes before those who have.
constexpr Millis kShortestTurn{10'000};
constexpr Millis kRememberedFor = std::chrono::hours(1);
// Of what a record may claim.
constexpr Millis kLongestLength = std::chrono::hours(24);
constexpr Millis kLongestWait = std::chrono::years(1);
constexpr std::size_t kMostTurns = 2000;
constexpr double kWholeCluster = 1e9;

bool IsShort(const ApplicationState& application) {
  return !application.passed_over && application.held < application.lately_wanted;
}

std::int64_t CountIn(const Amount& size, const Amount& room) {
  const Fraction each = DominantShare(size, room);
  return size.FitsIn(room) && each.over > 0 ? static_cast<std::int64_t>(each.under / each.over) : 0;
}

// Its node is leaving, it is pinned, or its data would have no place.
bool CannotGo(const ExecutorState& executor, const ApplicationState& owner) {
  ExecutorData data = executor.data;
  if (data.node_leaves) return true;
  if (data.facts == nullptr || executor.marked) return false;
  if (executor.pinned) return true;
  if (owner.Configured().lose_cache && !owner.source->keeps.irreplaceable_cache) return false;
  const std::int64_t disk = data.facts->free_disk_bytes.value_or(kUnlimited);
  return PeerCapacity(owner.peers).Leave(data, disk).lost_bytes > 0;
}

ShareTree::Demand DemandOf(const ApplicationState& application, const Membership& membership,
                           const Cluster& cluster) {
  const Amount& usage = cluster.pools[membership.pool].tree[membership.leaf].usage;
  const Amount& size = cluster.shapes[application.shape].largest;
  Amount counted;
  int here = 0;
  int stuck = 0;
  for (const ExecutorState& executor : cluster.ExecutorsOf(application)) {
    if (!executor.counted || cluster.nodes[executor.node].pool != membership.pool) continue;
    counted += executor.size;
    ++here;
    stuck += CannotGo(executor, application) ? 1 : 0;
  }
  const int keeps_idle =
      std::max(application.Configured().reserve, application.warm_left > Millis{0} ? 1 : 0);
  int wanted = std::max(application.lately_wanted, std::min(keeps_idle, application.kept));
  if (application.passed_over || !membership.can_run) wanted = std::min(wanted, application.kept);
  const Amount most = usage + Times(size, std::max(wanted - application.kept, -here));
  if (!application.movable) return {.least = usage, .most = most};
  const int minimum = std::clamp(application.LeastKept(), stuck, here);
  return {.least = Least(usage - counted + Times(size, minimum), usage), .most = most};
}

// The part of the empty pool that executors of one shape can fill.
double ReachOf(const Shape& shape, const Cluster& cluster, const Pool& pool) {
  if (shape.takes_all_cores) return 1;
  std::int64_t executors = 0;
  std::int64_t on_last = 0;
  const Amount* last = nullptr;
  for (const int node : pool.nodes) {
    if (!shape.Allows(node)) continue;
    const Amount& usable = cluster.nodes[node].usable;
    if (last == nullptr || *last != usable) on_last = CountIn(shape.size, usable);
    last = &usable;
    executors += on_last;
  }
  return std::min(pool.tree.Part(shape.size) * static_cast<double>(executors), 1.0);
}

// Only the room that somebody could use counts, or no floor could be reached on a cluster whose
// nodes do not divide into whole executors.
double UsableRoom(const Cluster& cluster, const Pool& pool) {
  std::set<int> awaited;
  Amount least = Terms{}.max;
  for (const int index : pool.applications) {
    const ApplicationState& application = cluster.applications[index];
    if (IsShort(application) && awaited.insert(application.shape).second) {
      least = Least(least, cluster.shapes[application.shape].size);
    }
  }
  double room = 0;
  for (const int node : pool.nodes) {
    const Amount& free = cluster.nodes[node].free;
    if (!least.FitsIn(free)) continue;
    for (const int index : awaited) {
      const Shape& shape = cluster.shapes[index];
      if (!shape.size.FitsIn(free) || !shape.Allows(node)) continue;
      room += pool.tree.Part(shape.size) * static_cast<double>(CountIn(shape.size, free));
      break;
    }
  }
  return room;
}

// What the users above their floors could give for first executors, and still have one themselves.
double SlackIn(const Cluster& cluster, const Pool& pool) {
  double slack = 0;
  for (int at = 1; at < pool.tree.Size(); ++at) {
    const ShareTree::Branch& user = pool.tree[at];
    if (user.children.empty() || pool.tree[user.children.front()].application == kNone) continue;
    const double held = pool.tree.Part(user.usage - user.coming);
    int executors = 0;
    int spare = 0;
    for (const int leaf : user.children) {
      const ApplicationState& application = cluster.applications[pool.tree[leaf].application];
      executors += application.kept;
      if (application.movable) {
        spare += std::max(application.kept - application.LeastKept(), 0);
      }
    }
    if (executors < 2 || held <= user.floor) continue;
    const double each = held / executors;
    slack += each * std::min<double>(std::min(spare, executors - 1),
                                     std::ceil((held - user.floor) / each));
  }
  return slack;
}

// 46 bits, which is what a record may hold.
std::int64_t DigestOf(const UserState& user) {
  std::uint64_t digest = 0xcbf29ce484222325 + user.kind;
  for (const std::string_view text : {user.consumer, std::string_view("\n"), user.name}) {
    for (const char byte : text)
      digest = (digest ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  return static_cast<std::int64_t>((digest ^ (digest >> 46)) % (std::uint64_t{1} << 46));
}

std::int64_t PartOfCluster(const Amount& size, const Cluster& cluster) {
  const Fraction part = std::min(DominantShare(size, cluster.capacity), Fraction{1, 1});
  return std::llround(kWholeCluster * static_cast<double>(part.over) /
                      static_cast<double>(part.under));
}

// 0 unless the user has no executor and wants one.
double WaitingShare(const UserState& user, const Cluster& cluster) {
  double share = 0;
  if (user.listed > 0) return share;
  for (const int index : user.applications) {
    const ApplicationState& application = cluster.applications[index];
    for (const Membership& membership : application.memberships) {
      if (!IsShort(application) || !membership.can_run) continue;
      share = std::max(share, TimeShare(cluster.pools[membership.pool].tree, membership.leaf,
                                        cluster.shapes[application.shape].largest));
    }
  }
  return share;
}

// The user's only executor, if that is more than their share.
int HeldByTurn(const UserState& user, const Cluster& cluster) {
  if (user.listed != 1) return kNone;
  for (const int index : user.applications) {
    for (const ExecutorState& executor : cluster.ExecutorsOf(cluster.applications[index])) {
      const ShareTree& tree = cluster.pools[cluster.nodes[executor.node].pool].tree;
      if (executor.counted && TimeShare(tree, cluster.LeafOf(executor), executor.size) < 1) {
        return static_cast<int>(&executor - cluster.executors.data());
      }
    }
  }
  return kNone;
}

// A turn that lasts longer because nobody can use its room is not held against its user.
void NoteHolding(Turn& turn, int held, const Settings& settings, const Cluster& cluster) {
  const ExecutorState& executor = cluster.executors[held];
  const Millis drain = executor.marked ? executor.source->draining->elapsed : Millis{0};
  const Millis longest =
      TurnOfUser(settings, cluster, held) + TurnOfApplication(settings, cluster, held) + drain;
  const bool goes_on = !turn.ended || turn.waited < kShortestTurn;
  turn = {.user = turn.user,
          .length = goes_on ? std::min(turn.length, longest) : Millis{0},
          .size = PartOfCluster(executor.size, cluster)};
}

// What the applications know themselves, for when the record has been lost with its keeper's agent.
Millis LongestWait(const UserState& user, const Settings& settings, const Cluster& cluster) {
  int turns = 0;
  for (const int index : user.applications) {
    turns = std::max(turns, cluster.applications[index].turns_waited);
  }
  return std::min(settings.turn * turns, kRememberedFor);
}

// The keeper's record, and the own for users whom that lacks, sorted by user.
std::vector<Turn> KnownTurns(const Snapshot& snapshot, const Memory& memory,
                             const Cluster& cluster) {
  std::map<std::int64_t, Turn> by_user;
  const Millis passed =
      std::max(snapshot.now - memory.decided_at.value_or(snapshot.now), Millis{0});
  for (Turn turn : memory.turns) {
    (turn.ended ? turn.waited : turn.length) += passed;
    by_user[turn.user] = turn;
  }
  if (const int keeper = KeeperOfTurns(cluster); keeper != kNone) {
    const Application& source = *cluster.applications[keeper].source;
    if (source.id != snapshot.self) {
      for (const Turn& turn : source.notice.turns) by_user[turn.user] = turn;
    }
  }
  std::vector<Turn> turns;
  turns.reserve(by_user.size());
  for (auto& [user, turn] : by_user) {
    turn.length = std::clamp(turn.length, Millis{0}, kLongestLength);
    turn.waited = std::clamp(turn.waited, Millis{0}, kLongestWait);
    turns.push_back(turn);
  }
  return turns;
}

}  // namespace

void DivideShares(Cluster& cluster) {
  if (cluster.first_rules || std::ranges::none_of(cluster.applications, IsShort)) return;
  for (int index = 0; index < std::ssize(cluster.pools); ++index) {
    Pool& pool = cluster.pools[index];
    std::vector<ShareTree::Demand> demands(pool.tree.Size());
    std::map<int, double> reaches;  // by shape
    for (const int member : pool.applications) {
      const ApplicationState& application = cluster.applications[member];
      const Membership& membership = *application.MembershipIn(index);
      demands[membership.leaf] = DemandOf(application, membership, cluster);
      const auto [reach, added] = reaches.try_emplace(application.shape);
      if (added) reach->second = ReachOf(cluster.shapes[application.shape], cluster, pool);
      // What it holds may be of another size than its next executor.
      demands[membership.leaf].reach =
          std::max(reach->second, pool.tree.Part(pool.tree[membership.leaf].usage));
    }
    pool.tree.Divide(std::move(demands), UsableRoom(cluster, pool));
  }
}

void MeasureSlack(Cluster& cluster) {
  if (cluster.waiting_share == 0) return;
  for (Pool& pool : cluster.pools) pool.slack = SlackIn(cluster, pool);
}

bool IsOneDriverTooMany(const Cluster& cluster, const ApplicationState& application) {
  return application.source->pending_driver && !cluster.first_rules &&
         std::ranges::any_of(application.memberships, [&](const Membership& membership) {
           const ShareTree& tree = cluster.pools[membership.pool].tree;
           return tree[tree[membership.leaf].parent].usage != Amount{} &&
                  tree.Exceeds(&ShareTree::Branch::share, membership.leaf,
                               cluster.shapes[application.shape].size);
         });
}

bool IsOwedAFirst(const Cluster& cluster, const ApplicationState& application) {
  if (application.Planned() > 0 || IsOneDriverTooMany(cluster, application)) return false;
  const UserState& user = cluster.users[application.user];
  // Spark aborts a job whose task has nowhere to run.
  return cluster.first_rules || application.excluded || user.listed + user.granted == 0;
}

double TimeShare(const ShareTree& tree, int leaf, const Amount& size) {
  const double part = tree.Part(size);
  const double share = tree[tree[leaf].parent].share;
  return share + ShareTree::kRounding >= part ? 1 : std::max(share / part, kLeastTimeShare);
}

Millis TurnOfApplication(const Settings& settings, const Cluster& cluster, int executor) {
  if (cluster.first_rules) return settings.turn;
  // Its slots run empty one by one while it drains, which takes as long as a task.
  const Work* work = cluster.applications[cluster.executors[executor].application].work;
  const Millis task = work == nullptr ? Millis{0} : work->task_time.value_or(Millis{0});
  return std::max({settings.turn, task, cluster.start_time});
}

Millis TurnOfUser(const Settings& settings, const Cluster& cluster, int executor) {
  const ExecutorState& state = cluster.executors[executor];
  const ShareTree& tree = cluster.pools[cluster.nodes[state.node].pool].tree;
  const double share = TimeShare(tree, cluster.LeafOf(state), state.size);
  if (share <= cluster.waiting_share + ShareTree::kRounding) {
    return TurnOfApplication(settings, cluster, executor);
  }
  const double turns = share < 1 ? std::min(share / (1 - share), kLongestTurn) : kLongestTurn;
  return std::max(TurnOfApplication(settings, cluster, executor),
                  std::chrono::round<std::chrono::seconds>(settings.turn * turns) + Millis{0});
}

TurnClaim ClaimToATurn(const Cluster& cluster, const ApplicationState& application, int pool,
                       Millis shortest) {
  const Turn& last = cluster.users[application.user].last_turn;
  const Amount& size = cluster.shapes[application.shape].largest;
  double share = TimeShare(cluster.pools[pool].tree, application.MembershipIn(pool)->leaf, size);
  if (const std::int64_t part = last.size > 0 ? PartOfCluster(size, cluster) : 0;
      part < last.size) {
    share = std::max(share * static_cast<double>(part) / static_cast<double>(last.size),
                     kLeastTimeShare);
  }
  const double rate =
      share / static_cast<double>(std::max({last.length, shortest, kShortestTurn}).count());
  return {share + rate * static_cast<double>(last.waited.count()), rate};
}

int KeeperOfTurns(const Cluster& cluster) {
  const auto keeper = std::ranges::min_element(cluster.applications, {}, [](const auto& each) {
    return std::pair(!each.movable, each.arrival);
  });
  return keeper == cluster.applications.end() || !keeper->movable
             ? kNone
             : static_cast<int>(keeper - cluster.applications.begin());
}

std::vector<Turn> ReviewTurns(const Settings& settings, const Snapshot& snapshot,
                              const Memory& memory, Cluster& cluster) {
  if (cluster.first_rules || settings.turn == Millis{0}) return {};
  std::vector<Turn> before = KnownTurns(snapshot, memory, cluster);
  std::vector<Turn> turns;
  std::vector<bool> present(before.size());
  if (std::ranges::any_of(cluster.applications, IsShort)) {
    for (const UserState& user : cluster.users) {
      cluster.waiting_share = std::max(cluster.waiting_share, WaitingShare(user, cluster));
    }
    for (UserState& user : cluster.users) {
      const int held = HeldByTurn(user, cluster);
      const bool takes_turns = held != kNone || WaitingShare(user, cluster) > 0;
      if (!takes_turns && (user.listed == 0 || before.empty())) continue;
      Turn turn{.user = DigestOf(user)};
      if (before.empty()) turn.waited = LongestWait(user, settings, cluster);
      const auto found = std::ranges::lower_bound(before, turn.user, {}, &Turn::user);
      if (found != before.end() && found->user == turn.user) {
        present[found - before.begin()] = true;
        turn = *found;
      }
      if (held != kNone) NoteHolding(turn, held, settings, cluster);
      turn.ended = held == kNone;
      if (takes_turns) turns.push_back(user.last_turn = turn);
    }
  }
  // Those who have gone may be back with another application.
  for (std::size_t index = 0; index < before.size(); ++index) {
    Turn& turn = before[index];
    turn.ended = true;
    if (!present[index] && turn.size > 0 && turn.waited < kRememberedFor) turns.push_back(turn);
  }
  turns.resize(std::min(turns.size(), kMostTurns));
  std::ranges::sort(turns, {}, &Turn::user);
  return turns;
}

}  // namespace giveway::policy
