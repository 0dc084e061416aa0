// Tells a reducer that read a corrupt block whether the disk or the network did it.
#pragma once

#include "common/result.h"
#include "sidecar/protocol/messages.h"
#include "sidecar/store/block_store.h"

namespace giveway::shuffle {

// Reads the whole block. Fails if its map output has no index.
[[nodiscard]] Result<CorruptionCause> Diagnose(BlockStore& store, const Executor& executor,
                                               const DiagnoseCorruption& request);

}  // namespace giveway::shuffle
