// A board over a store. Every write reaches every agent, so an agent is kept alive by its store's
// renewals and writes its record only when that has really changed.
#include <sys/eventfd.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "agent/board/store/ageing.h"
#include "agent/board/store/packing.h"
#include "agent/board/store/watch_cache.h"
#include "common/digest.h"
#include "common/log.h"
#include "common/text.h"

namespace giveway::board {
namespace {

using policy::Millis;

constexpr Millis kSyncPeriod{1500};
constexpr Millis kSyncRetryPeriod{500};
constexpr Millis kLeastBetweenRecords{900};
// By then our own write has come back, unless it was lost.
constexpr Millis kEchoLimit{3000};
// What drifting figures may cost: records delivered each second, to all agents together.
constexpr std::int64_t kDriftDeliveries = 200;

Instant SteadyNow() { return std::chrono::steady_clock::now(); }

Millis Since(Instant then) { return std::chrono::duration_cast<Millis>(SteadyNow() - then); }

Millis WallClock() {
  return std::chrono::duration_cast<Millis>(std::chrono::system_clock::now().time_since_epoch());
}

// Ids are only unique within a cluster, and two clusters may share a board.
std::string KeyOf(const policy::Application& application) {
  std::string legible = Lower(std::string_view(application.id).substr(0, 39));
  std::replace_if(
      legible.begin(), legible.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return fmt::format("{}{}-{:016x}", kRecordKeyPrefix, legible,
                     Digest().Add(application.id).Add(application.submitted_ms).Value());
}

Result<Record> RecordIn(const CachedValue& cached) {
  return Unpack(cached.envelope.packed, kMaxRecordBytes).and_then(DecodeRecord);
}

// Only for a record that was there before the reader do the hosts' clocks have to agree.
Instant WrittenAt(const CachedValue& cached) {
  if (cached.witnessed) return cached.arrived;
  const Millis age = WallClock() - Millis(cached.envelope.written_ms);
  return std::min(cached.arrived,
                  SteadyNow() - std::clamp<Millis>(age, Millis{0}, std::chrono::days(30)));
}

class StoreBoard final : public Board {
 public:
  explicit StoreBoard(std::unique_ptr<Store> store) : store_(std::move(store)) {}

  Result<bool> Publish(Record record, bool urgent) override {
    if (const auto synced = Sync(); !synced) return ErrorOf(synced);
    record.version = kRecordVersion;
    if (std::string key = KeyOf(record.application); key != interest_.own_record) {
      if (!interest_.own_record.empty()) store_->Release(interest_.own_record);
      interest_.own_id = record.application.id;
      interest_.own_record = std::move(key);
      cache_.Attend(interest_);
      record_sent_.reset();
    }
    News news = News::kUrgent;
    if (!urgent && Holds(interest_.own_record, record_sent_)) {
      const Millis age = Since(record_sent_->at);
      const Difference difference = Compare(Aged(record_, age), record);
      if (difference == Difference::kNone) return true;
      const bool drift = difference == Difference::kDrift;
      if (age < (drift ? DriftPeriod() : kLeastBetweenRecords)) return false;
      news = drift ? News::kNone : News::kChange;
    }
    record.sequence = record_.sequence + 1;
    const auto put = Put(interest_.own_record, EncodeRecord(record), news, record_sent_);
    if (!put) return ErrorOf(put);
    record_ = std::move(record);
    if (news != News::kNone) own_news_ = News::kChange;
    return true;
  }

  Result<News> Refresh() override {
    if (const auto current = RequireCurrent(); !current) return ErrorOf(current);
    return std::max(cache_.TakeRecordNews(), std::exchange(own_news_, News::kNone));
  }

  Result<> CatchUp() override {
    return Sync().and_then([&] { return store_->CatchUp(); });
  }

  Result<Entries> Read(const std::vector<policy::Application>& listed, Millis /*now*/) override {
    if (const auto current = RequireCurrent(); !current) return ErrorOf(current);
    auto known = std::exchange(opened_, {});
    Entries entries;
    for (const policy::Application& application : listed) {
      const std::string key = KeyOf(application);
      if (key == interest_.own_record && record_sent_) {
        entries[application.id] = {Aged(record_, Since(record_sent_->at)), true};
      } else if (const auto cached = cache_.Find(key)) {
        if (auto node = known.extract(key)) opened_.insert(std::move(node));
        Opened& opened = opened_[key];
        if (opened.cached != cached) opened = Decode(key, cached);
        if (!opened.record || opened.record->application.id != application.id) continue;
        entries[application.id] = {Aged(*opened.record, Since(opened.written_at)), true};
      }
    }
    return entries;
  }

  std::vector<std::string> ManagerUrls() override {
    if (const auto current = RequireCurrent(); !current) {
      log::Warning("{}", current.error().message);
      return {};
    }
    std::set<std::string> urls;
    for (const auto& cached : cache_.Records()) {
      const auto record = RecordIn(*cached);
      if (record && !record->manager_urls.empty()) urls.insert(record->manager_urls.front());
    }
    return {urls.begin(), urls.end()};
  }

  Result<Leadership> ReadLeadership(const std::string& election, Millis /*now*/) override {
    if (election != election_) Resign();
    election_ = election;

    if (const auto current = RequireCurrent(); !current) return ErrorOf(current);
    Leadership leadership;
    const Leadership::Concern concern = cache_.TakeConcern();
    const auto cached = cache_.Find(LeadershipKey());
    // A pause may have cost the seat, which only the next announcement would show.
    if (leading_since_ && Since(*leading_since_) < kSilenceLimit) {
      leadership.holder = Leadership::Holder::kUs;
    } else if (cached) {
      leadership.holder = Leadership::Holder::kAnother;
      leadership.head = Unpack(cached->envelope.packed, kMaxBulletinBytes).value_or("");
      if (cached->witnessed) leadership.age = Since(cached->arrived);
      if (cached->envelope.concerns) leadership.concern = concern;
    }
    if (leadership.holder != Leadership::Holder::kUs) Resign();
    Follow(leadership.holder);
    return leadership;
  }

  Result<std::string> ReadBody() override {
    const auto cached = cache_.Find(BodyKey());
    if (!cached) return Failure("it is not on the board");
    return Unpack(cached->envelope.packed, kMaxBulletinBytes);
  }

  Result<bool> Announce(const Bulletin& bulletin, Millis /*now*/) override {
    if (const auto synced = Sync(); !synced) return ErrorOf(synced);
    if (!bulletin.body.empty() && (bulletin.body != body_ || !Holds(BodyKey(), body_sent_))) {
      if (!leading_since_ || Since(*leading_since_) >= kEchoLimit) {
        if (auto leading = Claim({}); !leading || !*leading) return leading;
      }
      const auto put = Put(BodyKey(), bulletin.body, News::kNone, body_sent_);
      if (!put) return ErrorOf(put);
      body_ = bulletin.body;
    }
    return Claim(bulletin);
  }

  void Resign() override {
    if (!leading_since_) return;
    if (body_sent_) store_->Release(BodyKey());
    store_->Release(LeadershipKey());
    leading_since_.reset();
    body_sent_.reset();
    body_ = {};
  }

  int Watch() override { return cache_.Bell(); }

  bool TakeNews() override {
    eventfd_t rings = 0;
    return eventfd_read(cache_.Bell(), &rings) == 0;
  }

 private:
  struct Sent {
    Envelope envelope;
    Instant at;
  };

  struct Opened {
    std::shared_ptr<const CachedValue> cached;
    Instant written_at;
    std::optional<Record> record;
  };

  static Opened Decode(const std::string& key, const std::shared_ptr<const CachedValue>& cached) {
    auto record = RecordIn(*cached);
    if (record) return {cached, WrittenAt(*cached), std::move(*record)};
    log::Debug("ignoring {}: {}", key, record.error().message);
    return {cached};
  }

  [[nodiscard]] std::string LeadershipKey() const { return "seat-" + election_; }
  [[nodiscard]] std::string BodyKey() const { return "view-" + election_; }

  // Spread by key, or agents that started together would all write together.
  [[nodiscard]] Millis DriftPeriod() const {
    const auto agents = static_cast<std::int64_t>(cache_.Size());
    const auto percent = static_cast<std::int64_t>(50 + DigestOf(interest_.own_record) % 100);
    return std::max(kLeastBetweenRecords,
                    Millis{1000 * agents * agents / kDriftDeliveries * percent / 100});
  }

  Result<> Sync() {
    if (synced_at_ && Since(*synced_at_) < (synced_ ? kSyncPeriod : kSyncRetryPeriod)) {
      return synced_;
    }
    const Instant start = SteadyNow();
    synced_ = store_->Sync(cache_);
    synced_at_ = synced_ ? start : SteadyNow();
    StopHeedingAVacantLeadership();
    // The renewals would keep a seat from which nothing is announced.
    if (synced_ && leading_since_ && Since(*leading_since_) >= kSilenceLimit) Resign();
    return synced_;
  }

  Result<> RequireCurrent() {
    if (auto synced = Sync(); !synced) return synced;
    if (cache_.ConfirmedAt() < SteadyNow() - kSilenceLimit) {
      return Failure("news from {} is late", store_->Name());
    }
    return {};
  }

  [[nodiscard]] bool Holds(const std::string& key, const std::optional<Sent>& sent) const {
    if (!sent) return false;
    if (Since(sent->at) < kEchoLimit) return true;
    const auto cached = cache_.Find(key);
    return cached && cached->envelope == sent->envelope;
  }

  [[nodiscard]] Result<std::string> Seal(const Envelope& envelope) const {
    std::string value = json::Encode(envelope);
    if (const std::size_t most = store_->MostValueBytes(); value.size() > most) {
      return Failure("{} takes up to {} in a key, and this is {} when packed", store_->Name(),
                     FormatBytes(static_cast<std::int64_t>(most)), FormatBytes(std::ssize(value)));
    }
    return value;
  }

  Result<> Put(const std::string& key, std::string_view text, News news,
               std::optional<Sent>& sent) {
    sent.reset();
    const Instant start = SteadyNow();
    Envelope envelope{Envelope::kVersion, news, WallClock().count(), Pack(text)};
    auto put = Seal(envelope).and_then([&](const auto& value) { return store_->Put(key, value); });
    if (put) sent = {std::move(envelope), start};
    return put;
  }

  Result<bool> Claim(const Bulletin& bulletin) {
    const auto value = Seal({Envelope::kVersion, bulletin.urgent ? News::kUrgent : News::kNone,
                             WallClock().count(), Pack(bulletin.head), bulletin.concerns});
    if (!value) return ErrorOf(value);
    const Instant start = SteadyNow();
    auto leading = store_->Claim(LeadershipKey(), *value);
    if (leading && !*leading) {
      Resign();
      Follow(Leadership::Holder::kAnother);
    } else if (leading || !leading_since_) {
      // A claim that got no answer may have been granted. The next one tells.
      leading_since_ = start;
      Follow(Leadership::Holder::kUs);
    }
    return leading;
  }

  void Follow(Leadership::Holder holder) {
    interest_.leadership = holder == Leadership::Holder::kUs ? "" : LeadershipKey();
    interest_.records = holder != Leadership::Holder::kAnother;
    cache_.Attend(interest_);
    if (holder != Leadership::Holder::kNobody) store_->Heed(interest_.leadership);
  }

  // Not at once: a change of holder must not have all agents turn to the store for their records.
  void StopHeedingAVacantLeadership() {
    const bool vacant =
        synced_ && !interest_.leadership.empty() && !cache_.Find(interest_.leadership);
    if (!vacant) vacant_since_.reset();
    if (vacant && !vacant_since_) vacant_since_ = SteadyNow();
    if (vacant && Since(*vacant_since_) >= kSilenceLimit) store_->Heed("");
  }

  WatchCache cache_;  // outlives the store, which feeds it
  std::unique_ptr<Store> store_;
  std::optional<Instant> synced_at_;
  Result<> synced_;
  WatchCache::Interest interest_;
  std::map<std::string, Opened> opened_;  // by key

  Record record_;
  std::optional<Sent> record_sent_;
  News own_news_ = News::kNone;

  std::string election_;
  std::optional<Instant> leading_since_;
  std::optional<Instant> vacant_since_;
  std::string body_;
  std::optional<Sent> body_sent_;
};

}  // namespace

std::unique_ptr<Board> OverStore(std::unique_ptr<Store> store) {
  return std::make_unique<StoreBoard>(std::move(store));
}

}  // namespace giveway::board
