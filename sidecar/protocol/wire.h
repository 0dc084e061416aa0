// Spark's encodings: big-endian signed integers, and strings and arrays behind a 32-bit count.
#pragma once

#include <boost/endian/conversion.hpp>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace giveway::shuffle {

// The longest string in a request: an id, a path or a handshake token.
inline constexpr std::size_t kMaxTextBytes = 4096;
// The longest array in a request, and the most blocks in one fetch.
inline constexpr std::size_t kMaxElements = 1 << 20;

// Reads fields off untrusted bytes. After the first field that is cut short or beyond a limit,
// Ok() is false and every read gives zero or nothing, so a decoder checks once, at its end.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <std::integral T>
  T Int() {
    T value = 0;
    const std::string_view bytes = Take(sizeof value);
    if (ok_) bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    return boost::endian::big_to_native(value);
  }

  std::string_view Text();
  // An array's length, which is believed only if that many elements can still follow.
  std::size_t Count(std::size_t min_element_bytes);
  std::string_view Rest() { return Take(rest_.size()); }

  void Require(bool condition) {
    if (condition) return;
    ok_ = false;
    rest_ = {};
  }
  [[nodiscard]] bool Ok() const { return ok_; }

 private:
  std::string_view Take(std::size_t count) {
    Require(count <= rest_.size());
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
  bool ok_ = true;
};

// A queue of bytes that system calls can fill in place. Adding to it invalidates earlier views.
class Buffer {
 public:
  [[nodiscard]] std::string_view View() const { return {data_.get() + begin_, Size()}; }
  [[nodiscard]] std::span<char> Bytes() { return {data_.get() + begin_, Size()}; }
  [[nodiscard]] std::size_t Size() const { return end_ - begin_; }
  [[nodiscard]] bool Empty() const { return begin_ == end_; }
  [[nodiscard]] std::size_t Capacity() const { return capacity_; }

  // Room for `count` more bytes. Commit adds those that were filled in.
  std::span<char> Space(std::size_t count) {
    if (capacity_ - end_ < count) MakeRoom(count);
    return {data_.get() + end_, count};
  }
  void Commit(std::size_t count) { end_ += count; }

  void Consume(std::size_t count) {
    begin_ += count;
    if (Empty()) begin_ = end_ = 0;
  }
  void Truncate(std::size_t size) { end_ = begin_ + size; }
  void ReleaseIfEmpty();

  template <std::integral T>
  Buffer& Int(T value) {
    value = boost::endian::native_to_big(value);
    std::memcpy(Space(sizeof value).data(), &value, sizeof value);
    Commit(sizeof value);
    return *this;
  }
  Buffer& Count(std::size_t count) { return Int(static_cast<std::int32_t>(count)); }
  Buffer& Text(std::string_view text) { return Count(text.size()).Append(text); }
  Buffer& Append(std::string_view bytes);

 private:
  void MakeRoom(std::size_t count);

  std::unique_ptr<char[]> data_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace giveway::shuffle
