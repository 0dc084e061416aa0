// Bytes as ASCII, for stores that hold text.
#pragma once

#include <string>
#include <string_view>

#include "common/result.h"

namespace giveway::board {

[[nodiscard]] std::string ToBase64(std::string_view bytes);
[[nodiscard]] Result<std::string> FromBase64(std::string_view text);

// zlib's format, in base64.
[[nodiscard]] std::string Pack(std::string_view bytes);
[[nodiscard]] Result<std::string> Unpack(std::string_view packed, std::size_t max_bytes);

}  // namespace giveway::board
