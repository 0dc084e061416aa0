// What `giveway plan` and `giveway status` print.
#pragma once

#include <string>

#include "agent/status/model.h"
#include "common/json.h"

namespace giveway::cli {

[[nodiscard]] std::string FormatPlan(const status::Status& status);
[[nodiscard]] std::string FormatStatus(const status::Status& status);
[[nodiscard]] std::string FormatJson(const status::Status& status, json::Writer::Style style);

}  // namespace giveway::cli
