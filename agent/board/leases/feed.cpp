#include "agent/board/leases/feed.h"

#include <algorithm>

#include "agent/board/store/keys.h"
#include "common/text.h"

namespace giveway::board {
namespace {

constexpr std::chrono::milliseconds kCheckPulsesEvery{100};
constexpr std::chrono::seconds kLitterAfter{15};

std::string WriterOf(const kube::Lease& lease) { return lease.space + "/" + lease.holder; }

std::int64_t BeatOf(const kube::Lease& pulse) {
  return ParseInt(kube::ValueAt(pulse.annotations, kBeatAnnotation)).value_or(0);
}

bool IsPulse(const kube::Lease& lease) { return lease.annotations.contains(kBeatAnnotation); }

bool IsMarker(const kube::Lease& lease) {
  return IsMarkerKey(kube::ValueAt(lease.annotations, kKeyAnnotation));
}

bool IsControl(const kube::Lease& lease) {
  return kube::ValueAt(lease.annotations, kKeyAnnotation).starts_with(kControlKeyPrefix);
}

std::chrono::milliseconds WallClockAge(const kube::Lease& lease) {
  return std::clamp<std::chrono::milliseconds>(kube::Now() - lease.renewed, {},
                                               std::chrono::hours(1));
}

}  // namespace

void LeaseFeed::OnList(const std::vector<kube::UntypedMirror::Object>& all) {
  const std::scoped_lock lock(mutex_);
  const auto known = std::exchange(writers_, {});
  keys_.clear();
  controls_.clear();
  for (const auto& object : all) {
    const Held lease = std::static_pointer_cast<const kube::Lease>(object);
    if (IsControl(*lease)) {
      controls_[{lease->space, lease->name}] = lease;
      continue;
    }
    if (!IsPulse(*lease)) {
      keys_.emplace(kube::ValueAt(lease->annotations, kKeyAnnotation), lease);
      continue;
    }
    // A beat that we did not see arrive is dated by its writer's clock, until the next one.
    const auto age = WallClockAge(*lease);
    const auto before = known.find(WriterOf(*lease));
    const bool same = before != known.end() && BeatOf(*before->second.pulse) == BeatOf(*lease);
    writers_[WriterOf(*lease)] =
        same ? before->second : Writer{lease, Instant::clock::now() - age, age < kSilenceLimit};
  }
  std::map<std::string, std::string> values = ControlValues();
  for (const auto& [key, lease] : keys_) {
    if (Counts(*lease)) values[key] = kube::ValueAt(lease->annotations, kValueAnnotation);
  }
  mirror_.Replace(values);
}

void LeaseFeed::OnEvent(const kube::UntypedMirror::Object& object, bool deleted) {
  const std::scoped_lock lock(mutex_);
  const Held lease = std::static_pointer_cast<const kube::Lease>(object);
  if (const Place place(lease->space, lease->name);
      IsControl(*lease) || controls_.contains(place)) {
    const auto before = ControlValues();
    controls_[place] = lease;
    if (deleted || !IsControl(*lease)) controls_.erase(place);
    const auto after = ControlValues();
    for (const auto& [key, value] : before) {
      if (!after.contains(key)) mirror_.Erase(key);
    }
    for (const auto& [key, value] : after) mirror_.Set(key, value, Instant::clock::now());
    return;
  }
  if (IsPulse(*lease)) {
    Writer& writer = writers_[WriterOf(*lease)];
    writer.pulse = lease;
    writer.heard = Instant::clock::now();
    SetLive(WriterOf(*lease), !deleted);
    if (deleted) writers_.erase(WriterOf(*lease));
    return;
  }
  const std::string key = kube::ValueAt(lease->annotations, kKeyAnnotation);
  // One namespace cannot displace another's key.
  const auto held = keys_.find(key);
  if (held != keys_.end() && held->second->space != lease->space) return;
  keys_[key] = lease;
  if (deleted) keys_.erase(key);
  if (!deleted && Counts(*lease)) {
    mirror_.Set(key, kube::ValueAt(lease->annotations, kValueAnnotation), Instant::clock::now());
  } else {
    mirror_.Erase(key);
  }
}

// Silence is measured up to the proven time, so a dead watch makes nobody look dead.
void LeaseFeed::OnHeard(Instant as_of) {
  const std::scoped_lock lock(mutex_);
  DropEchoes();
  if (!awaited_.empty()) as_of = std::min(as_of, awaited_.front().sent);
  if (as_of - checked_ >= kCheckPulsesEvery) {
    checked_ = as_of;
    for (const auto& [name, writer] : writers_) {
      if (writer.live && as_of - writer.heard >= kSilenceLimit) SetLive(name, false);
    }
  }
  mirror_.Confirm(as_of);
}

void LeaseFeed::AwaitEcho(const kube::Lease& pulse, Instant sent) {
  const std::scoped_lock lock(mutex_);
  // An earlier identity's pulse may have been deleted unseen.
  std::erase_if(awaited_, [&](const Echo& echo) { return echo.writer != WriterOf(pulse); });
  awaited_.push_back({WriterOf(pulse), BeatOf(pulse), sent});
  DropEchoes();
}

bool LeaseFeed::HasRunOut(const kube::Lease& lease) {
  const std::scoped_lock lock(mutex_);
  const auto writer = writers_.find(WriterOf(lease));
  return writer != writers_.end() && !writer->second.live;
}

std::set<LeaseFeed::Place> LeaseFeed::PlacesOfControl(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  std::set<Place> places;
  for (const auto& [place, lease] : controls_) {
    if (kube::ValueAt(lease->annotations, kKeyAnnotation) == key) places.insert(place);
  }
  return places;
}

std::map<std::string, std::string> LeaseFeed::ControlValues() const {
  std::map<std::string, std::string> values;
  for (const auto& [place, lease] : controls_) {
    values.emplace(kube::ValueAt(lease->annotations, kKeyAnnotation),
                   kube::ValueAt(lease->annotations, kValueAnnotation));
  }
  return values;
}

std::vector<kube::Lease> LeaseFeed::Litter(const std::string& space, std::size_t most) {
  const std::scoped_lock lock(mutex_);
  std::vector<kube::Lease> litter;
  const auto consider = [&](const kube::Lease& lease) {
    if (litter.size() == most || lease.space != space) return;
    const auto writer = writers_.find(WriterOf(lease));
    const bool gone = writer == writers_.end() || checked_ - writer->second.heard > kLitterAfter;
    if (gone && (!IsMarker(lease) || kube::Now() - lease.renewed > kMarkerLifetime)) {
      litter.push_back(lease);
    }
  };
  for (const auto& [key, lease] : keys_) consider(*lease);
  for (const auto& [name, writer] : writers_) consider(*writer.pulse);
  return litter;
}

bool LeaseFeed::Counts(const kube::Lease& lease) const {
  const auto writer = writers_.find(WriterOf(lease));
  return IsMarker(lease) || (writer != writers_.end() && writer->second.live);
}

void LeaseFeed::SetLive(const std::string& writer, bool live) {
  if (std::exchange(writers_.at(writer).live, live) == live) return;
  for (const auto& [key, lease] : keys_) {
    if (WriterOf(*lease) != writer || IsMarkerKey(key)) continue;
    if (live) {
      mirror_.Set(key, kube::ValueAt(lease->annotations, kValueAnnotation), Instant::clock::now());
    } else {
      mirror_.Erase(key);
    }
  }
}

void LeaseFeed::DropEchoes() {
  std::erase_if(awaited_, [&](const Echo& echo) {
    const auto writer = writers_.find(echo.writer);
    return writer != writers_.end() && BeatOf(*writer->second.pulse) >= echo.beat;
  });
}

}  // namespace giveway::board
