#include "agent/board/store/watch_cache.h"

#include <sys/eventfd.h>

#include <algorithm>

#include "agent/board/store/keys.h"
#include "common/json_fields.h"

namespace giveway::board {
namespace {

using Concern = Leadership::Concern;

constexpr std::size_t kMostLastValues = 2000;
constexpr std::size_t kMostLastBytes = 32 << 20;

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

void WatchCache::Replace(const std::map<std::string, std::string>& all) {
  const std::lock_guard lock(mutex_);
  std::erase_if(values_, [&](const auto& held) {
    if (all.contains(held.first)) return false;
    KeepLast(held.first);
    Note(held.first, News::kUrgent);
    if (IsMarkerKey(held.first)) --markers_;
    return true;
  });
  for (const auto& [key, value] : all) Deliver(key, {OpenEnvelope(value), Instant(clock_.Now())});
}

void WatchCache::Set(const std::string& key, const std::string& value, Instant written) {
  CachedValue cached{OpenEnvelope(value), written, true};
  const std::lock_guard lock(mutex_);
  Deliver(key, std::move(cached));
}

void WatchCache::Erase(const std::string& key) {
  const std::lock_guard lock(mutex_);
  // A vacancy wakes the agent, but says nothing about its decision.
  const Concern before = concern_;
  KeepLast(key);
  if (values_.erase(key) == 0) return;
  if (IsMarkerKey(key)) --markers_;
  Note(key, News::kUrgent);
  concern_ = before;
}

void WatchCache::Confirm(Instant asked) {
  const std::lock_guard lock(mutex_);
  confirmed_at_ = std::max(confirmed_at_, asked);
}

void WatchCache::Attend(const Interest& interest) {
  const std::lock_guard lock(mutex_);
  if (interest.leadership != interest_.leadership) concern_ = Concern::kUnknown;
  interest_ = interest;
}

std::shared_ptr<const CachedValue> WatchCache::Find(const std::string& key) const {
  const std::lock_guard lock(mutex_);
  const auto found = values_.find(key);
  return found == values_.end() ? nullptr : found->second;
}

void WatchCache::KeepLastValues() {
  const std::lock_guard lock(mutex_);
  last_bytes_ = last_bytes_.value_or(0);
}

std::shared_ptr<const CachedValue> WatchCache::FindLast(const std::string& key) const {
  if (auto present = Find(key)) return present;
  const std::lock_guard lock(mutex_);
  const auto found =
      std::ranges::find_if(last_, [&](const auto& last) { return last.first == key; });
  return found == last_.end() ? nullptr : found->second;
}

void WatchCache::KeepLast(const std::string& key) {
  if (!last_bytes_ || !IsRecordKey(key) || !values_.contains(key)) return;
  *last_bytes_ += last_.emplace_front(key, values_.at(key)).second->envelope.packed.size();
  for (; last_.size() > kMostLastValues || last_bytes_ > kMostLastBytes; last_.pop_back()) {
    *last_bytes_ -= last_.back().second->envelope.packed.size();
  }
}

std::vector<std::shared_ptr<const CachedValue>> WatchCache::Records() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<const CachedValue>> records;
  for (const auto& [key, cached] : values_) {
    if (IsRecordKey(key)) records.push_back(cached);
  }
  return records;
}

std::vector<std::string> WatchCache::Keys(const std::string& prefix) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> keys;
  for (auto at = values_.lower_bound(prefix); at != values_.end() && at->first.starts_with(prefix);
       ++at) {
    keys.push_back(at->first);
  }
  return keys;
}

std::int64_t WatchCache::Size() const {
  const std::lock_guard lock(mutex_);
  return std::ssize(values_) - markers_;
}

Instant WatchCache::ConfirmedAt() const {
  const std::lock_guard lock(mutex_);
  return confirmed_at_;
}

News WatchCache::TakeRecordNews() {
  const std::lock_guard lock(mutex_);
  return std::exchange(record_news_, News::kNone);
}

Concern WatchCache::TakeConcern() {
  const std::lock_guard lock(mutex_);
  return std::exchange(concern_, Concern::kOthersOnly);
}

int WatchCache::Watch() {
  const std::lock_guard lock(mutex_);
  if (!bell_) bell_ = UniqueFd(eventfd(rung_ ? 1 : 0, EFD_NONBLOCK | EFD_CLOEXEC));
  return bell_.Get();
}

bool WatchCache::TakeNews() {
  const std::lock_guard lock(mutex_);
  eventfd_t rings = 0;
  if (bell_) eventfd_read(bell_.Get(), &rings);
  return std::exchange(rung_, false);
}

void WatchCache::Deliver(const std::string& key, CachedValue cached) {
  std::shared_ptr<const CachedValue>& held = values_[key];
  if (held && held->envelope == cached.envelope) return;
  if (!held && IsMarkerKey(key)) ++markers_;
  if (cached.witnessed) {
    Note(key, cached.envelope.news, ConcernOf(cached.envelope, interest_.own_id));
  } else {
    // In a listing, the last write may hide one that mattered more.
    Note(key, News::kUrgent);
  }
  held = std::make_shared<const CachedValue>(std::move(cached));
}

void WatchCache::Note(const std::string& key, News news, Concern concern) {
  const bool others_record = IsRecordKey(key) && key != interest_.own_record;
  const bool for_us = key == interest_.leadership && concern != Concern::kOthersOnly;
  if (others_record) record_news_ = std::max(record_news_, news);
  if (for_us) concern_ = std::max(concern_, concern);
  if (news == News::kUrgent && (others_record ? interest_.records : for_us)) {
    rung_ = true;
    if (bell_) eventfd_write(bell_.Get(), 1);
  }
}

}  // namespace giveway::board
