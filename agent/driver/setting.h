// Looks up one of Spark's settings.
#pragma once

#include <string>
#include <string_view>

#include "common/spark_properties.h"
#include "common/text.h"

namespace giveway::driver {

// Empty if it is not set.
[[nodiscard]] inline std::string Setting(const SparkProperties& settings, std::string_view key) {
  const auto found = settings.find(key);
  return found == settings.end() ? "" : std::string(Trim(found->second));
}

[[nodiscard]] inline bool IsOn(const SparkProperties& settings, std::string_view key) {
  return Lower(Setting(settings, key)) == "true";
}

}  // namespace giveway::driver
