// Chooses the executors that make room for one other executor, in one pool.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "agent/policy/damping/history.h"
#include "agent/policy/moves/obstacle.h"
#include "agent/policy/moves/room.h"
#include "agent/policy/moves/victim_rules.h"
#include "agent/policy/state/cluster.h"

namespace giveway::policy {

struct Move {
  int node = kNone;  // where the taker's executor then fits
  std::vector<Victim> victims;
  Cost cost;
};

class VictimSearch {
 public:
  VictimSearch(Cluster& cluster, int pool, RoomFinder& room, const VictimRules& rules);

  // The cheapest move that the rules allow, with its fit proved. Leaves the cluster as it was.
  // If there is none, raises `obstacle`.
  [[nodiscard]] std::optional<Move> For(const Need& need, Obstacle& obstacle);

  // What else must go for that need on a node where drains for it are under way.
  [[nodiscard]] std::optional<Move> Complete(Need need, int node);

  // The cheapest executor of the richest application under a branch that is above its limit.
  [[nodiscard]] std::optional<Victim> OverLimit(int branch);

 private:
  struct Failure {
    Rank rank;
    int own_branch;  // which it left out
    Obstacle obstacle;
  };
  struct Opinion {
    int search = 0;
    bool considers = false;  // as a neighbour
  };
  // Where the donors were sought, and everything about a need that decides who may be a victim.
  using SearchKey = std::tuple<int, int, int, int, int, Displacing, bool, bool, bool, bool, bool,
                               bool, bool, bool>;

  void Begin(const Need& need);
  void SearchTree();
  void SearchLevel(int parent, int own_branch);
  void SearchBranch(int branch);
  void SearchDonor(int leaf);
  [[nodiscard]] bool IsBestSoFar(const Move& move) const;
  [[nodiscard]] bool IsPromising(int anchor);
  // The anchor is kNone where drains under way take its place.
  [[nodiscard]] std::optional<Move> Assemble(int anchor, int node);
  [[nodiscard]] bool Gather(int anchor, int node, std::vector<int>& chosen);
  [[nodiscard]] std::optional<Move> Prove(const std::vector<int>& chosen, int anchor, int node);
  [[nodiscard]] int Destination(int node) const;
  [[nodiscard]] bool Helps(int executor, int node) const;
  [[nodiscard]] int OlderUncapped(int node) const;
  [[nodiscard]] bool WouldReclaim(int leaf);
  [[nodiscard]] const std::vector<int>& CheapestFirst(int application);
  [[nodiscard]] std::optional<Victim> OverLimit(int top, int branch, const Amount& excess);

  Cluster& cluster_;
  int pool_;
  ShareTree& tree_;
  RoomFinder& room_;
  const VictimRules& rules_;
  double smallest_ = 1;           // no executor here is a smaller part of the pool
  std::vector<int> idle_leaves_;  // of applications with more than they want, the cheapest first
  std::vector<int> uncapped_;     // applications that no cap holds back, the oldest first
  std::vector<std::vector<int>> cheapest_first_;  // by application, once asked for
  std::map<SearchKey, Failure> failures_;         // so that a thousand equal needs cost one search
  std::set<int> refused_;          // applications whose failure says nothing of others
  std::vector<int> visited_by_;    // by node: the last search that tried it
  std::vector<int> ruled_out_by_;  // and the last that found it hopeless
  std::vector<Opinion> opinions_;  // by application

  // The search under way.
  struct Search {
    int number = 0;
    Need need;
    int limit = kNone;      // the branch whose limit is in the way
    int elsewhere = kNone;  // a node with room, if only the limit is
    int options = 0;
    bool done = false;
    Obstacle obstacle;
    std::optional<Move> best;
  } search_;
};

}  // namespace giveway::policy
