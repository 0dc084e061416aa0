#include <gmock/gmock.h>

#include "sidecar/protocol/frames.h"
#include "sidecar/protocol/messages.h"
#include "tests/unit/sidecar/fixtures.h"

namespace giveway::shuffle::fixtures {
namespace {

constexpr std::int64_t kId = 7;

std::vector<BlockId> BlocksOf(const std::string& body) {
  return std::get<OpenBlocks>(DecodeMessage(body).value().request).blocks;
}

TEST(DecodeFrame, WaitsForTheWholeFrameAndTakesNoMore) {
  const std::string frame = EncodeFrame(0, kId, 3);
  for (std::size_t size = 0; size < frame.size(); ++size) {
    EXPECT_FALSE(DecodeFrame(frame.substr(0, size), 100).value()) << size;
  }
  const Frame decoded = *DecodeFrame(frame + "next", 100).value();
  EXPECT_EQ(decoded.size, 21);
  EXPECT_EQ(std::get<ChunkFetchRequest>(decoded.request).chunk.stream, kId);
  EXPECT_EQ(std::get<ChunkFetchRequest>(decoded.request).chunk.index, 3);
}

TEST(DecodeFrame, RefusesWhatNoClientSends) {
  const std::pair<const char*, std::string> cases[] = {
      {"beyond the limit, from its length alone",
       EncodeFrame(6, std::string(88, 'x')).substr(0, 8)},
      {"a reply", EncodeFrame(1, kId, 0)},
      {"an unknown type", EncodeFrame(13, kId)},
      {"a field short", EncodeFrame(0, kId)},
      {"a name longer than the frame", EncodeFrame(6, 5)},
      {"a name of negative length", EncodeFrame(6, -1)},
      {"an upload of negative length", EncodeFrame(10, kId, "", std::int64_t{-1})},
  };
  for (const auto& [what, bytes] : cases) EXPECT_FALSE(DecodeFrame(bytes, 100)) << what;
  EXPECT_TRUE(DecodeFrame(EncodeFrame(6, std::string(87, 'x')), 100));
}

TEST(DecodeFrame, LeavesAnOddStreamNameForTheServerToRefuse) {
  for (const char* name : {"", "1", "1_", "_1", "1_2_3", "1_2147483648", "/jars/a.jar"}) {
    const std::string bytes = EncodeFrame(6, name);
    EXPECT_FALSE(std::get<StreamRequest>(DecodeFrame(bytes, 100).value()->request).chunk) << name;
  }
}

TEST(DecodeMessage, ListsBlocksInTheOrderOfTheirChunks) {
  constexpr auto kShuffle = BlockKind::kShuffle;
  constexpr std::int64_t kLongMap = std::int64_t{1} << 40;
  const auto fetch = [&](std::int8_t mode) {
    return BlocksOf(Encode(9, "app", "1", 4, Maps{kLongMap, 2}, Partitions{{1, 5}, {0, 0}}, mode));
  };
  EXPECT_EQ(fetch(kSingly), (std::vector<BlockId>{{kShuffle, 4, kLongMap, 1},
                                                  {kShuffle, 4, kLongMap, 5},
                                                  {kShuffle, 4, 2, 0},
                                                  {kShuffle, 4, 2, 0}}));
  EXPECT_EQ(fetch(kBatched),
            (std::vector<BlockId>{{kShuffle, 4, kLongMap, 1, 4}, {kShuffle, 4, 2, 0, 0}}));
  EXPECT_EQ(BlocksOf(Encode(0, "app", "1", Texts{"shuffle_4_1099511627776_1", "rdd_8_9"})),
            (std::vector<BlockId>{{kShuffle, 4, kLongMap, 1}, {BlockKind::kRdd, 8, 9}}));
}

TEST(DecodeMessage, RefusesEveryTruncation) {
  for (const std::string& body : {
           Encode(0, "app", "1", Texts{"rdd_1_1"}),
           Encode(2, "app", "1", Texts{"/a", "/b"}, 64, "sort"),
           Encode(7, "app", "1", Texts{"rdd_1_1"}),
           Encode(9, "app", "1", 0, Maps{1}, Partitions{{1, 2}}, kBatched),
           Encode(10, "app", Texts{"1"}),
           Encode(15, "app", "1", 0, 0, std::vector{1}, Partitions{{0}}),
           Encode(16, "app", "1", 0, kId, 0, kId, "CRC32"),
       }) {
    EXPECT_TRUE(DecodeMessage(body)) << int{body[0]};
    for (std::size_t size = 0; size < body.size(); ++size) {
      EXPECT_FALSE(DecodeMessage(body.substr(0, size))) << int{body[0]} << " at " << size;
    }
  }
}

TEST(DecodeMessage, RefusesWhatDoesNotAddUp) {
  const std::vector<std::int32_t> half(kMaxElements / 2 + 1);
  const std::pair<const char*, std::string> cases[] = {
      {"more maps than lists", Encode(9, "a", "1", 0, Maps{1, 2}, Partitions{{1}}, kSingly)},
      {"a batch of three",
       Encode(9, "a", "1", 0, Maps{1, 2}, Partitions{{1, 2, 3}, {4}}, kBatched)},
      {"a batch too wide", Encode(9, "a", "1", 0, Maps{1}, Partitions{{-2, INT32_MAX}}, kBatched)},
      {"too many blocks", Encode(9, "a", "1", 0, Maps{1, 2}, Partitions{half, half}, kSingly)},
      {"a count with nothing behind it", Encode(7, "a", "1", 1000)},
      {"too long an id", Encode(10, std::string(kMaxTextBytes + 1, 'a'), Texts{})},
      {"a number short", Encode(0, "a", "1", Texts{"shuffle_1_2"})},
      {"a number too many", Encode(0, "a", "1", Texts{"rdd_1_2_3"})},
      {"a number too large", Encode(0, "a", "1", Texts{"shuffle_1_2_4294967296"})},
      {"a path", Encode(0, "a", "1", Texts{"rdd_1_1/../x"})},
  };
  for (const auto& [what, body] : cases) EXPECT_FALSE(DecodeMessage(body)) << what;
}

TEST(Buffer, KeepsItsBytesWhenItMovesOrGrows) {
  Buffer buffer;
  std::string model;
  for (int i = 0; i < 300; ++i) {
    const std::string more(static_cast<std::size_t>(i), static_cast<char>(i));
    buffer.Append(more).Consume(more.size() * 9 / 10);
    model.append(more).erase(0, more.size() * 9 / 10);
    ASSERT_EQ(buffer.View(), model);
  }
}

}  // namespace
}  // namespace giveway::shuffle::fixtures
