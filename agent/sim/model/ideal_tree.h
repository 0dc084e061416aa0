// The order in which one group of nodes is dealt out for the ideal shares. It follows the manual
// and shares no code with the policy, so that a fault of the policy cannot hide in the measure.
//
// The group is dealt out many times over. Guarantees and limits hold in each copy, while weights
// count what all copies have given so far. Over the copies, shares thus become fractions.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <tuple>
#include <vector>

namespace giveway::sim::ideal {

inline constexpr int kNobody = -1;

// Cores in thousandths, memory in MiB, and the four named resources that Giveway can share.
inline constexpr std::size_t kKinds = 6;
inline constexpr std::size_t kFirstNamed = 2;
using Amount = std::array<double, kKinds>;

inline void Add(Amount& sum, const Amount& amount, double times = 1) {
  for (std::size_t kind = 0; kind < kKinds; ++kind) sum[kind] += times * amount[kind];
}

// The largest part that `amount` is of any resource that `whole` has.
[[nodiscard]] inline double PartOf(const Amount& whole, const Amount& amount) {
  double part = 0;
  for (std::size_t kind = 0; kind < kKinds; ++kind) {
    if (whole[kind] > 0) part = std::max(part, amount[kind] / whole[kind]);
  }
  return part;
}

// A consumer's. In `owned` and `min`, zero means that the resource is not named.
struct Terms {
  double weight = 1;
  Amount owned{};
  Amount unlent{};
  Amount min{};
  Amount max{};
};

class Tree {
 public:
  static constexpr int kRoot = 0;

  // The root's `max` is what its nodes have room for. All terms and sizes must outlive the tree.
  Tree(const Amount& capacity, const Terms& root);

  int AddConsumer(int parent, const Terms& terms);
  // Of weight 1. Among its siblings, a lower precedence is served in full before a higher one.
  int AddBranch(int parent, std::int64_t precedence = 0);
  void AddClaim(int parent, int claim, const Amount& executor);

  void BeginCopy();
  // The claim that is furthest below its share, or nobody. The rest concern that claim.
  [[nodiscard]] int Next() const;
  [[nodiscard]] bool WithinLimits(Amount executor) const;
  void Give(const Amount& executor);
  void PassOver();  // for the rest of this copy

 private:
  enum class Tier { kOwned, kMinimum, kWeighted, kBorrowed };
  using Rank = std::tuple<Tier, std::int64_t, double>;  // with precedence and level; least first

  struct Branch {
    int parent = kNobody;
    int account = kNobody;             // for the root and the consumers
    int claim = kNobody;               // for a leaf
    const Amount* executor = nullptr;  // the next one that it would get
    std::int64_t precedence = 0;
    Amount weighed{};  // what all copies have given it beyond what it owns
    Rank rank{};
    std::vector<int> waiting{};  // a heap of the children that have not been passed over
  };
  struct Account {
    const Terms* terms;
    Amount dealt{};    // in all copies
    Amount used{};     // in this copy
    Amount claimed{};  // likewise, with what the owners below it keep free
  };

  int Grow(Branch branch);
  void Appraise(Branch& branch) const;
  [[nodiscard]] int NextLeaf() const;
  [[nodiscard]] auto Later() const;
  void Reorder(int leaf, bool passed_over);

  Amount capacity_;
  std::vector<Branch> branches_;  // parents first
  std::vector<Account> accounts_;
};

}  // namespace giveway::sim::ideal
