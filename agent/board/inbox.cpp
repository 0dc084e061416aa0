#include "agent/board/inbox.h"

#include <sys/eventfd.h>

#include <algorithm>

#include "common/json_fields.h"

namespace giveway::board {
namespace {

using Concern = Seat::Concern;

Concern ConcernOf(const Envelope& envelope, const std::string& id) {
  if (!envelope.concerns) return Concern::kUnknown;
  const bool named = std::count(envelope.concerns->begin(), envelope.concerns->end(), id) > 0;
  return named ? Concern::kUs : Concern::kOthersOnly;
}

Envelope OpenEnvelope(const std::string& value) {
  auto envelope = json::Decode<Envelope>(value);
  if (!envelope || envelope->version != Envelope::kVersion || envelope->written_ms < 0) {
    return {.news = News::kChange};
  }
  return std::move(*envelope);
}

}  // namespace

Inbox::Inbox() : bell_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {}

void Inbox::Replace(const std::map<std::string, std::string>& all) {
  const std::lock_guard lock(mutex_);
  std::erase_if(letters_, [&](const auto& held) {
    if (all.contains(held.first)) return false;
    Note(held.first, News::kUrgent);
    return true;
  });
  for (const auto& [key, value] : all) Deliver(key, {OpenEnvelope(value), Instant::clock::now()});
}

void Inbox::Set(const std::string& key, const std::string& value, Instant written) {
  Letter letter{OpenEnvelope(value), written, true};
  const std::lock_guard lock(mutex_);
  Deliver(key, std::move(letter));
}

void Inbox::Erase(const std::string& key) {
  const std::lock_guard lock(mutex_);
  // A vacancy wakes the agent, but says nothing about its plan.
  const Concern before = concern_;
  if (letters_.erase(key) > 0) Note(key, News::kUrgent);
  concern_ = before;
}

void Inbox::Confirm(Instant asked) {
  const std::lock_guard lock(mutex_);
  confirmed_at_ = std::max(confirmed_at_, asked);
}

void Inbox::Attend(const Interest& interest) {
  const std::lock_guard lock(mutex_);
  if (interest.seat != interest_.seat) concern_ = Concern::kUnknown;
  interest_ = interest;
}

std::shared_ptr<const Letter> Inbox::Find(const std::string& key) const {
  const std::lock_guard lock(mutex_);
  const auto found = letters_.find(key);
  return found == letters_.end() ? nullptr : found->second;
}

std::vector<std::shared_ptr<const Letter>> Inbox::Records() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<const Letter>> records;
  for (const auto& [key, letter] : letters_) {
    if (key.starts_with(kRecordKeyPrefix)) records.push_back(letter);
  }
  return records;
}

std::size_t Inbox::Size() const {
  const std::lock_guard lock(mutex_);
  return letters_.size();
}

Instant Inbox::ConfirmedAt() const {
  const std::lock_guard lock(mutex_);
  return confirmed_at_;
}

News Inbox::TakeRecordNews() {
  const std::lock_guard lock(mutex_);
  return std::exchange(record_news_, News::kNone);
}

Concern Inbox::TakeConcern() {
  const std::lock_guard lock(mutex_);
  return std::exchange(concern_, Concern::kOthersOnly);
}

void Inbox::Deliver(const std::string& key, Letter letter) {
  std::shared_ptr<const Letter>& held = letters_[key];
  if (held && held->envelope == letter.envelope) return;
  if (letter.witnessed) {
    Note(key, letter.envelope.news, ConcernOf(letter.envelope, interest_.own_id));
  } else {
    // In a listing, the last write may hide one that mattered more.
    Note(key, News::kUrgent);
  }
  held = std::make_shared<const Letter>(std::move(letter));
}

void Inbox::Note(const std::string& key, News news, Concern concern) {
  const bool others_record = key.starts_with(kRecordKeyPrefix) && key != interest_.own_record;
  const bool for_us = key == interest_.seat && concern != Concern::kOthersOnly;
  if (others_record) record_news_ = std::max(record_news_, news);
  if (for_us) concern_ = std::max(concern_, concern);
  if (news == News::kUrgent && (others_record ? interest_.records : for_us)) {
    eventfd_write(bell_.Get(), 1);
  }
}

}  // namespace giveway::board
