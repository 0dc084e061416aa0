// Use over time. A frame holds what every application used during one span of time. The finest
// frames are the readings themselves. Each coarser tier sums the one before it and is kept for
// longer, so any period is a few hundred frames, and sums are the same in every tier.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <vector>

#include "agent/history/database.h"

namespace giveway::history {

using Millis = std::chrono::milliseconds;

// Places in Measures. Where there is a pair, the first is for cores and the second for memory.
enum Measure : std::size_t {
  kHeld = 0,
  kShare = 2,
  kWaited = 4,
  kShort,
  kLent,
  kBorrowed = 8,
  kSlotsLent = 10,
  kSlotsBorrowed,
  kOthers,  // held and share of each further resource
};

inline constexpr std::size_t kMostResources = 6;

// Amounts times milliseconds. Memory is in MiB, other resources in thousandths, and waiting is 1.
using Measures = std::array<double, kOthers + 2 * (kMostResources - 2)>;

// Resources are numbered as in ResourceNames.
constexpr std::size_t HeldAt(std::size_t resource) {
  return resource < 2 ? kHeld + resource : kOthers + 2 * (resource - 2);
}
constexpr std::size_t ShareAt(std::size_t resource) {
  return HeldAt(resource) + (resource < 2 ? 2 : 1);
}
// How much of a status::Amounts one stored unit is.
constexpr double UnitOf(std::size_t resource) { return resource == 1 ? 0x1p20 : 0.001; }

inline void AddTo(Measures& sum, const Measures& more, double times = 1) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += more[i] * times;
}

// "cores", "memory", and the others in the order of their first use.
[[nodiscard]] std::vector<std::string> ResourceNames(Database& database);

struct Entry {
  Key application = 0;  // none: what a consumer lent
  Key holder = 0;       // its user and consumer then; none: it holds the cluster's capacity
  Measures measures{};
};

struct Span {
  Time from = 0;
  Time until = 0;

  [[nodiscard]] std::int64_t Length() const { return until - from; }
  [[nodiscard]] std::int64_t Overlap(const Span& other) const {
    return std::max<Time>(std::min(until, other.until) - std::max(from, other.from), 0);
  }
};

struct Frame {
  Span span;
  std::int64_t observed_ms = 0;
  std::string_view packed;

  // Passing an entry over costs a fraction of reading it.
  void ForEachEntry(const std::function<void(const Entry&)>& visit,
                    const std::function<bool(Key application, Key holder)>& wanted = {}) const;
};

// The tiers' steps. The first stands for the readings, whose frames have any length.
inline constexpr std::array<std::int64_t, 6> kSteps = {1,       12'000,    60'000,
                                                       300'000, 3'600'000, 86'400'000};
// This tier and those after it are kept as long as the history.
inline constexpr std::int64_t kLastingStep = kSteps[3];

constexpr Time RoundDown(Time time, std::int64_t step) {
  return time - (time % step + step) % step;
}
constexpr Time RoundUp(Time time, std::int64_t step) { return RoundDown(time + step - 1, step); }

struct Retention {
  Millis all = std::chrono::days(90);
  // Of the tiers before the lasting ones. With 0, a tier after the first is not written at all.
  std::array<Millis, 3> fine = {std::chrono::minutes(65), std::chrono::days(2),
                                std::chrono::days(7)};
};

// Records that `rates`, which are sorted by application, held throughout `span`.
void AddFrames(Database& database, const Retention& retention, Span span,
               const std::vector<Entry>& rates);
// Removes a few of those that are too old. True if more may be left.
bool ExpireFrames(Database& database, const Retention& retention, Time now);

// The step of the finest tier that still has that moment.
[[nodiscard]] std::int64_t FinestStepAt(Database& database, Time time);

using FrameVisitor = std::function<void(const Frame&)>;

// The frames of one tier that overlap `span`, and the finer ones that it has yet to sum.
void ForEachFrame(Database& database, std::int64_t step, Span span, const FrameVisitor& visit);

// The fewest frames that cover `span`, each with the part of it that counts. The span's ends must
// be multiples of their FinestStepAt.
void Cover(Database& database, Span span,
           const std::function<void(const Frame&, double part)>& visit);

}  // namespace giveway::history
