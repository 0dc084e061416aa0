#include "agent/board/store/session.h"

#include "common/json_fields.h"
#include "common/text.h"

namespace giveway::board {

Result<> Session::Sync() {
  constexpr policy::Millis kRetryPeriod{500};
  if (synced_at_ && Since(*synced_at_) < (synced_ ? kSyncPeriod : kRetryPeriod)) return synced_;
  const Instant start = Now();
  synced_ = store->Sync(cache);
  synced_at_ = synced_ ? start : Now();
  after_sync(synced_.has_value());
  return synced_;
}

Result<> Session::RequireCurrent() {
  if (auto synced = Sync(); !synced) return synced;
  if (cache.ConfirmedAt() < Now() - kSilenceLimit) {
    return Failure("news from {} is late", store->Name());
  }
  return {};
}

bool Session::Holds(const std::string& key, const std::optional<Sent>& sent) const {
  if (!sent) return false;
  if (Since(sent->at) < kEchoLimit) return true;
  const auto cached = cache.Find(key);
  return cached && cached->envelope == sent->envelope;
}

Envelope Session::Wrap(std::string packed, News news) const {
  return {Envelope::kVersion, news, clock.SinceEpoch().count(), std::move(packed)};
}

Result<std::string> Session::Seal(const Envelope& envelope) const {
  std::string value = json::Encode(envelope);
  if (const std::size_t most = store->MostValueBytes(); value.size() > most) {
    return Failure("{} takes up to {} in a key, and this is {} when packed", store->Name(),
                   FormatBytes(static_cast<std::int64_t>(most)), FormatBytes(std::ssize(value)));
  }
  return value;
}

Result<> Session::Put(const std::string& key, Envelope envelope, std::optional<Sent>& sent) {
  sent.reset();
  const Instant start = Now();
  auto put = Seal(envelope).and_then([&](const auto& value) { return store->Put(key, value); });
  if (put) sent = {std::move(envelope), start};
  return put;
}

}  // namespace giveway::board
