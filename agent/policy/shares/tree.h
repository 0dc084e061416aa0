// Who is entitled to what on one group of nodes: consumers, then users, then applications.
//
//   root ─┬─ research ─┬─ notebooks ── alice ─┬─ app 1
//         │            └─ bob ── app 3        └─ app 2
//         └─ carol ── app 4
//
// Two applications are compared where their paths part: 1 and 2 as themselves, 1 and 3 as
// notebooks and bob, 1 and 4 as research and carol. A guarantee further down a path counts too.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/policy/settings.h"
#include "agent/policy/shares/amount.h"

namespace giveway::policy {

inline constexpr int kNone = -1;
inline constexpr std::int64_t kUnlimited = INT64_MAX / 4;

// A consumer's quotas. In `owned` and `min`, zero means that the resource is not named.
struct Terms {
  Amount owned;
  Amount unlent;
  Amount min;
  Amount max{{kUnlimited, kUnlimited, kUnlimited, kUnlimited, kUnlimited, kUnlimited}};
};

// On what ground an executor is held, the strongest first.
enum class Tier { kOwned, kMinimum, kWeighted, kBorrowed };

// Less is needier.
struct Rank {
  Tier tier = Tier::kWeighted;
  std::int64_t precedence = 0;  // in a consumer that serves by priority or arrival
  Fraction level;

  auto operator<=>(const Rank&) const = default;
};

// Whether an executor may go from a donor to a taker.
enum class Verdict {
  kProtected,   // no: the donor's guarantee, or a borrow-only taker
  kBelowShare,  // the donor would end up with less than the taker
  kFair,
  kBorrowed,  // the donor is borrow-only
  kOwed,      // the taker's guarantee
};

class ShareTree {
 public:
  static constexpr int kRoot = 0;

  struct Branch {
    int parent = kNone;
    int application = kNone;  // for a leaf
    std::string_view name;    // for a consumer
    std::int64_t weight = kUnitWeight;
    std::int64_t precedence = 0;

    int depth = 0;
    int terms = kNone;
    std::vector<int> children;  // richest first, once sorted
    std::int64_t past_use = 0;
    Rank wealth;  // as of the last sorting
    Amount usage;
    Amount coming;  // of a user's usage: room that drains have yet to free
    // In parts of the pool, once divided. A leaf has neither.
    double share = 0;
    double floor = 0;  // what others' first executors and turns leave it
  };
  struct Demand {
    Amount least;  // which cannot be taken from it
    Amount most;
    double reach = 0;  // the part of the pool that such executors can fill
  };
  static constexpr double kRounding = 1e-9;

  // `usable` is the capacity without the load that nobody can share.
  ShareTree(const Amount& capacity, const Amount& usable);

  int Grow(Branch branch, const std::optional<Terms>& terms = std::nullopt);
  // Lends each resource of which owners would keep more free than there is, or nobody else could
  // ever run. Returns one of those, if any. To be called before any usage is added.
  std::optional<std::size_t> LendWhatCannotBeKeptFree();
  void AddPastUse(int leaf, std::int64_t use);
  void Add(int leaf, const Amount& amount);
  void Remove(int leaf, const Amount& amount) { Add(leaf, Amount{} - amount); }
  // For what the leaf holds of the load that the constructor was told nobody can share.
  void AddOtherLoad(int leaf, const Amount& amount);
  // Executors that count as gone but still run.
  void AddLeaving(int leaf, const Amount& amount);

  void AddComing(int leaf, const Amount& amount) {
    branches_[branches_[leaf].parent].coming += amount;
  }

  // Sets the shares and floors, from the demand by branch, which is given for the leaves. What is
  // shared is what is held, and the `free` part of the pool.
  void Divide(std::vector<Demand> demands, double free);

  void SortByWealth();
  void SinkByWealth(int leaf);  // after it lost something

  [[nodiscard]] const Branch& operator[](int branch) const { return branches_[branch]; }
  [[nodiscard]] int Size() const { return static_cast<int>(branches_.size()); }
  [[nodiscard]] bool IsUnder(int branch, int ancestor) const;

  // Its dominant share of the pool.
  [[nodiscard]] double Part(const Amount& amount) const {
    double part = 0;
#pragma GCC unroll kKinds
    for (std::size_t kind = 0; kind < kKinds; ++kind) {
      part = std::max(part, static_cast<double>(amount.of[kind]) * part_of_one_[kind]);
    }
    return part;
  }
  // Whether the user of `leaf` would, after that change, hold more than their share or their floor.
  [[nodiscard]] bool Exceeds(double Branch::* level, int leaf, const Amount& change = {}) const {
    const Branch& user = branches_[branches_[leaf].parent];
    return Part(user.usage + change) > user.*level + kRounding;
  }

  // Room that is still to come does not count, or one whose tasks are short would always give at
  // once, and always wait for others' long tasks to be repaid.
  [[nodiscard]] bool HoldsMoreThanFloor(int leaf) const {
    return Exceeds(&Branch::floor, leaf, Amount{} - branches_[branches_[leaf].parent].coming);
  }

  // The rank of `top` on behalf of `leaf`, were that to gain an executor of `size`. The tier is
  // that executor's; the level is the one before it, or with it.
  [[nodiscard]] Rank RankBefore(int leaf, int top, const Amount& size) const;
  [[nodiscard]] Rank RankAfter(int leaf, int top, const Amount& size) const;
  [[nodiscard]] Verdict Judge(int taker, const Amount& gain, int donor, const Amount& loss) const;
  // Whether one leaf comes before another for `size`, as things stand; or after it, or neither.
  [[nodiscard]] std::strong_ordering CompareNeed(int one, int other, const Amount& size) const;
  // Some owner above it, or anywhere for the root, keeps what it does not use to itself.
  [[nodiscard]] bool Withholds(int branch) const;
  // The lowest branch at which an executor of `size` would be borrowed and no more, if any.
  [[nodiscard]] int BorrowsAt(int leaf, const Amount& size) const;
  [[nodiscard]] bool Owns(int leaf, int top, const Amount& size) const;

  // The lowest branch whose limit forbids `leaf` to gain `size`. The root's limit is what owners
  // have not lent.
  enum class Counting { kPlanned, kLeavingToo };
  [[nodiscard]] int Limit(int leaf, const Amount& size, Counting = Counting::kPlanned) const;
  // By how much a branch is above its limit.
  [[nodiscard]] Amount Excess(int branch) const;
  [[nodiscard]] bool AnyLeaving() const { return accounts_.front().leaving != Amount{}; }
  [[nodiscard]] bool HasLimits() const { return has_limits_; }

 private:
  struct Account {
    Terms terms;
    bool guarantees = false;
    Amount claimed;  // the usage below it, with what owners there keep free
    Amount leaving;
  };
  struct Ground {
    Tier tier;
    int branch;
    const Amount* size;
  };

  // The branches at which the paths to two leaves part.
  [[nodiscard]] std::pair<int, int> Parting(int one, int other) const;
  [[nodiscard]] Ground GroundOf(int leaf, int top, const Amount& size, const Amount& gain) const;
  [[nodiscard]] Rank RankAt(const Ground& ground, const Amount& change) const;
  [[nodiscard]] bool Breaks(Amount Terms::* guarantee, int leaf, int top, const Amount& loss) const;
  [[nodiscard]] bool Richer(int a, int b) const;
  void Claim(int branch, Amount change);
  void Appraise(int branch);

  Amount capacity_;
  std::array<double, kKinds> part_of_one_{};
  std::vector<Branch> branches_;
  std::vector<Account> accounts_;  // of the root and the consumers
  bool has_limits_ = false;
  bool sets_aside_ = false;
};

}  // namespace giveway::policy
