#include "agent/sim/model/store.h"

#include <limits>

#include "common/text.h"

namespace giveway::sim {
namespace {

constexpr Millis kStoreTimeout{2000};
constexpr Millis kWatchLatency{4};

}  // namespace

class StoreServer::Watch {
 public:
  using Message = std::function<void(board::Mirror&)>;

  Watch(StoreServer& server, Process& process, std::function<void()> on_delivery)
      : server_(server), process_(process), on_delivery_(std::move(on_delivery)) {}

  void Open(board::Mirror& mirror) { mirror_ = &mirror; }
  // The agent is not told. Only its next renewal shows it.
  void Break() {
    mirror_ = nullptr;
    queue_.clear();
  }
  [[nodiscard]] bool IsOpen() const { return mirror_ != nullptr; }
  [[nodiscard]] board::Instant Now() const { return board::Instant(process_.Now()); }

  void Send(Message message) {
    if (!IsOpen()) return;
    const std::optional<Millis> delay = process_.Delay();
    if (!delay || process_.Suffers(Fault::Kind::kBoardAway)) return Break();
    Millis due = server_.events_.Now() + *delay + server_.chance_.UpTo(kWatchLatency);
    if (!queue_.empty()) due = std::max(due, queue_.back().first);
    queue_.emplace_back(due, std::move(message));
    Schedule();
  }

  // From inside the process: waits for what has been sent so far.
  [[nodiscard]] bool Flush() {
    const Millis left = queue_.empty() ? Millis{0} : queue_.back().first - server_.events_.Now();
    process_.Wait(std::min(left, kStoreTimeout));
    Deliver();
    return IsOpen() && left <= kStoreTimeout;
  }

 private:
  void Schedule() {
    if (queue_.empty() || std::exchange(scheduled_, true)) return;
    const Millis due = std::max(queue_.front().first, process_.FrozenUntil());
    server_.events_.After(due - server_.events_.Now(), [this] {
      scheduled_ = false;
      Deliver();
    });
  }

  void Deliver() {
    const Millis now = server_.events_.Now();
    if (IsOpen() && now >= process_.FrozenUntil()) {
      for (; !queue_.empty() && queue_.front().first <= now; queue_.pop_front()) {
        queue_.front().second(*mirror_);
      }
      on_delivery_();
    }
    Schedule();
  }

  StoreServer& server_;
  Process& process_;
  std::function<void()> on_delivery_;
  board::Mirror* mirror_ = nullptr;
  std::deque<std::pair<Millis, Message>> queue_;  // with when each arrives
  bool scheduled_ = false;
};

class StoreServer::Client final : public board::Store {
 public:
  Client(StoreServer& server, Process& process, Watch& watch)
      : server_(server), process_(process), watch_(watch) {}

  ~Client() override {
    watch_.Break();
    std::ignore = Ask([&] { server_.Revoke(lease_); });
  }

  Result<> Sync(board::Mirror& mirror) override {
    const board::Instant asked = watch_.Now();
    bool behind = asked - synced_at_ >= kEchoLimit;
    auto synced = Ask([&] {
      if (lease_ != 0 && !server_.Renew(lease_)) LoseLease();
      if (!watch_.IsOpen()) {
        std::map<std::string, std::string> all;
        for (const auto& [name, key] : server_.keys_) all[name] = *key.value;
        watch_.Open(mirror);
        watch_.Send([all = std::move(all)](board::Mirror& fed) { fed.Replace(all); });
        behind = true;
      }
      watch_.Send([asked](board::Mirror& fed) { fed.Confirm(asked); });
    });
    if (synced) synced_at_ = asked;
    // If this fails, the board finds its mirror unconfirmed.
    if (synced && behind) std::ignore = watch_.Flush();
    return synced;
  }

  Result<> CatchUp() override {
    if (Ask([] {}) && watch_.Flush()) return {};
    return Failure("news from {} is late", Name());
  }

  Result<> Put(const std::string& key, const std::string& value) override {
    return Ask([&] { server_.Write(key, {std::make_shared<std::string>(value), Lease()}); });
  }

  Result<bool> Claim(const std::string& key, const std::string& value) override {
    bool won = false;
    const auto asked = Ask([&] {
      const std::int64_t lease = Lease();
      won = !server_.keys_.contains(key) || IsOurs(key);
      if (won) server_.Write(key, {std::make_shared<std::string>(value), lease});
      server_.load_.lost_claims += won ? 0 : 1;
    });
    return asked.map([&] { return won; });
  }

  void Release(const std::string& key) override {
    const auto asked = Ask([&] {
      if (IsOurs(key)) server_.Write(key, {});
    });
    // A lease that is not renewed takes the key with it.
    if (!asked) lease_ = 0;
  }

  Result<> Keep(const std::string& key, const std::optional<std::string>& value) override {
    return Ask(
        [&] { server_.Write(key, {value ? std::make_shared<std::string>(*value) : nullptr}); });
  }

  [[nodiscard]] std::size_t MostValueBytes() const override {
    return std::numeric_limits<std::size_t>::max();
  }
  [[nodiscard]] std::string Name() const override { return "the board"; }

 private:
  Result<> Ask(const std::function<void()>& serve) {
    if (process_.Call(Fault::Kind::kBoardAway, kStoreTimeout, serve)) return {};
    return Failure("{} does not answer", Name());
  }

  [[nodiscard]] bool IsOurs(const std::string& key) const {
    const auto found = server_.keys_.find(key);
    return found != server_.keys_.end() && found->second.lease == lease_;
  }

  std::int64_t Lease() {
    if (lease_ != 0 && !server_.leases_.contains(lease_)) LoseLease();
    if (lease_ == 0) lease_ = server_.Grant();
    return lease_;
  }

  void LoseLease() {
    lease_ = 0;
    watch_.Break();
  }

  StoreServer& server_;
  Process& process_;
  Watch& watch_;
  std::int64_t lease_ = 0;
  board::Instant synced_at_;
};

StoreServer::StoreServer(EventClock& events, Chance& chance, Load& load)
    : events_(events), chance_(chance), load_(load) {}

StoreServer::~StoreServer() = default;

std::unique_ptr<board::Store> StoreServer::Connect(Process& process,
                                                   std::function<void()> on_delivery) {
  watches_.push_back(std::make_unique<Watch>(*this, process, std::move(on_delivery)));
  return std::make_unique<Client>(*this, process, *watches_.back());
}

std::int64_t StoreServer::Grant() {
  leases_[++granted_] = events_.Now() + kSilenceLimit;
  ExpireWhenDue(granted_);
  return granted_;
}

bool StoreServer::Renew(std::int64_t lease) {
  if (!leases_.contains(lease)) return false;
  leases_[lease] = events_.Now() + kSilenceLimit;
  return true;
}

void StoreServer::ExpireWhenDue(std::int64_t lease) {
  if (!leases_.contains(lease)) return;
  if (leases_[lease] <= events_.Now()) return Revoke(lease);
  events_.After(leases_[lease] - events_.Now(), [this, lease] { ExpireWhenDue(lease); });
}

void StoreServer::Revoke(std::int64_t lease) {
  leases_.erase(lease);
  std::vector<std::string> held;
  for (const auto& [name, key] : keys_) {
    if (key.lease == lease) held.push_back(name);
  }
  for (const std::string& name : held) Write(name, {});
}

void StoreServer::Write(const std::string& key, const Key& written) {
  ++load_.board_writes;
  if (written.value) {
    load_.board_bytes += std::ssize(*written.value);
    keys_[key] = written;
  } else {
    keys_.erase(key);
  }
  for (const auto& watch : watches_) {
    if (!watch->IsOpen()) continue;
    watch->Send([&to = *watch, key, value = written.value](board::Mirror& fed) {
      value ? fed.Set(key, *value, to.Now()) : fed.Erase(key);
    });
  }
}

std::string ReferenceCodec::PackRecord(const board::Record& record) {
  records_[++packed_] = std::make_shared<const board::Record>(record);
  const std::int64_t older = std::exchange(latest_[record.application.id], packed_);
  events_.After(kept_for_, [this, older] { records_.erase(older); });
  return std::to_string(packed_);
}

Result<std::shared_ptr<const board::Record>> ReferenceCodec::UnpackRecord(std::string_view packed) {
  const auto found = records_.find(ParseInt(packed).value_or(0));
  if (found == records_.end()) return Failure("it was replaced long ago");
  return found->second;
}

}  // namespace giveway::sim
