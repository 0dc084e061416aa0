#include "sidecar/protocol/frames.h"

#include <utility>

#include "common/text.h"

namespace giveway::shuffle {
namespace {

enum class FrameType : std::int8_t {
  kChunkFetchRequest = 0,
  kChunkFetchSuccess = 1,
  kChunkFetchFailure = 2,
  kRpcRequest = 3,
  kRpcResponse = 4,
  kRpcFailure = 5,
  kStreamRequest = 6,
  kStreamResponse = 7,
  kStreamFailure = 8,
  kOneWayMessage = 9,
  kUploadStream = 10,
  kMergedBlockMetaRequest = 11,
};

constexpr std::size_t kLengthBytes = 8;

Buffer& BeginFrame(Buffer& out, FrameType type, std::size_t field_bytes) {
  return out.Int(static_cast<std::int64_t>(kLengthBytes + 1 + field_bytes))
      .Int(static_cast<std::int8_t>(type));
}

// "<stream>_<index>"
std::optional<ChunkId> ParseChunkName(std::string_view name) {
  const auto separator = name.find('_');
  if (separator == std::string_view::npos) return std::nullopt;
  const auto stream = ParseInt(name.substr(0, separator));
  const auto index = ParseInt(name.substr(separator + 1));
  if (!stream || !index || !std::in_range<std::int32_t>(*index)) return std::nullopt;
  return ChunkId{*stream, static_cast<std::int32_t>(*index)};
}

// Like Spark, this takes the rest of the frame, whatever the body's stated length.
std::string_view ReadRpcBody(Reader& in) {
  in.Int<std::int32_t>();
  return in.Rest();
}

}  // namespace

Result<std::optional<Frame>> DecodeFrame(std::string_view bytes, std::size_t max_frame_bytes) {
  if (bytes.size() < kLengthBytes) return std::nullopt;
  const auto size = Reader(bytes).Int<std::uint64_t>();
  if (size <= kLengthBytes || size > max_frame_bytes) {
    return Failure("a frame of {} bytes is outside the limits of 9 to {}", size, max_frame_bytes);
  }
  if (bytes.size() < size) return std::nullopt;

  Frame frame{.size = size};
  Reader in(bytes.substr(kLengthBytes, size - kLengthBytes));
  const auto type = in.Int<std::int8_t>();
  switch (static_cast<FrameType>(type)) {
    case FrameType::kChunkFetchRequest:
      frame.request = ChunkFetchRequest{{in.Int<std::int64_t>(), in.Int<std::int32_t>()}};
      break;
    case FrameType::kStreamRequest: {
      const std::string_view name = in.Text();
      frame.request = StreamRequest{name, ParseChunkName(name)};
      break;
    }
    case FrameType::kRpcRequest:
      frame.request = RpcRequest{in.Int<std::int64_t>(), ReadRpcBody(in)};
      break;
    case FrameType::kOneWayMessage:
      frame.request = RpcRequest{std::nullopt, ReadRpcBody(in)};
      break;
    case FrameType::kUploadStream: {
      PushMergeRequest upload{.id = in.Int<std::int64_t>()};
      in.Text();
      upload.trailing_bytes = in.Int<std::int64_t>();
      in.Require(upload.trailing_bytes >= 0);
      frame.request = upload;
      break;
    }
    case FrameType::kMergedBlockMetaRequest:
      frame.request = PushMergeRequest{.id = in.Int<std::int64_t>()};
      break;
    default:
      return Failure("frame type {} is not a request", type);
  }
  if (!in.Ok()) return Failure("a frame of type {} is malformed", type);
  return frame;
}

void WriteBlockHeader(Buffer& out, const ChunkFetchRequest& request, std::int64_t size) {
  BeginFrame(out, FrameType::kChunkFetchSuccess, 12 + static_cast<std::size_t>(size))
      .Int(request.chunk.stream)
      .Int(request.chunk.index);
}

void WriteBlockHeader(Buffer& out, const StreamRequest& request, std::int64_t size) {
  BeginFrame(out, FrameType::kStreamResponse, 12 + request.name.size())
      .Text(request.name)
      .Int(size);
}

void WriteBlockFailure(Buffer& out, const ChunkFetchRequest& request, std::string_view error) {
  BeginFrame(out, FrameType::kChunkFetchFailure, 16 + error.size())
      .Int(request.chunk.stream)
      .Int(request.chunk.index)
      .Text(error);
}

void WriteBlockFailure(Buffer& out, const StreamRequest& request, std::string_view error) {
  BeginFrame(out, FrameType::kStreamFailure, 8 + request.name.size() + error.size())
      .Text(request.name)
      .Text(error);
}

void WriteRpcResponse(Buffer& out, std::int64_t id, std::string_view body) {
  BeginFrame(out, FrameType::kRpcResponse, 12 + body.size()).Int(id).Text(body);
}

void WriteRpcFailure(Buffer& out, std::int64_t id, std::string_view error) {
  BeginFrame(out, FrameType::kRpcFailure, 12 + error.size()).Int(id).Text(error);
}

}  // namespace giveway::shuffle
