// Keys under one prefix of etcd.
#pragma once

#include "agent/board/store/store.h"

namespace giveway::board {

[[nodiscard]] std::unique_ptr<Store> OpenEtcd(const config::BoardAddress& address,
                                              const config::BoardAccess& access);

}  // namespace giveway::board
