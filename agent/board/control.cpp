#include "agent/board/control.h"

#include <algorithm>
#include <cctype>
#include <tuple>

#include "common/digest.h"
#include "common/text.h"

namespace giveway::board {
namespace {

// The most that a record may hold, which as a time is some 2,000 years after the epoch.
constexpr std::int64_t kLargestNumber = std::int64_t{1} << 46;

}  // namespace

std::string EncodeControl(StoredControl stored) {
  stored.version = StoredControl::kVersion;
  return json::Encode(stored);
}

Result<StoredControl> DecodeControl(std::string_view text) {
  if (text.size() > kMaxControlBytes) return Failure("it is too large");
  auto stored = json::Decode<StoredControl>(text);
  if (!stored) return stored;
  if (stored->version != StoredControl::kVersion) {
    return Failure("format {} is unknown", stored->version);
  }
  const policy::Control& control = stored->control;
  for (const std::int64_t number : {stored->sequence, std::int64_t{control.executors},
                                    control.set_at_ms, control.until_ms.value_or(0)}) {
    if (number < 0 || number > kLargestNumber) return Failure("it holds an impossible number");
  }
  return stored;
}

std::string ControlName(const policy::Control& control) {
  std::string legible = Lower(control.target.substr(0, 33));
  std::ranges::replace_if(legible, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  const std::string_view kind = EnumNames(control.kind).at(static_cast<std::size_t>(control.kind));
  if (legible.empty()) return std::string(kind);
  return fmt::format("{}-{}-{}", kind, legible, Digest().Add(control.target).Hex());
}

std::vector<policy::Control> InForce(const std::vector<StoredControl>& stored,
                                     std::int64_t now_ms) {
  std::vector<policy::Control> controls;
  for (const StoredControl& each : stored) {
    if (now_ms < each.control.until_ms.value_or(now_ms + 1)) controls.push_back(each.control);
  }
  std::ranges::sort(controls, {}, [](const policy::Control& control) {
    return std::tie(control.kind, control.target);
  });
  return controls;
}

std::int64_t ControlsDigest(const std::vector<policy::Control>& controls) {
  return controls.empty() ? 0 : static_cast<std::int64_t>(DigestOf(controls) % kLargestNumber) + 1;
}

}  // namespace giveway::board
