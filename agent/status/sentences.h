// Who holds what and who waits, in the words that every reader gets. explain.h has the reclaims'.
#pragma once

#include <set>

#include "agent/status/model.h"

namespace giveway::status {

// The names of those who give executors back to one application.
struct Donors {
  std::set<std::string> draining;
  std::set<std::string> chosen;  // by the present decision
};

// Those that keep executors above their share while others wait, with the most first.
using Withholders = std::vector<const ApplicationRow*>;

[[nodiscard]] ApplicationSentences DescribeApplication(const ApplicationRow& row,
                                                       const Donors& donors,
                                                       const Withholders& withholders);

// `verb` is for the slots that the decision lends, such as "borrows".
[[nodiscard]] std::vector<std::string> DescribeSlots(const ApplicationRow& row,
                                                     std::string_view verb);

[[nodiscard]] std::string DescribeUse(const Status& status, std::size_t nodes);
[[nodiscard]] std::map<std::string, std::string> DescribeUsers(const Status& status);
[[nodiscard]] std::string NoteOnCluster(const policy::Snapshot& snapshot);

}  // namespace giveway::status
