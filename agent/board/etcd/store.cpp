// An agent's keys, but for its marker, hang on one lease, whose renewals no watcher sees. The
// answer to each names etcd's revision, and the mirror is confirmed when the watch has come that
// far.
#include "agent/board/etcd/store.h"

#include <random>

#include "agent/board/etcd/watch.h"
#include "agent/board/store/keys.h"
#include "agent/board/store/packing.h"
#include "common/log.h"
#include "common/text.h"

namespace giveway::board {
namespace {

// By default etcd takes requests of up to 1.5 MiB.
constexpr std::size_t kMostEtcdValueBytes = (3 << 19) - 4096;
constexpr int kMostStalls = 5;
constexpr policy::Millis kPausePerKey{40};
constexpr policy::Millis kPromptAnswer{40};

class EtcdStore final : public Store {
 public:
  EtcdStore(const config::BoardAddress& address, const config::BoardAccess& access)
      : gateway_(address, access), prefix_(address.path + "/"), by_account_(access.by_account) {}

  ~EtcdStore() override {
    watch_.reset();
    if (!reachable_) return;
    Revoke(marker_lease_);
    Revoke(lease_);
  }

  Result<> Sync(Mirror& mirror) override {
    const Instant asked = std::chrono::steady_clock::now();
    const auto usable = Renew().and_then([&](std::int64_t revision) -> Result<bool> {
      // Without a lease, nothing would show that another etcd has taken its place.
      if (!watch_ || watch_->Refused() || (lease_ == 0 && !reachable_)) return false;
      KeepFollowing();
      const bool recent = asked - synced_at_ < kSilenceLimit * 3 / 5;
      const bool abreast = revision > 0 && recent && watch_->ConfirmAt(revision, asked);
      return (abreast ? Result<Finding>(Finding::kCurrent) : Audit(asked))
          .map([&](Finding finding) { return Mend(finding); });
    });
    reachable_ = usable.has_value();
    if (!usable) return ErrorOf(usable);
    synced_at_ = asked;
    if (!*usable) return ListInTurn(mirror);
    list_at_.reset();
    patience_ = kPromptAnswer;
    most_keys_ = std::max(most_keys_, mirror.Size());
    synced_revision_ = watch_->Heard();
    return {};
  }

  void Heed(const std::string& leadership) override {
    if (std::exchange(heeded_, leadership) != leadership && watch_) KeepFollowing();
  }

  Result<> CatchUp() override {
    if (watch_) {
      watch_->KeepFollowing(gateway_.CurrentRoute(), "");
      const auto finding = Audit(Instant::clock::now());
      if (!finding) return ErrorOf(finding);
      if (*finding == Finding::kCurrent) return {};
    }
    return Failure("news from {} is late", Name());
  }

  Result<> Put(const std::string& key, const std::string& value) override {
    auto put = UnderLease([&] { return gateway_.Call("kv/put", PutRequest(key, value, lease_)); });
    if (put || !gateway_.Denied()) return put;
    // What we wrote before must not stay alive when we cannot change it.
    lease_ = 0;
    const std::size_t folder = key.rfind('/');
    if (folder == std::string::npos) return put;
    return Failure("{} refuses this application's record: its user needs write on the prefix {}",
                   Name(), prefix_ + key.substr(0, folder + 1));
  }

  Result<bool> Claim(const std::string& key, const std::string& value) override {
    bool won = false;
    const auto asked = UnderLease([&] {
      const std::string relay =
          watch_ ? watch_->ComposeRelay(kMostEtcdValueBytes - value.size()) : "";
      const std::string writes =
          fmt::format(R"({{"request_put":{}}},{{"request_put":{}}})",
                      PutRequest(RelayKeyOf(key), relay, lease_), PutRequest(key, value, lease_));
      auto ours = Transact(key, IsOurs(), writes, won);
      if (!ours || !*ours || won) return ours;
      return Transact(key, R"("target":"CREATE","create_revision":"0")", writes, won);
    });
    if (asked) leadership_ = won ? key : "";
    if (watch_ && won) watch_->NoteRelayWritten();
    if (watch_ && leadership_.empty()) watch_->StopRelaying();
    if (asked) return won;
    const std::string& problem = asked.error().message;
    return problem.find("permission denied") == problem.npos ? ErrorOf(asked)
                                                             : Misuse("{}", problem);
  }

  void Release(const std::string& key) override {
    std::string removals = Removal(key);
    if (key == leadership_) {
      removals += "," + Removal(RelayKeyOf(key));
      leadership_.clear();
      if (watch_) watch_->StopRelaying();
    }
    bool was_ours = false;
    // A lease that is not renewed takes the key with it.
    if (lease_ != 0 && !Transact(key, IsOurs(), removals, was_ours)) lease_ = 0;
  }

  Result<> Mark(const std::string& key, const std::string& value) override {
    const auto lease = Grant(kMarkerLifetime);
    if (!lease) return ErrorOf(lease);
    const auto put = gateway_.Call("kv/put", PutRequest(key, value, *lease));
    // A put that got no answer may have been carried out.
    Revoke(!put && gateway_.Denied() ? *lease : std::exchange(marker_lease_, *lease));
    return put.map([](bool) {});
  }

  Result<> Keep(const std::string& key, const std::optional<std::string>& value) override {
    static_assert(kControlKeyPrefix > kRelayKeyPrefix);
    const auto done =
        value ? gateway_.Call("kv/put", PutRequest(key, *value, 0))
              : gateway_.Call("kv/deleterange", fmt::format(R"({{"key":"{}"}})", Wire(key)));
    if (done || !gateway_.Denied()) return done.map([](bool) {});
    return Misuse("{} does not let this account do that: it needs write on the prefix {}{}", Name(),
                  prefix_, kControlKeyPrefix);
  }

  [[nodiscard]] bool ByAccount() const override { return by_account_; }
  [[nodiscard]] std::size_t MostValueBytes() const override { return kMostEtcdValueBytes; }
  [[nodiscard]] std::string Name() const override { return gateway_.Name(); }

 private:
  enum class Finding { kCurrent, kBehind, kAhead };
  [[nodiscard]] std::string Wire(const std::string& key) const { return ToBase64(prefix_ + key); }
  static std::string LeaseRequest(std::int64_t id) { return fmt::format(R"({{"ID":"{}"}})", id); }

  [[nodiscard]] std::string IsOurs() const {
    return fmt::format(R"("target":"LEASE","lease":"{}")", lease_);
  }

  [[nodiscard]] std::string PutRequest(const std::string& key, const std::string& value,
                                       std::int64_t lease) const {
    return fmt::format(R"({{"key":"{}","value":"{}","lease":"{}"}})", Wire(key), ToBase64(value),
                       lease);
  }

  [[nodiscard]] std::string Removal(const std::string& key) const {
    return fmt::format(R"({{"request_delete_range":{{"key":"{}"}}}})", Wire(key));
  }

  Result<bool> Transact(const std::string& key, std::string_view condition,
                        std::string_view operations, bool& done) {
    const std::string request =
        fmt::format(R"({{"compare":[{{"key":"{}","result":"EQUAL",{}}}],"success":[{}]}})",
                    Wire(key), condition, operations);
    return gateway_.Call("kv/txn", request, [&](const json::View& root) {
      done = root["succeeded"].Exists() && root["succeeded"].Bool();
    });
  }

  // `write` answers false if etcd does not know the lease.
  Result<> UnderLease(const std::function<Result<bool>()>& write) {
    for (int attempt = 0; attempt < 2; ++attempt) {
      if (lease_ == 0) {
        const auto granted = Grant(std::chrono::ceil<std::chrono::seconds>(kSilenceLimit));
        if (!granted) return ErrorOf(granted);
        lease_ = *granted;
      }
      const auto written = write();
      if (!written) return ErrorOf(written);
      if (*written) return {};
      LoseLease();
    }
    return Failure("{} does not keep our lease", Name());
  }

  Result<std::int64_t> Grant(std::chrono::seconds life) {
    std::int64_t lease = 0;
    const auto granted = gateway_.Call("lease/grant", fmt::format(R"({{"TTL":{}}})", life.count()),
                                       [&](const json::View& root) {
                                         lease = NumberIn(root["ID"]);
                                         if (lease == 0) root["ID"].Refuse("a lease");
                                       });
    return granted.map([&](bool) { return lease; });
  }

  // If this fails, the lease still runs out.
  void Revoke(std::int64_t lease) {
    if (lease != 0) std::ignore = gateway_.Call("lease/revoke", LeaseRequest(lease));
  }

  void KeepFollowing() { watch_->KeepFollowing(gateway_.CurrentRoute(), heeded_); }

  // False if the mirror must be filled anew. That is put off, since all agents find a slow etcd
  // slow together, and their listings would keep it so.
  bool Mend(Finding finding) {
    if (finding == Finding::kAhead) return false;
    if (finding == Finding::kCurrent || watch_->Heard() > synced_revision_) {
      stalls_ = 0;
      return true;
    }
    watch_->HangUp();
    KeepFollowing();
    return ++stalls_ < kMostStalls;
  }

  // This may be another etcd than before, whose revisions mean something else.
  void LoseLease() {
    lease_ = 0;
    watch_.reset();
  }

  // Returns etcd's revision, or 0 if that did not become known or makes no sense.
  Result<std::int64_t> Renew() {
    if (lease_ == 0) return 0;
    std::int64_t revision = 0;
    bool alive = false;
    const Instant asked = Instant::clock::now();
    const auto renewed =
        gateway_.Call("lease/keepalive", LeaseRequest(lease_), [&](const json::View& root) {
          if (!root["result"].Exists()) root["result"].Refuse("there");
          alive = NumberIn(root["result"]["TTL"]) > 0;
          revision = NumberIn(root["result"]["header"]["revision"]);
        });
    if (!renewed) return ErrorOf(renewed);
    fastest_renewal_ = std::min(fastest_renewal_, Instant::clock::now() - asked);
    if (!alive) LoseLease();
    return revision < synced_revision_ ? 0 : revision;
  }

  // For when the watch does not reach etcd's revision: it may be dead, or only have nothing to
  // tell. Unlike a renewal's answer, this one cannot come from a member's past.
  Result<Finding> Audit(Instant asked) {
    const auto reach = watch_->Reach();
    const std::int64_t reached = reach.first;
    const bool narrow = reach.second;
    EtcdWatch::Census census;
    const std::string request =
        fmt::format(R"({{{},"keys_only":true,"min_mod_revision":"{}"}})",
                    RangeUnder(prefix_, narrow ? kRelayKeyPrefix : ""), reached + 1);
    const auto counted = gateway_.Call("kv/range", request, [&](const json::View& root) {
      census = {.revision = NumberIn(root["header"]["revision"]),
                .keys = NumberIn(root["count"]),
                .narrow = narrow};
      for (const json::View& item : root["kvs"].Items()) {
        census.newest = std::max(census.newest, NumberIn(item["mod_revision"]));
      }
    });
    if (!counted) return ErrorOf(counted);
    if (census.revision < reached) return Finding::kAhead;  // etcd was restored from a backup
    watch_->TakeToken(gateway_.CurrentRoute());
    return watch_->ConfirmBy(census, asked) ? Finding::kCurrent : Finding::kBehind;
  }

  // Agents that have lost their leases together would overload etcd by all coming back at once. So
  // in a crowd each stays away for a random while, and for another if etcd is slow then. It puts up
  // with a little more each time, since etcd may have become slower for good.
  Result<> ListInTurn(Mirror& mirror) {
    if (most_keys_ <= kKeysOfACrowd) return List(mirror);
    if (list_at_ && Instant::clock::now() >= *list_at_) {
      const Instant asked = Instant::clock::now();
      const auto answered = gateway_.Call("kv/range", fmt::format(R"({{"key":"{}"}})", Wire("")));
      list_at_.reset();
      if (!answered) return ErrorOf(answered);
      if (Instant::clock::now() - asked <= 2 * fastest_renewal_ + patience_) return List(mirror);
      patience_ += kPromptAnswer / 4;
    }
    if (!list_at_) {
      const policy::Millis longest = kPausePerKey * most_keys_;
      list_at_ = Instant::clock::now() + policy::Millis(std::random_device()() % longest.count());
    }
    return Failure("it waits its turn to read {} anew", Name());
  }

  Result<> List(Mirror& mirror) {
    watch_.reset();
    const Instant asked = std::chrono::steady_clock::now();
    std::map<std::string, std::string> all;
    const auto listed =
        gateway_.Call("kv/range", "{" + RangeUnder(prefix_) + "}", [&](const json::View& root) {
          synced_revision_ = NumberIn(root["header"]["revision"]);
          if (synced_revision_ == 0) root["header"].Refuse("there");
          all.clear();
          for (const json::View& item : root["kvs"].Items()) {
            all[DecodedIn(item["key"]).erase(0, prefix_.size())] = DecodedIn(item["value"]);
          }
        });
    if (!listed) return ErrorOf(listed);
    watch_.emplace(mirror, prefix_, std::move(all), synced_revision_);
    mirror.Confirm(asked);
    stalls_ = 0;
    KeepFollowing();
    if (by_account_ && !std::exchange(version_checked_, true)) CheckVersion();
    return {};
  }

  void CheckVersion() {
    const std::string version = gateway_.Version();
    if (version.empty() || EnforcesRoles(version)) return;
    log::Warning(
        "{} is of release {:.40}, in which any account can get round its roles and forge records: "
        "upgrade it to 3.4.44, 3.5.30, 3.6.11 or later",
        Name(), Printable(version));
  }

  EtcdGateway gateway_;
  std::string prefix_;
  bool by_account_;
  bool version_checked_ = false;
  std::int64_t lease_ = 0;
  std::int64_t marker_lease_ = 0;
  std::string leadership_;  // the key that we claimed, if any
  std::string heeded_;
  int stalls_ = 0;
  std::int64_t most_keys_ = 0;
  std::optional<Instant> list_at_;
  policy::Millis patience_ = kPromptAnswer;
  Instant::duration fastest_renewal_ = kSilenceLimit;
  bool reachable_ = false;
  Instant synced_at_;
  std::int64_t synced_revision_ = 0;
  std::optional<EtcdWatch> watch_;
};

}  // namespace

std::unique_ptr<Store> OpenEtcd(const config::BoardAddress& address,
                                const config::BoardAccess& access) {
  return std::make_unique<EtcdStore>(address, access);
}

}  // namespace giveway::board
