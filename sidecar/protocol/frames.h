// Spark's transport layer. A frame is its length (which counts itself), a type and fields.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "common/result.h"
#include "sidecar/protocol/wire.h"

namespace giveway::shuffle {

inline constexpr std::size_t kMaxFrameBytes = 16 << 20;
// A larger block does not fit the client's frame decoder; it has to be fetched to disk.
inline constexpr std::int64_t kMaxChunkBytes = INT32_MAX - 14;

struct ChunkId {
  std::int64_t stream = 0;
  std::int32_t index = 0;
};

struct ChunkFetchRequest {
  ChunkId chunk;
};

// A fetch to disk. The client matches the replies by their order.
struct StreamRequest {
  std::string_view name;
  std::optional<ChunkId> chunk;  // what the name says, if it says anything
};

struct RpcRequest {
  std::optional<std::int64_t> id;  // a one-way message has none, and gets no reply
  std::string_view body;
};

// An upload or a request for merged blocks' metadata: both belong to push-based shuffle.
struct PushMergeRequest {
  std::int64_t id = 0;
  std::int64_t trailing_bytes = 0;  // an upload's data, which follows the frame
};

struct Frame {
  std::size_t size = 0;
  std::variant<ChunkFetchRequest, StreamRequest, RpcRequest, PushMergeRequest> request;
};

// The frame that `bytes` start with, pointing into them; nothing if more bytes are needed.
// A bad length fails as soon as it can be read. After a failure the connection is beyond repair.
[[nodiscard]] Result<std::optional<Frame>> DecodeFrame(std::string_view bytes,
                                                       std::size_t max_frame_bytes);

// The block's `size` bytes must follow these two.
void WriteBlockHeader(Buffer& out, const ChunkFetchRequest& request, std::int64_t size);
void WriteBlockHeader(Buffer& out, const StreamRequest& request, std::int64_t size);

void WriteBlockFailure(Buffer& out, const ChunkFetchRequest& request, std::string_view error);
void WriteBlockFailure(Buffer& out, const StreamRequest& request, std::string_view error);
void WriteRpcResponse(Buffer& out, std::int64_t id, std::string_view body);
void WriteRpcFailure(Buffer& out, std::int64_t id, std::string_view error);

}  // namespace giveway::shuffle
