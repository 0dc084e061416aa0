// The mirror of a store's keys, between the thread that feeds it and the agent's.
#pragma once

#include <array>
#include <deque>
#include <mutex>

#include "agent/board/store/store.h"
#include "common/file.h"

namespace giveway::board {

constexpr auto EnumNames(News) {
  return std::to_array<std::string_view>({"none", "change", "urgent"});
}

// The form of every value in a store.
struct Envelope {
  static constexpr int kVersion = 1;

  int version = 0;
  News news = News::kNone;
  std::int64_t written_ms = 0;  // since the epoch
  std::string packed;
  std::optional<std::vector<std::string>> concerns;  // of a bulletin

  bool operator==(const Envelope&) const = default;

  static void Fields(auto& self, auto&& field) {
    field("version", self.version);
    field("news", self.news);
    field("written_ms", self.written_ms);
    field("packed", self.packed);
    field("concerns", self.concerns);
  }
};

struct CachedValue {
  Envelope envelope;  // empty if the value is none that this release can read
  Instant arrived;
  bool witnessed = false;  // it arrived as it was written, and was not found in a listing
};

class WatchCache final : public Mirror {
 public:
  // Whose news wakes the agent.
  struct Interest {
    std::string own_id;
    std::string own_record;
    std::string leadership;  // empty while the agent holds it
    bool records = true;
  };

  explicit WatchCache(const Clock& clock) : clock_(clock) {}

  void Replace(const std::map<std::string, std::string>& all) override;
  void Set(const std::string& key, const std::string& value, Instant written) override;
  void Erase(const std::string& key) override;
  void Confirm(Instant asked) override;
  [[nodiscard]] std::int64_t Size() const override;

  void Attend(const Interest& interest);
  // Null if the key is absent. The same pointer for as long as the key keeps its value.
  [[nodiscard]] std::shared_ptr<const CachedValue> Find(const std::string& key) const;
  // From now on, the last values of the records that go are kept, up to a limit on their size.
  void KeepLastValues();
  // As Find, or else the key's last value.
  [[nodiscard]] std::shared_ptr<const CachedValue> FindLast(const std::string& key) const;
  [[nodiscard]] std::vector<std::shared_ptr<const CachedValue>> Records() const;
  [[nodiscard]] std::vector<std::string> Keys(const std::string& prefix) const;
  [[nodiscard]] Instant ConfirmedAt() const;
  [[nodiscard]] News TakeRecordNews();
  // Of the leader's news since the last call.
  [[nodiscard]] Leadership::Concern TakeConcern();
  // As in Board.
  [[nodiscard]] int Watch();
  [[nodiscard]] bool TakeNews();

 private:
  void Deliver(const std::string& key, CachedValue cached);
  void KeepLast(const std::string& key);
  void Note(const std::string& key, News news,
            Leadership::Concern concern = Leadership::Concern::kUnknown);

  const Clock& clock_;
  mutable std::mutex mutex_;
  UniqueFd bell_;  // only once it is watched
  bool rung_ = false;
  std::map<std::string, std::shared_ptr<const CachedValue>> values_;
  std::deque<std::pair<std::string, std::shared_ptr<const CachedValue>>> last_;  // newest first
  std::optional<std::size_t> last_bytes_;  // absent unless they are kept
  std::int64_t markers_ = 0;
  Instant confirmed_at_ = Instant::min();
  Interest interest_;
  News record_news_ = News::kNone;
  Leadership::Concern concern_ = Leadership::Concern::kUnknown;
};

}  // namespace giveway::board
