// Reads spark-defaults.conf, which is a Java properties file.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "common/result.h"

namespace giveway {

using SparkProperties = std::map<std::string, std::string, std::less<>>;

// As Spark reads them: `key value`, `key=value` or `key: value`, continued lines, escapes, and
// trimmed values. The last mention of a key wins.
[[nodiscard]] SparkProperties ParseSparkProperties(std::string_view text);

// A file that cannot be read, or is not UTF-8, is the user's to correct.
[[nodiscard]] Result<SparkProperties> ReadSparkProperties(const std::string& path);

}  // namespace giveway
