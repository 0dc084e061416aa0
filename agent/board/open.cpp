#include "agent/board/board.h"
#include "agent/board/directory/directory.h"
#include "agent/board/etcd/store.h"
#include "agent/board/leases/store.h"

namespace giveway::board {

Result<std::unique_ptr<Board>> Open(const std::string& url, const config::BoardAccess& access) {
  const auto address = config::ParseBoardAddress(url);
  if (!address) return ErrorOf(address);
  if (address->kind == config::BoardAddress::Kind::kDirectory)
    return OpenDirectory(address->path, access);
  if (address->kind == config::BoardAddress::Kind::kEtcd)
    return OverStore(OpenEtcd(*address, access));
  return OverStore(OpenLeases(address->path, {}));
}

Result<std::unique_ptr<Board>> OpenFor(const config::ClusterAccess& cluster, const std::string& url,
                                       const config::BoardAccess& access) {
  if (cluster.kind != config::ManagerKind::kKubernetes) return Open(url, access);
  const auto address = config::ParseBoardAddress(url.empty() ? "kubernetes://" : url);
  if (!address || address->kind != config::BoardAddress::Kind::kKubernetes)
    return Open(url, access);
  return OverStore(OpenLeases(address->path, cluster));
}

}  // namespace giveway::board
