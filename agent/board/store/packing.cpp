#include "agent/board/store/packing.h"

#include <openssl/evp.h>
#include <zlib.h>

#include <algorithm>

#include "agent/board/board.h"

namespace giveway::board {
namespace {

const unsigned char* BytesIn(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* BytesOut(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

class Zlib final : public Codec {
 public:
  std::string PackText(std::string_view text) override { return Pack(text); }

  Result<std::string> UnpackText(std::string_view packed) override {
    return Unpack(packed, kMaxBulletinBytes);
  }

  std::string PackRecord(const Record& record) override { return Pack(EncodeRecord(record)); }

  Result<std::shared_ptr<const Record>> UnpackRecord(std::string_view packed) override {
    return Unpack(packed, kMaxRecordBytes).and_then(DecodeRecord).map([](Record&& record) {
      return std::make_shared<const Record>(std::move(record));
    });
  }
};

}  // namespace

Codec& ZlibCodec() {
  static Zlib codec;
  return codec;
}

std::string ToBase64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(BytesOut(text), BytesIn(bytes), static_cast<int>(bytes.size())));
  return text;
}

Result<std::string> FromBase64(std::string_view text) {
  std::string bytes(text.size() / 4 * 3 + 3, '\0');
  const int size = EVP_DecodeBlock(BytesOut(bytes), BytesIn(text), static_cast<int>(text.size()));
  const int padding = (text.ends_with('=') ? 1 : 0) + (text.ends_with("==") ? 1 : 0);
  if (size < padding) return Failure("it is not base64");
  bytes.resize(size - padding);
  return bytes;
}

std::string Pack(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::string deflated(size, '\0');
  compress(BytesOut(deflated), &size, BytesIn(bytes), bytes.size());
  deflated.resize(size);
  return ToBase64(deflated);
}

Result<std::string> Unpack(std::string_view packed, std::size_t max_bytes) {
  auto deflated = FromBase64(packed);
  if (!deflated) return deflated;
  for (std::size_t room = 32 * deflated->size() + 1024;; room *= 4) {
    std::string bytes(std::min(room, max_bytes), '\0');
    uLongf size = bytes.size();
    const int outcome = uncompress(BytesOut(bytes), &size, BytesIn(*deflated), deflated->size());
    bytes.resize(size);
    if (outcome == Z_OK) return bytes;
    if (outcome != Z_BUF_ERROR) return Failure("it is damaged");
    if (room >= max_bytes) return Failure("it is too large");
  }
}

}  // namespace giveway::board
