// This host's accounts and groups, which may come from a directory server that is slow or away.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace giveway::cluster {

using GroupNames = std::vector<std::string>;

// Each call may hang, and is made from several threads. Its result is absent if it has no answer.
struct NameService {
  using Lookup = std::function<std::optional<GroupNames>(const std::string& name)>;

  Lookup groups_of_account;  // there is no answer for an account that the host does not know
  Lookup groups_named;       // one, as the host spells it, or none
};

[[nodiscard]] NameService HostNameService();

// Keeps the latest answers of a look-up that runs on other threads. Nothing waits for those to end.
class CachedLookup {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  // An answer is renewed after `lifetime`, and stands until there is a new one.
  CachedLookup(NameService::Lookup lookup, std::chrono::milliseconds lifetime);

  // The answers that there are for `names`. It forgets all other names. It waits only for names
  // that are new, and only until `deadline`.
  [[nodiscard]] std::map<std::string, GroupNames> Answers(const std::set<std::string>& names,
                                                          Instant deadline);

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace giveway::cluster
