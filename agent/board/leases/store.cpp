#include "agent/board/leases/store.h"

#include <random>

#include "agent/board/leases/feed.h"
#include "agent/board/store/keys.h"

namespace giveway::board {
namespace {

// An object's annotations may take 256 KiB together.
constexpr std::size_t kMostLeaseValueBytes = (256 << 10) - 1024;
constexpr std::chrono::seconds kLeaseTimeout{2};
constexpr std::size_t kLitterAtOnce = 4;
// Records and pulses are for every namespace. Each elects its own reader of the cluster, since a
// claim is atomic only on one object. No namespace can have this name.
constexpr const char* kEveryNamespace = "every.namespace";
// So are markers and controls, but the first release's agents would sweep them up if they saw them.
constexpr const char* kMarkersAudience = "every.namespace.markers";

bool Succeeded(const http::Reply& reply) { return reply.status / 100 == 2; }

class LeaseStore final : public Store {
 public:
  LeaseStore(std::string space, kube::Target target)
      : space_(std::move(space)), target_(std::move(target)) {}

  ~LeaseStore() override {
    leases_.reset();
    if (reachable_) Unmark();
    if (beats_ == 0 || !reachable_ || !kube::DeleteLease(*api_, Pulse())) return;
    for (const auto& [key, version] : ours_) {
      if (!kube::DeleteLease(*api_, KeyLease(key, "", version))) return;
    }
  }

  Result<> Sync(Mirror& mirror) override {
    const auto synced =
        Follow(mirror).and_then([&] { return beats_ == 0 ? Result<>() : Beat(); }).and_then([&] {
          return leases_->Version(kLeaseTimeout);
        });
    reachable_ = synced.has_value();
    if (!synced) return ErrorOf(synced);
    if (!std::exchange(claimed_, false)) return {};
    for (const kube::Lease& litter : feed_->Litter(space_, kLitterAtOnce)) {
      if (!kube::DeleteLease(*api_, litter)) break;
    }
    return {};
  }

  Result<> Put(const std::string& key, const std::string& value) override {
    if (auto alive = RequirePulse(); !alive) return alive;
    auto written = NoteWritten(key, kube::PatchOrCreateLease(*api_, KeyLease(key, value)));
    if (written && !*written)
      written = NoteWritten(key, kube::PatchLease(*api_, KeyLease(key, value)));
    if (written && !*written) return Failure("another writer keeps changing {} in {}", key, Name());
    return written.map([](bool) {});
  }

  Result<bool> Claim(const std::string& key, const std::string& value) override {
    if (const auto alive = RequirePulse(); !alive) return ErrorOf(alive);
    Result<bool> won = false;
    if (ours_.contains(key)) {
      won = NoteWritten(key, kube::PatchLease(*api_, KeyLease(key, value, ours_.at(key))));
    }
    if (won && !*won) won = Contest(key, value);
    claimed_ |= won.value_or(false);
    return won;
  }

  void Release(const std::string& key) override {
    const auto held = ours_.extract(key);
    if (held) {
      const auto reply = kube::DeleteLease(*api_, KeyLease(key, "", held.mapped()));
      if (reply && (Succeeded(*reply) || reply->status == 404)) return;
    }
    // It may still be ours, by a write whose reply was lost.
    const auto found = Find(KeyLease(key, ""));
    if (!found || (*found && (*found)->holder == writer_)) beats_ = 0;
  }

  Result<> Mark(const std::string& key, const std::string& value) override {
    kube::Lease lease = KeyLease(key, value);
    lease.audience = kMarkersAudience;
    lease.duration = kMarkerLifetime;
    if (marker_ && marker_->name != lease.name) Unmark();
    return kube::PatchOrCreateLease(*api_, lease)
        .and_then([&](const http::Reply& reply) { return LeaseIn(reply); })
        .map([&](const kube::Lease& written) { marker_ = written; });
  }

  Result<> Keep(const std::string& key, const std::optional<std::string>& value) override {
    if (auto allowed = RequireOperator(); !allowed) return allowed;
    kube::Lease lease = KeyLease(key, value.value_or(""));
    lease.audience = kMarkersAudience;
    // Agents that may read only their own namespace need it there, so several may have it. All are
    // kept alike, since the others take only one.
    auto places = feed_->PlacesOfControl(key);
    if (value) places.emplace(lease.space, lease.name);
    for (const auto& [space, name] : places) {
      lease.space = space;
      lease.name = name;
      const auto reply =
          value ? kube::PatchOrCreateLease(*api_, lease) : kube::DeleteLease(*api_, lease);
      if (!reply) return ErrorOf(reply);
      if (!Succeeded(*reply) && (value || reply->status != 404)) return api_->Refusal(*reply);
    }
    return {};
  }

  [[nodiscard]] std::size_t MostValueBytes() const override { return kMostLeaseValueBytes; }
  [[nodiscard]] std::string Name() const override { return "the board's Leases in " + space_; }

 private:
  // Spark's accounts may write Leases too. deploy/kubernetes/controls.yaml has the API server check
  // the same right.
  Result<> RequireOperator() {
    const auto reply = api_->Send(
        "POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
        R"({"spec":{"resourceAttributes":{"group":"giveway.io","resource":"controls","verb":"update"}}})");
    if (!reply) return ErrorOf(reply);
    if (!Succeeded(*reply)) return api_->Refusal(*reply);
    bool allowed = false;
    auto parsed = json::Parse(
        reply->body, [&](const json::View& root) { allowed = root["status"]["allowed"].Bool(); });
    if (!parsed || allowed) return parsed;
    return Misuse(
        "only the cluster's administrators may do that, and accounts that are bound to the "
        "ClusterRole giveway-operator");
  }

  void Unmark() {
    if (marker_) std::ignore = kube::DeleteLease(*api_, *marker_);
    marker_.reset();
  }

  Result<> Follow(Mirror& mirror) {
    if (leases_) return {};
    if (!session_) {
      auto opened = kube::Session::Open(target_);
      if (!opened) return ErrorOf(opened);
      session_ = std::move(*opened);
      api_.emplace(session_, kLeaseTimeout);
    }
    const std::string own = space_.empty() ? session_->Namespace() : space_;
    const std::string audiences = fmt::format("{},{},{}", own, kEveryNamespace, kMarkersAudience);
    std::string path = kube::LeasesPath(own, kBoardRole, audiences);
    if (space_.empty()) {
      const std::string everywhere = kube::LeasesPath("", kBoardRole, audiences);
      const auto reply = api_->Send("GET", everywhere + "&limit=1");
      if (!reply) return ErrorOf(reply);
      if (!Succeeded(*reply) && reply->status != 403) return api_->Refusal(*reply);
      if (Succeeded(*reply)) path = everywhere;
    }
    space_ = own;
    leases_.emplace(session_, path, &feed_.emplace(mirror));
    return {};
  }

  [[nodiscard]] kube::Lease LeaseOf(const std::string& name, const std::string& holder) const {
    return {.space = space_,
            .name = "giveway-" + name,
            .role = kBoardRole,
            .audience = kEveryNamespace,
            .holder = holder,
            .duration = std::chrono::ceil<std::chrono::seconds>(kSilenceLimit)};
  }

  [[nodiscard]] kube::Lease Pulse() const {
    kube::Lease pulse = LeaseOf("pulse-" + writer_, writer_);
    pulse.annotations = {{kBeatAnnotation, std::to_string(beats_)}};
    return pulse;
  }

  [[nodiscard]] kube::Lease KeyLease(const std::string& key, const std::string& value,
                                     const std::string& version = {}) const {
    kube::Lease lease = LeaseOf(key, writer_);
    if (!key.starts_with(kRecordKeyPrefix)) lease.audience = space_;
    lease.annotations = {{kKeyAnnotation, key}, {kValueAnnotation, value}};
    lease.resource_version = version;
    return lease;
  }

  [[nodiscard]] bool PulseLapsed() const {
    return beats_ == 0 || !beaten_ || Instant::clock::now() - *beaten_ >= kSilenceLimit;
  }

  Result<> RequirePulse() { return PulseLapsed() ? Beat() : Result<>(); }

  Result<> Beat() {
    // Under the old name, what we wrote before a pause would come back to life. But a name that was
    // never acknowledged is kept, or each lost reply would leave another pulse behind.
    if (PulseLapsed() && (beaten_ || writer_.empty())) {
      std::random_device random;
      writer_ = fmt::format("{:08x}{:08x}", random(), random());
      beats_ = 0;
      beaten_.reset();
      ours_.clear();
    }
    ++beats_;
    const Instant sent = Instant::clock::now();
    const auto reply = kube::PatchOrCreateLease(*api_, Pulse());
    if (!reply) return ErrorOf(reply);
    if (!Succeeded(*reply)) return api_->Refusal(*reply);
    beaten_ = sent;
    feed_->AwaitEcho(Pulse(), sent);
    return {};
  }

  Result<kube::Lease> LeaseIn(const http::Reply& reply) const {
    if (!Succeeded(reply)) return api_->Refusal(reply);
    kube::Lease lease;
    return json::Parse(reply.body,
                       [&](const json::View& root) { lease = kube::Lease::Parse(root); })
        .map([&] { return lease; });
  }

  Result<std::optional<kube::Lease>> Find(const kube::Lease& named) {
    const auto reply = api_->Send("GET", kube::PathOf(named));
    if (!reply) return ErrorOf(reply);
    if (reply->status == 404) return std::nullopt;
    return LeaseIn(*reply);
  }

  // False if another's write came first.
  Result<bool> NoteWritten(const std::string& key, const Result<http::Reply>& reply) {
    ours_.erase(key);
    if (!reply) return ErrorOf(reply);
    if (reply->status == 409) return false;
    if (reply->status == 403) return Misuse("{}", api_->Refusal(*reply).value().message);
    // A missing namespace is a 404 too.
    if (reply->status == 404 && reply->body.find("\"leases\"") != std::string::npos) return false;
    return LeaseIn(*reply).map([&](const kube::Lease& lease) {
      ours_[key] = lease.resource_version;
      return true;
    });
  }

  Result<bool> Contest(const std::string& key, const std::string& value) {
    const auto found = Find(KeyLease(key, ""));
    if (!found) return ErrorOf(found);
    if (!*found) return NoteWritten(key, kube::CreateLease(*api_, KeyLease(key, value)));
    const kube::Lease& lease = **found;
    if (lease.holder != writer_ && !feed_->HasRunOut(lease)) {
      const auto pulse = Find(LeaseOf("pulse-" + http::Escape(lease.holder), lease.holder));
      if (!pulse || *pulse) return pulse.map([](const auto&) { return false; });
    }
    return NoteWritten(key, kube::PatchLease(*api_, KeyLease(key, value, lease.resource_version)));
  }

  std::string space_;
  kube::Target target_;
  std::shared_ptr<kube::Session> session_;
  std::optional<kube::Api> api_;
  std::optional<LeaseFeed> feed_;
  std::optional<kube::Mirror<kube::Lease>> leases_;
  bool reachable_ = false;

  std::string writer_;
  std::int64_t beats_ = 0;  // 0: we have no pulse
  std::optional<Instant> beaten_;
  std::map<std::string, std::string> ours_;  // the version of each key that we wrote
  std::optional<kube::Lease> marker_;        // as we wrote it
  bool claimed_ = false;                     // lately, which makes the tidying ours
};

}  // namespace

std::unique_ptr<Store> OpenLeases(const std::string& space, const config::ClusterAccess& cluster) {
  return std::make_unique<LeaseStore>(
      space, cluster.kind == config::ManagerKind::kKubernetes
                 ? kube::Target{cluster.FirstUrl(), cluster.ca_file, cluster.settings}
                 : kube::Target());
}

}  // namespace giveway::board
