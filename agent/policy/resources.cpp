#include "agent/policy/resources.h"

#include <algorithm>

namespace giveway::policy {

Resources& Resources::operator+=(const Resources& other) {
  millicores += other.millicores;
  memory_mib += other.memory_mib;
  for (const auto& [name, amount] : other.named) named[name] += amount;
  return *this;
}

Resources& Resources::operator-=(const Resources& other) {
  millicores -= other.millicores;
  memory_mib -= other.memory_mib;
  for (const auto& [name, amount] : other.named) named[name] -= amount;
  return *this;
}

bool Resources::FitsIn(const Resources& room) const {
  return millicores <= room.millicores && memory_mib <= room.memory_mib &&
         std::all_of(named.begin(), named.end(), [&](const auto& need) {
           const auto offered = room.named.find(need.first);
           return need.second <= (offered == room.named.end() ? 0 : offered->second);
         });
}

}  // namespace giveway::policy
