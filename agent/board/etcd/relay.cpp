#include "agent/board/etcd/relay.h"

#include <algorithm>

#include "common/json_fields.h"

namespace giveway::board {

std::optional<Relay> DecodeRelay(std::string_view text, std::int64_t revision) {
  auto relay = json::Decode<Relay>(text);
  if (!relay || relay->version != Relay::kVersion || relay->through >= revision) return {};
  const auto possible = [&](const Relay::Change& change) {
    return change.key < kRelayKeyPrefix && change.revision <= relay->through &&
           change.age >= policy::Millis{0} && change.age < std::chrono::days(1);
  };
  if (!std::all_of(relay->changes.begin(), relay->changes.end(), possible)) return {};
  return std::move(*relay);
}

void RelayLog::Note(Relay::Change change) {
  const Instant written = Instant::clock::now() - change.age;
  changes_.emplace_back(std::move(change), written);
}

std::string RelayLog::Compose(std::int64_t through, std::size_t most_bytes) {
  composed_through_ = through;
  Relay relay{Relay::kVersion, since_, through};
  for (const auto& [change, written] : changes_) {
    relay.changes.emplace_back(change).age =
        std::chrono::duration_cast<policy::Millis>(Instant::clock::now() - written);
  }
  std::string text = json::Encode(relay);
  return text.size() <= most_bytes ? text : json::Encode(Relay{Relay::kVersion, through, through});
}

void RelayLog::Passed() {
  since_ = composed_through_;
  std::erase_if(changes_, [&](const auto& noted) { return noted.first.revision <= since_; });
}

}  // namespace giveway::board
