// Bytes as ASCII, for stores that hold text.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "agent/board/record.h"

namespace giveway::board {

[[nodiscard]] std::string ToBase64(std::string_view bytes);
[[nodiscard]] Result<std::string> FromBase64(std::string_view text);

// zlib's format, in base64.
[[nodiscard]] std::string Pack(std::string_view bytes);
[[nodiscard]] Result<std::string> Unpack(std::string_view packed, std::size_t max_bytes);

// Turns what a board writes into a store's text, and back.
class Codec {
 public:
  virtual ~Codec() = default;

  [[nodiscard]] virtual std::string PackText(std::string_view text) = 0;
  [[nodiscard]] virtual Result<std::string> UnpackText(std::string_view packed) = 0;
  [[nodiscard]] virtual std::string PackRecord(const Record& record) = 0;
  [[nodiscard]] virtual Result<std::shared_ptr<const Record>> UnpackRecord(
      std::string_view packed) = 0;
};

// The stored format: records in JSON, and everything packed as above.
[[nodiscard]] Codec& ZlibCodec();

}  // namespace giveway::board
