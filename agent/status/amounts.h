// Resources as the page and the metrics show them.
#pragma once

#include <map>
#include <string>

#include "agent/policy/resources.h"

namespace giveway::status {

// "cores", "memory" in bytes, and any other by its name. What would be zero is left out.
using Amounts = std::map<std::string, double>;

[[nodiscard]] inline Amounts AmountsOf(const policy::Resources& resources) {
  Amounts amounts(resources.named.begin(), resources.named.end());
  amounts["cores"] = static_cast<double>(resources.millicores) / 1000;
  amounts["memory"] = static_cast<double>(resources.memory_mib) * (1 << 20);
  std::erase_if(amounts, [](const auto& item) { return item.second == 0; });
  return amounts;
}

inline void AddTo(Amounts& sum, const Amounts& more, double times = 1) {
  for (const auto& [resource, amount] : more) sum[resource] += amount * times;
}

[[nodiscard]] inline double AmountOf(const Amounts& amounts, const std::string& resource) {
  const auto found = amounts.find(resource);
  return found == amounts.end() ? 0 : found->second;
}

}  // namespace giveway::status
