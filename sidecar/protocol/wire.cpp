#include "sidecar/protocol/wire.h"

#include <algorithm>
#include <bit>

namespace giveway::shuffle {

std::string_view Reader::Text() {
  const auto size = Int<std::uint32_t>();
  Require(size <= kMaxTextBytes);
  return Take(size);
}

std::size_t Reader::Count(std::size_t min_element_bytes) {
  const auto count = Int<std::uint32_t>();
  Require(count <= kMaxElements && count * min_element_bytes <= rest_.size());
  return ok_ ? count : 0;
}

void Buffer::ReleaseIfEmpty() {
  if (Empty()) *this = Buffer();
}

Buffer& Buffer::Append(std::string_view bytes) {
  std::copy(bytes.begin(), bytes.end(), Space(bytes.size()).data());
  Commit(bytes.size());
  return *this;
}

void Buffer::MakeRoom(std::size_t count) {
  const std::string_view held = View();
  if (held.size() + count <= capacity_) {
    std::memmove(data_.get(), held.data(), held.size());
  } else {
    const std::size_t capacity = std::bit_ceil(std::max<std::size_t>(held.size() + count, 256));
    auto larger = std::make_unique_for_overwrite<char[]>(capacity);
    std::copy(held.begin(), held.end(), larger.get());
    data_ = std::move(larger);
    capacity_ = capacity;
  }
  begin_ = 0;
  end_ = held.size();
}

}  // namespace giveway::shuffle
