// What the NodeManager's auxiliary service says to the sidecar.
// docs/reference/formats.md has the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "common/result.h"
#include "sidecar/store/yarn_application.h"

namespace giveway::shuffle {

inline constexpr std::size_t kMaxAnnouncementBytes = 16 << 10;

struct Announcement {
  enum class Kind : std::uint8_t { kHello = 0, kStart = 1, kEnd = 2 };

  Kind kind = Kind::kHello;
  YarnApplication application;  // an end has only the id
};

// Takes a message without its length. No error quotes the message, which may hold a secret.
[[nodiscard]] Result<Announcement> DecodeAnnouncement(std::string_view message);

}  // namespace giveway::shuffle
