// The records of a board over a store. Every write reaches every agent, so an agent is kept alive
// by its store's renewals and writes its record only when that has really changed.
#include <algorithm>
#include <set>

#include "agent/board/store/ageing.h"
#include "agent/board/store/election.h"
#include "agent/board/store/keys.h"
#include "agent/board/store/marker.h"
#include "common/digest.h"
#include "common/log.h"

namespace giveway::board {
namespace {

using policy::Millis;

constexpr Millis kLeastBetweenRecords = kQuietPeriod * 9 / 10;
// What drifting figures may cost: records delivered each second, to all agents together.
constexpr std::int64_t kDriftDeliveries = 200;
// Likewise for new causes of waits. Readers work out most causes for themselves.
constexpr std::int64_t kCauseDeliveries = 1000;

class StoreBoard final : public Board {
 public:
  StoreBoard(std::unique_ptr<Store> store, const Clock& clock, Codec& codec)
      : session_(std::move(store), clock, codec) {}

  Result<bool> Publish(Record record, bool urgent) override {
    if (const auto synced = session_.Sync(); !synced) return ErrorOf(synced);
    record.version = kRecordVersion;
    if (session_.store->ByAccount() && !record.owner) return false;
    const std::string owner = record.owner.value_or("");
    if (std::string key = RecordKey(record.application, IfByAccount(owner)); key != OwnKey()) {
      if (!OwnKey().empty()) session_.store->Release(OwnKey());
      session_.interest.own_id = record.application.id;
      session_.interest.own_record = std::move(key);
      session_.cache.Attend(session_.interest);
      sent_.reset();
    }
    auto published = PutRecord(std::move(record), urgent);
    // Until the agent has seen the cluster, its record counts for nobody.
    if (published && record_.application.submitted_ms != 0) {
      marker_.Keep(MarkerKey(record_.application, IfByAccount(owner)), record_.application);
    }
    return published;
  }

  Result<News> Refresh() override {
    if (const auto current = session_.RequireCurrent(); !current) return ErrorOf(current);
    return std::max(session_.cache.TakeRecordNews(), std::exchange(own_news_, News::kNone));
  }

  Result<> CatchUp() override {
    return session_.Sync().and_then([&] { return session_.store->CatchUp(); });
  }

  Result<Entries> Read(const std::vector<policy::Application>& listed, Millis /*now*/) override {
    if (const auto current = session_.RequireCurrent(); !current) return ErrorOf(current);
    auto known = std::exchange(opened_, {});
    Entries entries;
    // False if the key is absent.
    const auto take = [&](const std::string& key, const std::string& id, bool live) {
      const auto cached = session_.cache.Find(key);
      if (!cached) return false;
      if (auto node = known.extract(key)) opened_.insert(std::move(node));
      Opened& opened = opened_[key];
      if (opened.cached != cached) opened = Decode(key, cached);
      if (opened.record && opened.record->application.id == id) {
        entries[id] = {Aged(*opened.record, session_.Since(opened.written_at)), live};
      }
      return true;
    };
    for (const policy::Application& application : listed) {
      const std::string key = RecordKey(application, IfByAccount(application.account));
      if (key == OwnKey() && sent_) {
        entries[application.id] = {Aged(record_, session_.Since(sent_->at)), true};
      } else if (!take(key, application.id, true)) {
        take(MarkerKey(application, IfByAccount(application.account)), application.id, false);
      }
    }
    return entries;
  }

  Result<std::vector<StoredControl>> ReadControls() override {
    if (const auto current = session_.RequireCurrent(); !current) return ErrorOf(current);
    std::vector<StoredControl> controls;
    for (const std::string& key : session_.cache.Keys(std::string(kControlKeyPrefix))) {
      const auto cached = session_.cache.Find(key);
      if (!cached) continue;
      auto stored = session_.codec.UnpackText(cached->envelope.packed).and_then(DecodeControl);
      // Under another key, it could not be lifted.
      if (stored && key == KeyOf(stored->control)) controls.push_back(std::move(*stored));
    }
    return controls;
  }

  Result<> SetControl(const StoredControl& stored) override {
    const std::string packed = session_.codec.PackText(EncodeControl(stored));
    return session_.Sync()
        .and_then([&] { return session_.Seal(session_.Wrap(packed, News::kNone)); })
        .and_then([&](const std::string& value) {
          return session_.store->Keep(KeyOf(stored.control), value);
        });
  }

  Result<> LiftControl(const policy::Control& control) override {
    return session_.Sync().and_then([&] { return session_.store->Keep(KeyOf(control), {}); });
  }

  void KeepLastRecords() override { session_.cache.KeepLastValues(); }

  std::vector<policy::Reclaim> LastReclaims(const policy::Application& listed) override {
    const std::string key = RecordKey(listed, IfByAccount(listed.account));
    const auto cached = session_.cache.FindLast(key);
    const auto record = cached ? Decode(key, cached).record : nullptr;
    if (!record || record->application.id != listed.id) return {};
    return record->reclaims;
  }

  std::vector<std::string> ManagerUrls() override {
    if (const auto current = session_.RequireCurrent(); !current) {
      log::Warning("{}", current.error().message);
      return {};
    }
    std::set<std::string> urls;
    for (const auto& cached : session_.cache.Records()) {
      const auto record = session_.codec.UnpackRecord(cached->envelope.packed).value_or(nullptr);
      if (record && !record->manager_urls.empty()) urls.insert(record->manager_urls.front());
    }
    return {urls.begin(), urls.end()};
  }

  Election& GetElection() override { return election_; }
  int Watch() override { return session_.cache.Watch(); }
  bool TakeNews() override { return session_.cache.TakeNews(); }

 private:
  struct Opened {
    std::shared_ptr<const CachedValue> cached;
    Instant written_at;
    std::shared_ptr<const Record> record;
  };

  static std::string KeyOf(const policy::Control& control) {
    return std::string(kControlKeyPrefix) + ControlName(control);
  }

  [[nodiscard]] const std::string& OwnKey() const { return session_.interest.own_record; }

  [[nodiscard]] std::optional<std::string_view> IfByAccount(std::string_view account) const {
    return session_.store->ByAccount() ? std::optional(account) : std::nullopt;
  }

  Result<bool> PutRecord(Record record, bool urgent) {
    News news = News::kUrgent;
    if (!urgent && session_.Holds(OwnKey(), sent_)) {
      const Millis age = session_.Since(sent_->at);
      const Difference difference = Compare(Aged(record_, age), record);
      if (difference == Difference::kNone) return true;
      const bool drift = difference != Difference::kSubstance;
      const auto deliveries =
          difference == Difference::kCause ? kCauseDeliveries : kDriftDeliveries;
      if (age < (drift ? PeriodFor(deliveries) : kLeastBetweenRecords)) return false;
      news = drift ? News::kNone : News::kChange;
    }
    record.sequence = record_.sequence + 1;
    const auto put =
        session_.Put(OwnKey(), session_.Wrap(session_.codec.PackRecord(record), news), sent_);
    if (!put) return ErrorOf(put);
    record_ = std::move(record);
    if (news != News::kNone) own_news_ = News::kChange;
    return true;
  }

  Opened Decode(const std::string& key, const std::shared_ptr<const CachedValue>& cached) const {
    auto record = session_.codec.UnpackRecord(cached->envelope.packed);
    if (record) return {cached, WrittenAt(*cached), std::move(*record)};
    log::Debug("ignoring {}: {}", key, record.error().message);
    return {cached};
  }

  // Only for a record that was there before the reader do the hosts' clocks have to agree.
  [[nodiscard]] Instant WrittenAt(const CachedValue& cached) const {
    if (cached.witnessed) return cached.arrived;
    const Millis age = session_.clock.SinceEpoch() - Millis(cached.envelope.written_ms);
    return std::min(cached.arrived,
                    session_.Now() - std::clamp<Millis>(age, Millis{0}, std::chrono::days(30)));
  }

  // Spread by key, or agents that started together would all write together.
  [[nodiscard]] Millis PeriodFor(std::int64_t deliveries) const {
    const std::int64_t agents = session_.cache.Size();
    const auto percent = static_cast<std::int64_t>(50 + DigestOf(OwnKey()) % 100);
    return std::max(kLeastBetweenRecords,
                    Millis{1000 * agents * agents / deliveries * percent / 100});
  }

  Session session_;
  StoreElection election_{session_};
  Marker marker_{session_};
  std::map<std::string, Opened> opened_;  // by key

  Record record_;
  std::optional<Session::Sent> sent_;
  News own_news_ = News::kNone;
};

}  // namespace

std::unique_ptr<Board> OverStore(std::unique_ptr<Store> store, const Clock& clock, Codec& codec) {
  return std::make_unique<StoreBoard>(std::move(store), clock, codec);
}

}  // namespace giveway::board
