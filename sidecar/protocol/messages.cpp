#include "sidecar/protocol/messages.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "common/text.h"
#include "sidecar/protocol/wire.h"

namespace giveway::shuffle {
namespace {

enum class MessageType : std::uint8_t {
  kOpenBlocks = 0,
  kRegisterExecutor = 2,
  kStreamHandle = 3,
  kRemoveBlocks = 7,
  kBlocksRemoved = 8,
  kFetchShuffleBlocks = 9,
  kGetLocalDirs = 10,
  kLocalDirs = 11,
  kPushBlockStream = 12,
  kFinalizeShuffleMerge = 13,
  kFetchShuffleBlockChunks = 15,
  kDiagnoseCorruption = 16,
  kCorruptionCause = 17,
  kRemoveShuffleMerge = 19,
  kSaslHandshake = 0xEA,
  kAesHandshake = 0xFB,
};

std::vector<std::string_view> ReadTexts(Reader& in) {
  std::vector<std::string_view> texts(in.Count(4));
  for (std::string_view& text : texts) text = in.Text();
  return texts;
}

// The N numbers of "<prefix><number>_<number>...".
template <std::size_t N>
std::optional<std::array<std::int64_t, N>> NumbersAfter(std::string_view prefix,
                                                        std::string_view name) {
  if (!name.starts_with(prefix)) return std::nullopt;
  name.remove_prefix(prefix.size());
  std::array<std::int64_t, N> numbers{};
  for (std::size_t i = 0; i < N; ++i) {
    const std::size_t end = i + 1 < N ? name.find('_') : name.size();
    const auto number = ParseInt(name.substr(0, end));
    if (end == std::string_view::npos || !number) return std::nullopt;
    numbers[i] = *number;
    name.remove_prefix(std::min(end + 1, name.size()));
  }
  return numbers;
}

std::optional<BlockId> MakeBlockId(BlockKind kind, std::int64_t owner, std::int64_t part,
                                   std::int64_t first) {
  if (!std::in_range<std::int32_t>(owner) || !std::in_range<std::int32_t>(first)) return {};
  return BlockId{kind, static_cast<std::int32_t>(owner), part, static_cast<std::int32_t>(first)};
}

std::optional<BlockId> ParseBlockName(std::string_view name) {
  if (const auto n = NumbersAfter<3>("shuffle_", name)) {
    return MakeBlockId(BlockKind::kShuffle, (*n)[0], (*n)[1], (*n)[2]);
  }
  if (const auto n = NumbersAfter<2>("rdd_", name)) {
    return MakeBlockId(BlockKind::kRdd, (*n)[0], (*n)[1], 0);
  }
  if (NumbersAfter<4>("shuffleChunk_", name)) return BlockId{.kind = BlockKind::kMerged};
  return std::nullopt;
}

Result<OpenBlocks> ReadOpenBlocks(Reader& in) {
  OpenBlocks open{.executor = in.Text()};
  for (std::size_t left = in.Count(4); left > 0; --left) {
    const std::string_view name = in.Text();
    if (!in.Ok()) break;
    const auto block = ParseBlockName(name);
    if (!block) return Failure("'{}' is neither a shuffle block nor an RDD block", name);
    open.blocks.push_back(*block);
  }
  return open;
}

// Adds one block like `block` for each number of an array.
void ReadPartitions(Reader& in, BlockId block, std::vector<BlockId>& blocks) {
  std::size_t left = in.Count(4);
  in.Require(blocks.size() + left <= kMaxElements);
  for (; left > 0 && in.Ok(); --left) {
    block.first = in.Int<std::int32_t>();
    blocks.push_back(block);
  }
}

// A batch names two partitions for each map: the first, and the one after the last.
void JoinIntoRanges(Reader& in, std::vector<BlockId>& blocks) {
  for (std::size_t i = 0; i < blocks.size() / 2; ++i) {
    BlockId range = blocks[2 * i];
    const std::int64_t count = std::int64_t{blocks[2 * i + 1].first} - range.first;
    in.Require(std::in_range<std::int32_t>(count));
    range.count = static_cast<std::int32_t>(count);
    blocks[i] = range;
  }
  blocks.resize(blocks.size() / 2);
}

OpenBlocks ReadFetchShuffleBlocks(Reader& in) {
  OpenBlocks open{.executor = in.Text()};
  const auto shuffle = in.Int<std::int32_t>();
  std::vector<std::int64_t> maps(in.Count(8));
  for (std::int64_t& map : maps) map = in.Int<std::int64_t>();
  in.Require(in.Count(4) == maps.size());
  open.blocks.reserve(maps.size());
  bool all_pairs = true;
  for (const std::int64_t map : maps) {
    const std::size_t before = open.blocks.size();
    ReadPartitions(in, {.owner = shuffle, .part = map}, open.blocks);
    all_pairs = all_pairs && open.blocks.size() == before + 2;
  }
  if (const bool batch = in.Int<std::int8_t>() != 0; batch) {
    in.Require(all_pairs);
    JoinIntoRanges(in, open.blocks);
  }
  return open;
}

// Spark's standalone service opens this stream too, and then fails its chunks one by one.
OpenBlocks ReadFetchMergedChunks(Reader& in) {
  OpenBlocks open{.executor = in.Text()};
  const auto shuffle = in.Int<std::int32_t>();
  in.Int<std::int32_t>();  // the merge
  const std::size_t partitions = in.Count(4);
  for (std::size_t i = 0; i < partitions; ++i) in.Int<std::int32_t>();
  in.Require(in.Count(4) == partitions);
  for (std::size_t i = 0; i < partitions; ++i) {
    ReadPartitions(in, {.kind = BlockKind::kMerged, .owner = shuffle}, open.blocks);
  }
  return open;
}

Buffer BeginMessage(MessageType type) {
  Buffer out;
  out.Int(static_cast<std::uint8_t>(type));
  return out;
}

}  // namespace

Result<Message> DecodeMessage(std::string_view body) {
  Reader in(body);
  const auto type = in.Int<std::uint8_t>();
  Message message{.application = in.Text()};
  switch (static_cast<MessageType>(type)) {
    case MessageType::kOpenBlocks: {
      auto open = ReadOpenBlocks(in);
      if (!open) return ErrorOf(open);
      message.request = std::move(*open);
      break;
    }
    case MessageType::kFetchShuffleBlocks:
      message.request = ReadFetchShuffleBlocks(in);
      break;
    case MessageType::kFetchShuffleBlockChunks:
      message.request = ReadFetchMergedChunks(in);
      break;
    case MessageType::kRegisterExecutor:
      message.request =
          RegisterExecutor{in.Text(), ReadTexts(in), in.Int<std::int32_t>(), in.Text()};
      break;
    case MessageType::kRemoveBlocks:
      message.request = RemoveBlocks{in.Text(), ReadTexts(in)};
      break;
    case MessageType::kGetLocalDirs:
      message.request = GetLocalDirs{ReadTexts(in)};
      break;
    case MessageType::kDiagnoseCorruption:
      message.request = DiagnoseCorruption{.executor = in.Text(),
                                           .block = {.owner = in.Int<std::int32_t>(),
                                                     .part = in.Int<std::int64_t>(),
                                                     .first = in.Int<std::int32_t>()},
                                           .checksum = in.Int<std::int64_t>(),
                                           .algorithm = in.Text()};
      break;
    case MessageType::kPushBlockStream:
    case MessageType::kFinalizeShuffleMerge:
    case MessageType::kRemoveShuffleMerge:
      return Failure("{}", kNoPushMerge);
    case MessageType::kSaslHandshake:
    case MessageType::kAesHandshake:
      return Failure(
          "the shuffle service expects no handshake: give spark.authenticate the same value on "
          "both sides");
    default:
      return Failure("the shuffle service does not answer messages of type {}", type);
  }
  if (!in.Ok()) return Failure("a message of type {} is malformed or beyond the limits", type);
  return message;
}

std::string EncodeStreamHandle(std::int64_t stream, std::size_t chunks) {
  return std::string(BeginMessage(MessageType::kStreamHandle).Int(stream).Count(chunks).View());
}

std::string EncodeBlocksRemoved(std::size_t count) {
  return std::string(BeginMessage(MessageType::kBlocksRemoved).Count(count).View());
}

std::string EncodeLocalDirs(const DirsByExecutor& dirs) {
  Buffer out = BeginMessage(MessageType::kLocalDirs);
  out.Count(dirs.size());
  for (const auto& [executor, own] : dirs) out.Text(executor);
  out.Count(dirs.size());
  std::size_t total = 0;
  for (const auto& [executor, own] : dirs) {
    out.Count(own.size());
    total += own.size();
  }
  out.Count(total);
  for (const auto& [executor, own] : dirs) {
    for (const std::string& dir : own) out.Text(dir);
  }
  return std::string(out.View());
}

std::string EncodeCorruptionCause(CorruptionCause cause) {
  return std::string(
      BeginMessage(MessageType::kCorruptionCause).Int(static_cast<std::int8_t>(cause)).View());
}

}  // namespace giveway::shuffle
