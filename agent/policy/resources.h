// An amount of what a cluster shares.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace giveway::policy {

struct Resources {
  std::int64_t millicores = 0;
  std::int64_t memory_mib = 0;
  std::map<std::string, std::int64_t> named;  // such as "gpu"

  Resources& operator+=(const Resources& other);
  Resources& operator-=(const Resources& other);
  bool operator==(const Resources&) const = default;

  [[nodiscard]] bool FitsIn(const Resources& room) const;

  static void Fields(auto& self, auto&& field) {
    field("millicores", self.millicores);
    field("memory_mib", self.memory_mib);
    field("named", self.named);
  }
};

}  // namespace giveway::policy
