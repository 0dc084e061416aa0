#include "agent/config/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "common/text.h"

namespace giveway::config {
namespace {

using policy::Quota;
using Words = std::vector<std::string_view>;

constexpr int kVersion = 1;
constexpr int kMostSlots = 10'000;
constexpr int kLargestCount = 100'000'000;
constexpr std::ptrdiff_t kDeepestConsumer = 64;

Words Joined(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

Words DrainSettingKeys() {
  return {"grace",      "kill_after_grace", "reserve",    "idle_timeout",
          "park_after", "lose_cache",       "max_drains", "first_executor_within",
          "max_slots",  "reserve_slots",    "lend_after"};
}

Words ShareKeys() {
  return {"weight", "owned", "lend", "lend_limit", "borrow_limit", "min", "max", "order"};
}

std::vector<std::string> Canonical(const std::vector<std::string>& list) {
  const std::set<std::string> sorted(list.begin(), list.end());
  return {sorted.begin(), sorted.end()};
}

std::string ParentOf(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "" : path.substr(0, slash);
}

// Any name can be a resource, so a misspelt one would silently limit nothing.
void CheckResourceName(const Table& table, const std::string& key, const Words& others) {
  static const std::map<std::string, std::string_view> kMistakes = {
      {"cpu", "cores"},  {"cpus", "cores"}, {"vcores", "cores"}, {"slots", "cores"},
      {"mem", "memory"}, {"ram", "memory"}, {"gpus", "gpu"},     {"gpu", "gpu"}};
  const auto mistake = kMistakes.find(Lower(key));
  const auto meant = mistake != kMistakes.end() ? mistake->second
                                                : Nearest(key, Joined({"cores", "memory"}, others));
  if (meant && *meant != key) {
    table.Refuse(key, fmt::format("unknown key '{}'; did you mean '{}'?", key, *meant));
  }
}

Quota ReadQuota(const Table& table, const Words& others = {}) {
  Quota quota;
  for (const std::string& key : table.Keys()) {
    if (std::find(others.begin(), others.end(), key) != others.end()) continue;
    CheckResourceName(table, key, others);
    if (key == "cores") {
      quota[key] = *table.Thousandths(key, std::int64_t{kLargestCount} * 1000);
    } else if (key == "memory") {
      constexpr std::int64_t kMebibyte = 1 << 20;
      quota[key] = (*table.Bytes(key) + kMebibyte - 1) / kMebibyte;
    } else {
      quota[key] = *table.Int(key, 0, kLargestCount);
    }
  }
  return quota;
}

Quota WithoutZeros(Quota quota) {
  std::erase_if(quota, [](const auto& entry) { return entry.second == 0; });
  return quota;
}

std::int64_t AmountIn(const Quota& quota, const std::string& resource) {
  const auto found = quota.find(resource);
  return found == quota.end() ? 0 : found->second;
}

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

policy::Order ReadOrder(const Table& table) {
  const auto names = EnumNames(policy::Order{});
  return static_cast<policy::Order>(
      table.Choice("order", {names.begin(), names.end()}).value_or(0));
}

policy::DrainSettings ReadDrainSettings(const Table& table, policy::DrainSettings drain_settings) {
  drain_settings.grace = table.Duration("grace").value_or(drain_settings.grace);
  drain_settings.kill_after_grace =
      table.Bool("kill_after_grace").value_or(drain_settings.kill_after_grace);
  drain_settings.reserve = table.Int("reserve", 0, kLargestCount).value_or(drain_settings.reserve);
  drain_settings.idle_timeout =
      table.Duration("idle_timeout").value_or(drain_settings.idle_timeout);
  drain_settings.park_after = table.Duration("park_after").value_or(drain_settings.park_after);
  drain_settings.lose_cache = table.Bool("lose_cache").value_or(drain_settings.lose_cache);
  drain_settings.max_drains =
      table.Int("max_drains", 1, kLargestCount).value_or(drain_settings.max_drains);
  if (table.Has("park_after")) drain_settings.warm_for = {};
  drain_settings.first_executor_within =
      table.Duration("first_executor_within").value_or(drain_settings.first_executor_within);
  drain_settings.max_slots =
      table.Int("max_slots", 0, kMostSlots).value_or(drain_settings.max_slots);
  drain_settings.reserve_slots =
      table.Int("reserve_slots", 0, kMostSlots).value_or(drain_settings.reserve_slots);
  drain_settings.lend_after = table.Duration("lend_after").value_or(drain_settings.lend_after);
  return drain_settings;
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

// The [consumer."PATH"] tables of one plan.
class ConsumerTables {
 public:
  ConsumerTables(const Table& consumers, const Words& keys) {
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
      if (!tables_.emplace(path, table).second) {
        consumers.Refuse(typed, fmt::format("the consumer '{}' stands twice; join the two", path));
      }
    }
  }

  [[nodiscard]] const std::map<std::string, Table>& ByPath() const { return tables_; }

  [[nodiscard]] std::map<std::string, policy::Share> ReadShares() const {
    std::map<std::string, policy::Share> shares;
    for (const auto& [path, table] : tables_) {
      shares[path] = ReadShare(table);
      for (std::string up = ParentOf(path); !up.empty(); up = ParentOf(up)) shares.try_emplace(up);
    }
    // A path sorts after its parent's, so children come first here.
    std::map<std::string, Quota> owned_below;
    for (auto& [path, share] : std::views::reverse(shares)) {
      Complete(path, share, owned_below[path]);
      for (const auto& [resource, amount] : share.owned) {
        owned_below[ParentOf(path)][resource] += amount;
      }
    }
    for (const auto& [path, table] : tables_) {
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

 private:
  // A parent that states no ownership owns what its children do.
  void Complete(const std::string& path, policy::Share& share, const Quota& owned_below) const {
    if (share.owned.empty()) share.owned = owned_below;
    const auto stated = tables_.find(path);
    if (stated == tables_.end()) return;
    const Table& table = stated->second;
    CheckWithin(table, "owned", fmt::format("what the consumers below '{}' own together", path),
                owned_below, "what it owns", share.owned);
    for (const auto& [resource, limit] : ReadQuota(table.Child("borrow_limit"))) {
      const std::int64_t most = AmountIn(share.owned, resource) + limit;
      const auto [max, added] = share.max.try_emplace(resource, most);
      max->second = std::min(max->second, most);
    }
  }

  std::map<std::string, Table> tables_;
};

policy::Headroom ReadHeadroom(const Table& parent) {
  const Table table = parent.Child("headroom");
  const policy::Headroom headroom{.executors = table.Int("executors", 0, 10'000).value_or(0),
                                  .size = ReadResources(table, {"executors"})};
  if (table.Exists() && (!table.Has("executors") || headroom.size.millicores == 0)) {
    parent.Refuse("headroom",
                  "'headroom' needs a number and a size, as in "
                  R"({ executors = 1, cores = 2, memory = "4g" })");
  }
  return headroom.executors == 0 ? policy::Headroom{} : headroom;
}

// `options` holds what applies to the group as a whole.
policy::Group ReadGroup(const Table& options, const ConsumerTables& consumers) {
  policy::Group group{.hosts = Canonical(options.Texts("hosts")),
                      .labels = Canonical(options.Texts("labels")),
                      .shares = consumers.ReadShares(),
                      .headroom = ReadHeadroom(options)};
  if (const policy::Order order = ReadOrder(options); order != policy::Order::kFair) {
    group.shares[""].order = order;
  }
  return group;
}

policy::Rule ReadRule(const Table& table, const policy::Settings& settings) {
  table.Expect({"user", "queue", "name", "tag", "consumer"});
  policy::Rule rule{.user = table.Text("user").value_or(""),
                    .queue = table.Text("queue").value_or(""),
                    .name = table.Text("name").value_or(""),
                    .tag = table.Text("tag").value_or(""),
                    .consumer = table.Text("consumer").value_or("")};
  if (rule.consumer.empty()) table.Refuse("consumer", R"(a rule needs consumer = "PATH")");
  if (!settings.consumers.contains(rule.consumer)) {
    Words paths;
    for (const auto& [path, consumer] : settings.consumers) paths.push_back(path);
    const auto nearest = Nearest(rule.consumer, paths);
    table.Refuse("consumer",
                 fmt::format("there is no consumer '{}'; {}", rule.consumer,
                             nearest ? fmt::format("did you mean '{}'?", *nearest)
                                     : fmt::format(R"(add [consumer."{}"])", rule.consumer)));
  }
  return rule;
}

void ReadTimers(const Table& table, policy::Settings& settings) {
  settings.demand_delay = table.Duration("demand_delay").value_or(settings.demand_delay);
  settings.use_within = table.Duration("use_within").value_or(settings.use_within);
  settings.half_life = table.Duration("half_life").value_or(settings.half_life);
  settings.turn = table.Duration("turn").value_or(settings.turn);
  using namespace std::chrono_literals;
  if (settings.use_within < 3s) {
    table.Refuse("use_within", R"('use_within' must be at least "3s": Spark is slow to ask)");
  }
  if (settings.turn > 0s && settings.turn < 10s) {
    table.Refuse("turn", R"('turn' must be 0 or at least "10s": an executor is slow to start)");
  }
}

}  // namespace

std::vector<std::string_view> TopLevelKeys() {
  return {"version", "cluster", "board", "policy", "consumer", "rule", "group"};
}

policy::Resources ReadResources(const Table& table, const Words& others) {
  Quota quota = WithoutZeros(ReadQuota(table, others));
  policy::Resources resources{.millicores = AmountIn(quota, "cores"),
                              .memory_mib = AmountIn(quota, "memory")};
  quota.erase("cores");
  quota.erase("memory");
  resources.named = std::move(quota);
  return resources;
}

std::string FormatAmount(const std::string& resource, std::int64_t amount) {
  if (resource == "memory") return FormatBytes(amount << 20) + " of memory";
  if (resource != "cores") return fmt::format("{} {}", amount, resource);
  return fmt::format("{} core{}", static_cast<double>(amount) / 1000, amount == 1000 ? "" : "s");
}

policy::Consumer& Declare(const std::string& path, policy::Settings& settings) {
  if (const auto found = settings.consumers.find(path); found != settings.consumers.end()) {
    return found->second;
  }
  const std::string parent = ParentOf(path);
  return settings.consumers[path] =
             parent.empty() ? policy::Consumer{.drain_settings = settings.drain_settings}
                            : Declare(parent, settings);
}

policy::Settings ReadSettings(const Table& root) {
  if (root.Int("version", 1, kLargestCount).value_or(kVersion) != kVersion) {
    root.Refuse("version", fmt::format("this Giveway reads version {}; upgrade it", kVersion));
  }
  policy::Settings settings;
  const Table options = root.Child("policy");
  options.Expect(Joined({"demand_delay", "use_within", "half_life", "turn", "order", "headroom"},
                        DrainSettingKeys()));
  ReadTimers(options, settings);
  settings.drain_settings = ReadDrainSettings(options, {});

  const ConsumerTables consumers(root.Child("consumer"),
                                 Joined(Joined(ShareKeys(), {"allow"}), DrainSettingKeys()));
  for (const auto& [path, table] : consumers.ByPath()) {
    policy::Consumer& consumer = Declare(path, settings);
    consumer.drain_settings = ReadDrainSettings(table, consumer.drain_settings);
    if (!table.Has("allow")) continue;
    consumer.allow = Canonical(table.Texts("allow"));
    if (consumer.allow.empty())
      table.Refuse("allow", R"('allow' needs an account; "*" is anybody)");
  }
  settings.ungrouped = ReadGroup(options, consumers);

  const Table groups = root.Child("group");
  for (const std::string& name : groups.Keys()) {
    if (!groups.HasTable(name))
      groups.Refuse(name, "a group needs a name in its header: [group.gpu]");
    const Table table = groups.Child(name);
    table.Expect({"hosts", "labels", "order", "headroom", "consumer"});
    const ConsumerTables members(table.Child("consumer"), ShareKeys());
    for (const auto& [path, member] : members.ByPath()) Declare(path, settings);
    const policy::Group& group = settings.groups[name] = ReadGroup(table, members);
    if (group.hosts.empty() && group.labels.empty()) {
      groups.Refuse(name,
                    fmt::format("the group '{:.80}' needs hosts = [...] or labels = [...]", name));
    }
  }
  for (const Table& rule : root.Children("rule"))
    settings.rules.push_back(ReadRule(rule, settings));
  return settings;
}

}  // namespace giveway::config
