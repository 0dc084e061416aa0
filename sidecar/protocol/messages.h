// The shuffle service's messages, which travel as the bodies of RPCs.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/result.h"

namespace giveway::shuffle {

inline constexpr std::string_view kNoPushMerge =
    "push-based shuffle is not supported: set spark.shuffle.push.enabled=false";

enum class BlockKind : std::uint8_t { kShuffle, kRdd, kMerged };

struct BlockId {
  BlockKind kind = BlockKind::kShuffle;
  std::int32_t owner = 0;  // the shuffle or the RDD
  std::int64_t part = 0;   // the map task or the split
  // Of a shuffle block: the reduce partitions [first, first + count).
  std::int32_t first = 0;
  std::int32_t count = 1;

  bool operator==(const BlockId&) const = default;
};

// OpenBlocks, FetchShuffleBlocks and FetchShuffleBlockChunks all come to this.
struct OpenBlocks {
  std::string_view executor;
  std::vector<BlockId> blocks;
};

struct RegisterExecutor {
  std::string_view executor;
  std::vector<std::string_view> local_dirs;
  std::int32_t sub_dirs = 0;
  std::string_view shuffle_manager;
};

struct RemoveBlocks {
  std::string_view executor;
  std::vector<std::string_view> file_names;
};

struct GetLocalDirs {
  std::vector<std::string_view> executors;
};

struct DiagnoseCorruption {
  std::string_view executor;
  BlockId block;
  std::int64_t checksum = 0;
  std::string_view algorithm;
};

struct Message {
  std::string_view application;
  std::variant<OpenBlocks, RegisterExecutor, RemoveBlocks, GetLocalDirs, DiagnoseCorruption>
      request;
};

// The message points into `body`. A failure's text is fit to be the RPC's answer.
[[nodiscard]] Result<Message> DecodeMessage(std::string_view body);

// The values are Spark's.
enum class CorruptionCause : std::int8_t {
  kDisk = 0,
  kNetwork = 1,
  kUnknown = 2,
  kChecksumsMatch = 3,
  kUnsupportedAlgorithm = 4,
};

using DirsByExecutor = std::map<std::string_view, std::vector<std::string>>;

[[nodiscard]] std::string EncodeStreamHandle(std::int64_t stream, std::size_t chunks);
[[nodiscard]] std::string EncodeBlocksRemoved(std::size_t count);
[[nodiscard]] std::string EncodeLocalDirs(const DirsByExecutor& dirs);
[[nodiscard]] std::string EncodeCorruptionCause(CorruptionCause cause);

}  // namespace giveway::shuffle
