// Where a valid configuration may not mean what its writer did. These are no errors, because the
// first release accepts such files, and because nodes come and go.
#pragma once

#include <string>
#include <vector>

#include "agent/policy/settings.h"

namespace giveway::config {

struct Warning {
  std::string message;
  std::string word;  // that it is about, as the file has it
};

// Of patterns that look like lists, regular expressions or Unix groups.
[[nodiscard]] std::vector<Warning> PatternWarnings(const policy::Settings& settings);

// Of resources and groups that these nodes lack.
[[nodiscard]] std::vector<Warning> NodeWarnings(const policy::Settings& settings,
                                                const std::vector<policy::Node>& nodes);

// The messages of both.
[[nodiscard]] std::vector<std::string> Warnings(const policy::Settings& settings,
                                                const std::vector<policy::Node>& nodes);

}  // namespace giveway::config
