// Who holds what and who waits, in the words that every reader gets. explain.h has the reclaims'.
#pragma once

#include "agent/status/model.h"

namespace giveway::status {

// Fills in the sentences and the causes of rows that have their numbers, in agreement with those.
void DescribeApplications(const Reading& reading, std::vector<ApplicationRow>& rows);

// `verb` is for the slots that the decision lends, such as "borrows".
[[nodiscard]] std::vector<std::string> DescribeSlots(const ApplicationRow& row,
                                                     std::string_view verb);

[[nodiscard]] std::string DescribeUse(const Status& status, std::size_t nodes);
[[nodiscard]] std::map<std::string, std::string> DescribeUsers(const Status& status);
// Empty if `mistake` is.
[[nodiscard]] std::string DescribeMistake(const std::string& mistake);
[[nodiscard]] std::string NoteOnCluster(const policy::Snapshot& snapshot);

}  // namespace giveway::status
