// A fingerprint of plain data that names its Fields, to tell quickly whether it has changed.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "common/json_fields.h"

namespace giveway {

// The same on every host, and no defence against forgery.
class Digest {
 public:
  template <typename T>
  Digest& Add(const T& value) {
    if constexpr (std::integral<T> || std::is_enum_v<T>) {
      Mix(static_cast<std::uint64_t>(value));
    } else if constexpr (std::same_as<T, double>) {
      Mix(std::bit_cast<std::uint64_t>(value));
    } else if constexpr (std::same_as<T, std::chrono::milliseconds>) {
      Add(value.count());
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      Mix(value.size());
      for (const char c : value) Mix(static_cast<unsigned char>(c));
    } else if constexpr (json::kIsA<T, std::optional>) {
      Add(value.has_value());
      if (value) Add(*value);
    } else if constexpr (json::kIsA<T, std::pair>) {
      Add(value.first).Add(value.second);
    } else if constexpr (json::kIsA<T, std::vector> || json::kIsA<T, std::map>) {
      Mix(value.size());
      for (const auto& item : value) Add(item);
    } else {
      T::Fields(value, [this](const char* /*name*/, const auto& field) { this->Add(field); });
    }
    return *this;
  }

  [[nodiscard]] std::uint64_t Value() const { return state_; }
  [[nodiscard]] std::string Hex() const { return fmt::format("{:016x}", state_); }

 private:
  void Mix(std::uint64_t word) {
    state_ = (state_ ^ word) * 0x9e3779b97f4a7c15;
    state_ ^= state_ >> 29;
  }

  std::uint64_t state_ = 0xcbf29ce484222325;
};

[[nodiscard]] std::uint64_t DigestOf(const auto& value) { return Digest().Add(value).Value(); }

}  // namespace giveway
