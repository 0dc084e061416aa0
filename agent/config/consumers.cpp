#include "agent/config/consumers.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "agent/config/quota.h"
#include "common/text.h"

namespace giveway::config {
namespace {

using policy::Quota;

constexpr std::ptrdiff_t kDeepestConsumer = 64;

// Refuses a `part`, at `key`, that is more than `whole` in a resource that both name.
void CheckWithin(const Table& table, std::string_view key, const std::string& what,
                 const Quota& part, const std::string& bound, const Quota& whole) {
  for (const auto& [resource, amount] : part) {
    if (whole.contains(resource) && amount > whole.at(resource)) {
      table.Refuse(
          key, fmt::format("{} ({}) is more than {} ({}); lower the one or raise the other", what,
                           FormatAmount(resource, amount), bound,
                           FormatAmount(resource, whole.at(resource))));
    }
  }
}

Quota ReadUnlent(const Table& table, const Quota& owned) {
  if (!table.Bool("lend").value_or(false)) {
    if (table.Has("lend_limit")) table.Refuse("lend_limit", "'lend_limit' needs lend = true");
    return owned;
  }
  Quota unlent;
  for (const auto& [resource, limit] : ReadQuota(table.Child("lend_limit"))) {
    const Quota own{{resource, AmountIn(owned, resource)}};
    CheckWithin(table, "lend_limit", "'lend_limit'", {{resource, limit}}, "'owned'", own);
    unlent[resource] = own.at(resource) - limit;
  }
  return WithoutZeros(unlent);
}

policy::Share ReadShare(const Table& table) {
  policy::Share share{
      .weight = table.Thousandths("weight", policy::kLargestWeight).value_or(policy::kUnitWeight),
      .owned = WithoutZeros(ReadQuota(table.Child("owned"))),
      .min = WithoutZeros(ReadQuota(table.Child("min"))),
      .max = ReadQuota(table.Child("max")),
      .order = ReadOrder(table)};
  share.unlent = ReadUnlent(table, share.owned);
  return share;
}

// A parent that states no ownership owns what its children do.
void Complete(const ConsumerTables& tables, const std::string& path, policy::Share& share,
              const Quota& owned_below) {
  if (share.owned.empty()) share.owned = owned_below;
  const auto stated = tables.find(path);
  if (stated == tables.end()) return;
  const Table& table = stated->second;
  CheckWithin(table, "owned", fmt::format("what the consumers below '{}' own together", path),
              owned_below, "what it owns", share.owned);
  for (const auto& [resource, limit] : ReadQuota(table.Child("borrow_limit"))) {
    const std::int64_t most = AmountIn(share.owned, resource) + limit;
    const auto [max, added] = share.max.try_emplace(resource, most);
    max->second = std::min(max->second, most);
  }
}

}  // namespace

ConsumerTables ListConsumers(const Table& consumers, const std::vector<std::string_view>& keys) {
  ConsumerTables tables;
  for (const std::string& typed : consumers.Keys()) {
    const std::string path = fmt::format("{}", fmt::join(Split(typed, '/'), "/"));
    if (path.empty() || std::count(path.begin(), path.end(), '/') >= kDeepestConsumer) {
      consumers.Refuse(typed, fmt::format("a consumer's path needs 1 to {} names, with / between",
                                          kDeepestConsumer));
    }
    if (!consumers.HasTable(typed)) {
      consumers.Refuse(typed, R"(a consumer needs a name in its header: [consumer."research"])");
    }
    const Table table = consumers.Child(typed);
    for (const std::string& key : table.Keys()) {
      if (table.HasTable(key) && !Nearest(key, keys)) {
        table.Refuse(key, fmt::format(R"(unknown key '{1:.80}'; a consumer below '{0:.80}' is )"
                                      R"(written [consumer."{0:.80}/{1:.80}"])",
                                      path, key));
      }
    }
    table.Expect(keys);
    if (!tables.emplace(path, table).second) {
      consumers.Refuse(typed, fmt::format("the consumer '{}' stands twice; join the two", path));
    }
  }
  return tables;
}

std::map<std::string, policy::Share> ReadShares(const ConsumerTables& tables) {
  std::map<std::string, policy::Share> shares;
  for (const auto& [path, table] : tables) {
    shares[path] = ReadShare(table);
    for (std::string up = ParentOf(path); !up.empty(); up = ParentOf(up)) shares.try_emplace(up);
  }
  // A path sorts after its parent's, so children come first here.
  std::map<std::string, Quota> owned_below;
  for (auto& [path, share] : std::views::reverse(shares)) {
    Complete(tables, path, share, owned_below[path]);
    for (const auto& [resource, amount] : share.owned) {
      owned_below[ParentOf(path)][resource] += amount;
    }
  }
  for (const auto& [path, table] : tables) {
    for (std::string up = path; !up.empty(); up = ParentOf(up)) {
      const std::string bound = fmt::format("the limit of '{}'", up);
      CheckWithin(table, "owned", fmt::format("what '{}' owns", path), shares[path].owned, bound,
                  shares[up].max);
      CheckWithin(table, "min", fmt::format("the minimum of '{}'", path), shares[path].min, bound,
                  shares[up].max);
    }
  }
  std::erase_if(shares, [](const auto& entry) { return entry.second == policy::Share{}; });
  return shares;
}

policy::Order ReadOrder(const Table& table) {
  const auto names = EnumNames(policy::Order{});
  return static_cast<policy::Order>(
      table.Choice("order", {names.begin(), names.end()}).value_or(0));
}

std::string ParentOf(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "" : path.substr(0, slash);
}

}  // namespace giveway::config
