#include "agent/kube/mirror.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "agent/kube/objects.h"

namespace giveway::kube {
namespace {

using namespace std::chrono_literals;

// A quiet watch and a dead one look alike, and the server's bookmarks come a minute apart. So it is
// told to end each watch soon: an orderly end shows that nothing was missed.
constexpr std::chrono::seconds kWatchLength = 3s;
// One that ends sooner has failed, and the next must wait. A pause that was asked for is no
// shorter.
constexpr std::chrono::seconds kShortestWatch = 1s;
constexpr std::chrono::seconds kStaleAfter = 6s;
constexpr std::chrono::seconds kPageTimeout = 30s;
constexpr std::chrono::milliseconds kFirstPause = 250ms;
constexpr std::chrono::milliseconds kLongestPause = 4s;
constexpr int kPageSize = 500;
constexpr std::size_t kMostObjects = 1'000'000;
constexpr long kGone = 410;

std::string KeyOf(const json::View& object) {
  return TextOf(object["metadata"]["namespace"]) + "/" + object["metadata"]["name"].Text();
}

// A watch that has begun can ask for a pause only in an event.
std::optional<http::Reply> PauseIn(const json::View& status) {
  if (!status["code"].Exists() || status["code"].Int() != kTooManyRequests) return std::nullopt;
  const json::View seconds = status["details"]["retryAfterSeconds"];
  return http::Reply{.status = kTooManyRequests,
                     .retry_after = std::chrono::seconds(seconds.Exists() ? seconds.Int() : 0)};
}

}  // namespace

UntypedMirror::UntypedMirror(std::shared_ptr<Session> session, std::string path, Parser parse,
                             Observer* observer)
    : session_(std::move(session)),
      path_(std::move(path)),
      parse_(std::move(parse)),
      observer_(observer),
      follower_([this](const std::stop_token& stop) { Follow(stop); }) {}

Result<std::int64_t> UntypedMirror::Version(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  const auto fresh = [&] { return heard_ && Clock::now() - *heard_ < kStaleAfter; };
  for (std::int64_t pages = -1; std::exchange(pages, pages_) != pages_;) {
    updated_.wait_for(lock, patience, [&] { return problem_ || fresh(); });
    if (problem_) return tl::unexpected(*problem_);
    if (fresh()) return version_;
  }
  if (put_off_) return tl::unexpected(*put_off_);
  return Failure("there is no news from {}{}", session_->Url(), path_.substr(0, path_.find('?')));
}

std::vector<UntypedMirror::Object> UntypedMirror::Objects() {
  const std::scoped_lock lock(mutex_);
  std::vector<Object> all;
  all.reserve(objects_.size());
  for (const auto& [key, object] : objects_) all.push_back(object);
  return all;
}

void UntypedMirror::Update(const std::function<void()>& change) {
  const std::scoped_lock lock(mutex_);
  change();
  updated_.notify_all();
}

void UntypedMirror::Follow(const std::stop_token& stop) {
  std::optional<Api> lister(std::in_place, session_, kPageTimeout, stop);
  Api watcher(session_, kStaleAfter, stop);
  for (auto pause = kFirstPause; !stop.stop_requested();) {
    const Clock::time_point began = Clock::now();
    const bool lists = resource_version_.empty();
    const auto done = lists ? List(*lister, stop) : Watch(watcher, stop);
    if (!done) {
      // Its idle connection may have died unnoticed too, and a list would wait there for long.
      lister.emplace(session_, kPageTimeout, stop);
      // Without the request's query, which changes, so that the problem is logged once.
      Error error = done.error();
      if (const auto query = error.message.find('?'); query != std::string::npos) {
        error.message.erase(query, error.message.find(": ", query) - query);
      }
      Update([&] { problem_ = error; });
    }
    if (done && lists && !resource_version_.empty()) continue;
    if (done && Clock::now() - began >= kShortestWatch) {
      pause = kFirstPause;
    } else {
      Rest(stop, std::exchange(pause, std::min(2 * pause, kLongestPause)));
    }
  }
}

// False if it is time to stop.
bool UntypedMirror::Pause(const Api& api, const http::Reply& reply, const std::stop_token& stop) {
  Update([&] { put_off_ = api.Refusal(reply).value(); });
  return Rest(stop, PauseAfter(reply));
}

Result<> UntypedMirror::List(Api& api, const std::stop_token& stop) {
  Clock::time_point began = Clock::now();
  std::map<std::string, Object> listed;
  std::string listed_at;
  std::string next;
  do {
    const std::string path =
        fmt::format("{}&limit={}&continue={}", path_, kPageSize, http::Escape(next));
    auto reply = api.SendOnce("GET", path);
    while (reply && reply->status == kTooManyRequests && Pause(api, *reply, stop)) {
      if (next.empty()) began = Clock::now();
      reply = api.SendOnce("GET", path);
    }
    if (!reply) return ErrorOf(reply);
    if (reply->status == kGone) return {};
    if (reply->status != 200) return api.Refusal(*reply);
    const auto parsed = json::Parse(reply->body, [&](const json::View& page) {
      for (const json::View& item : page["items"].Items()) listed[KeyOf(item)] = parse_(item);
      listed_at = page["metadata"]["resourceVersion"].Text();
      next = TextOf(page["metadata"]["continue"]);
    });
    if (!parsed) return Failure("{} sends no list: {}", session_->Url(), parsed.error().message);
    if (listed.size() > kMostObjects) {
      return Failure("{} lists more than {} objects", session_->Url(), kMostObjects);
    }
    Update([&] { ++pages_; });
  } while (!next.empty());

  resource_version_ = listed_at;
  in_step_at_ = Clock::now();
  Update([&] {
    objects_.swap(listed);
    put_off_.reset();
    ++version_;
  });
  if (observer_ != nullptr) observer_->OnList(Objects());
  Heard(began);
  return {};
}

Result<> UntypedMirror::Watch(Api& api, const std::stop_token& stop) {
  const Clock::time_point began = Clock::now();
  Result<> parsed;
  bool missed_events = false;
  std::optional<http::Reply> put_off;
  // A watch that has much to catch up on would pass old events off as news. A new list is quicker,
  // but not for a server that has too much to do: then the events count only when the watch ends.
  const bool far_behind = began - in_step_at_ >= kStaleAfter;
  const bool catching_up = far_behind && put_off_;
  const auto on_event = [&](std::string_view line) {
    parsed = json::Parse(line, [&](const json::View& event) {
      const std::string type = event["type"].Text();
      if (type == "ERROR") put_off = PauseIn(event["object"]);
      missed_events = type == "ERROR" ? !put_off : far_behind && !catching_up;
      if (missed_events || put_off) return;
      Apply(type, event["object"], catching_up ? nullptr : observer_);
      if (!catching_up) Heard(std::min(Clock::now(), began + kWatchLength));
    });
    return parsed && !missed_events && !put_off;
  };
  const auto reply = api.Stream(
      fmt::format("{}&watch=1&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}", path_,
                  kWatchLength.count(), http::Escape(resource_version_)),
      kStaleAfter, on_event);
  if (!reply) return ErrorOf(reply);
  if (reply->status == kTooManyRequests) put_off = *reply;
  if (put_off) {
    Pause(api, *put_off, stop);
    return {};
  }
  missed_events |= !parsed || reply->status == kGone;
  if (missed_events) Update([&] { heard_.reset(); });
  // Whoever may list but not watch gets by on lists.
  if (missed_events || reply->status == 403) {
    resource_version_.clear();
  } else if (reply->status != 200) {
    return api.Refusal(*reply);
  } else if (Clock::now() - began >= kWatchLength) {
    // A reply that was held up on its way vouches only for the time that was asked for.
    in_step_at_ = began + kWatchLength;
    Update([&] { put_off_.reset(); });
    if (catching_up && observer_ != nullptr) observer_->OnList(Objects());
    Heard(in_step_at_);
  }
  return {};
}

void UntypedMirror::Apply(const std::string& type, const json::View& object, Observer* observer) {
  if (type != "BOOKMARK") {
    const std::string key = KeyOf(object);
    const Object parsed = parse_(object);
    const bool deleted = type == "DELETED";
    Update([&] {
      ++version_;
      objects_[key] = parsed;
      if (deleted) objects_.erase(key);
    });
    if (observer != nullptr) observer->OnEvent(parsed, deleted);
  }
  resource_version_ = object["metadata"]["resourceVersion"].Text();
}

void UntypedMirror::Heard(Clock::time_point as_of) {
  if (observer_ != nullptr) observer_->OnHeard(as_of);
  Update([&] {
    heard_ = std::max(heard_.value_or(as_of), as_of);
    problem_.reset();
  });
}

}  // namespace giveway::kube
