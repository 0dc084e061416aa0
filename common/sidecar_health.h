// What the sidecar answers at /health.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace giveway {

struct SidecarHealth {
  std::string status;
  std::string problem;
  std::string version;
  int port = 0;
  std::vector<std::string> roots;
  std::optional<bool> authenticate;

  static void Fields(auto& self, auto&& field) {
    field("status", self.status);
    field("problem", self.problem);
    field("version", self.version);
    field("port", self.port);
    field("roots", self.roots);
    field("authenticate", self.authenticate);
  }
};

}  // namespace giveway
