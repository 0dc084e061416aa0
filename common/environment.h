#pragma once

#include <cstdlib>
#include <string>

namespace giveway {

// An environment variable's value, or `otherwise` if it is unset or empty.
[[nodiscard]] inline std::string Variable(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? otherwise : value;
}

}  // namespace giveway
