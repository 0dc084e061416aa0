// What `giveway why` and `giveway usage` print.
#pragma once

#include <string>

#include "agent/history/answers.h"

namespace giveway::cli {

[[nodiscard]] std::string FormatWhy(const history::Why& why);
[[nodiscard]] std::string FormatMatches(const history::Why& why);
[[nodiscard]] std::string FormatUsage(const history::Usage& usage);

}  // namespace giveway::cli
