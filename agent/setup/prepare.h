// `giveway prepare`: a class archive and a compiled PySpark, for this host's Spark and Java.
#pragma once

#include <string>

#include "agent/setup/switch_on.h"
#include "common/result.h"

namespace giveway::setup {

// Absolute. Refuses a path that cannot stand in Spark's settings.
[[nodiscard]] Result<std::string> PreparedFolder(const std::string& typed);

// Fills the installation's `prepared`, which executors may be using meanwhile.
[[nodiscard]] Result<> MakePrepared(const Installation& here);

}  // namespace giveway::setup
