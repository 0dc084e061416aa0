// Where a board is, and how it is reached.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/result.h"

namespace giveway::config {

// The [board] table, besides its address.
struct BoardAccess {
  std::string ca_file;  // these five are for etcd
  std::string cert_file;
  std::string key_file;
  std::string user;
  std::string password_file;
  // For a directory: accounts whose view of the cluster everybody takes, besides root's. "*": all.
  // Those that are named may also set controls, there and on an etcd with one account for all.
  std::vector<std::string> trust;
  bool by_account = false;  // for etcd: each account's records have a prefix of their own

  bool operator==(const BoardAccess&) const = default;
};

struct BoardAddress {
  enum class Kind { kDirectory, kEtcd, kKubernetes };

  Kind kind = Kind::kDirectory;
  std::string path;                // the directory, etcd's prefix, or the namespace (may be empty)
  std::vector<std::string> hosts;  // etcd's, each with its port
  bool tls = false;
};

// An empty `url` means the default board.
[[nodiscard]] Result<BoardAddress> ParseBoardAddress(std::string_view url);

}  // namespace giveway::config
