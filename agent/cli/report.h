// What `giveway plan` and `giveway status` print.
#pragma once

#include <string>

#include "agent/runtime/survey.h"
#include "common/json.h"

namespace giveway::cli {

[[nodiscard]] std::string FormatPlan(const runtime::Survey& survey);
[[nodiscard]] std::string FormatStatus(const runtime::Survey& survey);
[[nodiscard]] std::string FormatJson(const runtime::Survey& survey, json::Writer::Style style);

}  // namespace giveway::cli
