// Accounts' Unix groups are part of the view. So agents agree on them as they do on the accounts,
// whatever their own hosts say, and an application without an agent has them too.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/cluster/manager.h"
#include "agent/cluster/name_service.h"

namespace giveway::cluster {

struct GroupLookup {
  std::vector<std::string> patterns;  // of the groups that matter
  policy::Millis patience{0};         // the longest that a reading waits for a new account
  policy::Millis lifetime{60'000};    // of an answer
  NameService names = HostNameService();
};

// A look-up that fails or hangs never fails a reading. The account's groups are then absent.
[[nodiscard]] std::unique_ptr<Manager> WithUnixGroups(std::unique_ptr<Manager> manager,
                                                      GroupLookup lookup);

// For accounts that `view` has no answer for, so that a new leader's slow start moves nobody.
void KeepUnixGroups(const View& earlier, View& view);

// For every account that the leader's view lists, even where that has no answer.
void AdoptUnixGroups(const View& leaders, View& view);

}  // namespace giveway::cluster
