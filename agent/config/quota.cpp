#include "agent/config/quota.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/text.h"

namespace giveway::config {
namespace {

using policy::Quota;

// Any name can be a resource, so a misspelt one would silently limit nothing.
void CheckResourceName(const Table& table, const std::string& key,
                       std::vector<std::string_view> others) {
  others.insert(others.begin(), {"cores", "memory"});
  static const std::map<std::string, std::string_view> kMistakes = {
      {"cpu", "cores"},  {"cpus", "cores"}, {"vcores", "cores"}, {"slots", "cores"},
      {"mem", "memory"}, {"ram", "memory"}, {"gpus", "gpu"},     {"gpu", "gpu"}};
  const auto mistake = kMistakes.find(Lower(key));
  const auto meant = mistake != kMistakes.end() ? mistake->second : Nearest(key, others);
  if (meant && *meant != key) {
    table.Refuse(key, fmt::format("unknown key '{}'; did you mean '{}'?", key, *meant));
  }
}

}  // namespace

Quota ReadQuota(const Table& table, const std::vector<std::string_view>& others) {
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

policy::Resources ReadResources(const Table& table, const std::vector<std::string_view>& others) {
  Quota quota = WithoutZeros(ReadQuota(table, others));
  policy::Resources resources{.millicores = AmountIn(quota, "cores"),
                              .memory_mib = AmountIn(quota, "memory")};
  quota.erase("cores");
  quota.erase("memory");
  resources.named = std::move(quota);
  return resources;
}

std::string FormatCores(std::int64_t millicores) {
  return fmt::format("{} core{}", static_cast<double>(millicores) / 1000,
                     millicores == 1000 ? "" : "s");
}

std::string FormatAmount(const std::string& resource, std::int64_t amount) {
  if (resource == "memory") return FormatBytes(amount << 20) + " of memory";
  return resource == "cores" ? FormatCores(amount) : fmt::format("{} {}", amount, resource);
}

}  // namespace giveway::config
