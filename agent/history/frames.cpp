#include "agent/history/frames.h"

#include <bit>
#include <cmath>
#include <map>

namespace giveway::history {
namespace {

constexpr int kFramesRemovedAtOnce = 100;
constexpr double kLargestMeasure = 0x1p60;

using Numbers = std::array<std::int64_t, std::tuple_size_v<Measures>>;

// Seven bits a byte, lowest first, with the sign in the lowest bit.
void PutNumber(std::int64_t number, std::string& out) {
  auto bits = static_cast<std::uint64_t>(number) << 1 ^ static_cast<std::uint64_t>(number >> 63);
  for (; bits >= 0x80; bits >>= 7) out += static_cast<char>(bits | 0x80);
  out += static_cast<char>(bits);
}

inline std::int64_t TakeNumber(const char*& at, const char* end) {
  std::uint64_t bits = 0;
  for (int shift = 0; at != end && shift < 64; shift += 7) {
    const auto byte = static_cast<unsigned char>(*at++);
    bits |= static_cast<std::uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return static_cast<std::int64_t>(bits >> 1 ^ -(bits & 1));
  }
  ThrowDamaged("a frame is cut short");
}

// Most numbers are 0, most shares are what is held, and most entries are steady throughout a frame.
std::string Pack(const std::vector<Entry>& entries, double times, std::int64_t observed_ms) {
  std::string out;
  Key previous = 0;
  for (const Entry& entry : entries) {
    Numbers numbers{};
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (entry.measures[i] <= 0) continue;
      numbers[i] = std::llround(std::min(entry.measures[i] * times, kLargestMeasure));
    }
    for (std::size_t r = 0; r < kMostResources; ++r) numbers[ShareAt(r)] -= numbers[HeldAt(r)];
    std::int64_t given = 0;
    bool steady = true;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] == 0) continue;
      given |= std::int64_t{1} << i;
      steady = steady && numbers[i] % observed_ms == 0;
    }
    if (given == 0) continue;
    PutNumber(entry.application - previous, out);
    PutNumber(entry.holder, out);
    PutNumber(steady ? given : -given, out);
    for (const std::int64_t number : numbers) {
      if (number != 0) PutNumber(steady ? number / observed_ms : number, out);
    }
    previous = entry.application;
  }
  return out;
}

void InsertFrame(Database& database, std::int64_t step, const Frame& frame) {
  database.Run("INSERT INTO frames VALUES(?, 0, ?, ?, ?, ?)",
               {step, frame.span.from, frame.span.until, frame.observed_ms, Blob{frame.packed}});
}

Frame FrameIn(Row& row) {
  const Frame frame{{row.Int(), row.Int()}, row.Int(), row.Bytes()};
  if (frame.span.Length() <= 0 || frame.observed_ms <= 0) ThrowDamaged("a frame has no length");
  return frame;
}

// Sums the frames of every period but the present one. After the clock was set back, a period may
// so get a second frame, which readers add like any other.
void SumTier(Database& database, std::int64_t step, std::int64_t next, Time now) {
  struct Sum {
    std::int64_t observed_ms = 0;
    std::map<std::pair<Key, Key>, Measures> measures;
  };
  std::map<Time, Sum> sums;
  const Time present = RoundDown(now, next);
  const auto add = [&](Row& row) {
    const Frame frame = FrameIn(row);
    Sum& sum = sums[RoundDown(frame.span.from, next)];
    sum.observed_ms += frame.observed_ms;
    auto place = sum.measures.begin();
    frame.ForEachEntry([&](const Entry& entry) {
      place = sum.measures.try_emplace(place, {entry.application, entry.holder});
      AddTo(place++->second, entry.measures);
    });
  };
  const std::string due = " WHERE step_ms = ? AND summed = 0 AND from_ms NOT BETWEEN ? AND ?";
  database.Each("SELECT from_ms, until_ms, observed_ms, entries FROM frames" + due,
                {step, present, present + next - 1}, add);
  if (sums.empty()) return;
  database.Run("UPDATE frames SET summed = 1" + due, {step, present, present + next - 1});
  for (const auto& [from, sum] : sums) {
    std::vector<Entry> entries;
    entries.reserve(sum.measures.size());
    for (const auto& [keys, measures] : sum.measures) {
      entries.push_back({keys.first, keys.second, measures});
    }
    InsertFrame(database, next,
                {{from, from + next}, sum.observed_ms, Pack(entries, 1, sum.observed_ms)});
  }
}

void CoverWith(Database& database, std::size_t tier, Span span,
               const std::function<void(const Frame&, double)>& visit) {
  if (span.Length() <= 0) return;
  const Span whole{RoundUp(span.from, kSteps[tier]), RoundDown(span.until, kSteps[tier])};
  if (whole.Length() <= 0) return CoverWith(database, tier - 1, span, visit);
  ForEachFrame(database, kSteps[tier], whole, [&](const Frame& frame) {
    visit(frame, static_cast<double>(frame.span.Overlap(whole)) /
                     static_cast<double>(frame.span.Length()));
  });
  CoverWith(database, tier - 1, {span.from, whole.from}, visit);
  CoverWith(database, tier - 1, {whole.until, span.until}, visit);
}

}  // namespace

std::vector<std::string> ResourceNames(Database& database) {
  std::vector<std::string> names = {"cores", "memory"};
  database.Each("SELECT name FROM resources ORDER BY key LIMIT ?", {kMostResources - names.size()},
                [&](Row& row) { names.push_back(row.Text()); });
  return names;
}

void Frame::ForEachEntry(const std::function<void(const Entry&)>& visit,
                         const std::function<bool(Key, Key)>& wanted) const {
  const char* const end = packed.data() + packed.size();
  std::uint64_t application = 0;
  for (const char* at = packed.data(); at != end;) {
    application += static_cast<std::uint64_t>(TakeNumber(at, end));
    const Key holder = TakeNumber(at, end);
    const std::int64_t given = TakeNumber(at, end);
    constexpr std::int64_t kAll = (std::int64_t{1} << std::tuple_size_v<Measures>)-1;
    if (given > kAll || given < -kAll) ThrowDamaged("a frame has unknown measures");
    auto left = static_cast<std::uint64_t>(std::abs(given));
    if (wanted && !wanted(static_cast<Key>(application), holder)) {
      // A number ends with its first byte that is below 0x80.
      while (left != 0 && at != end)
        left &= left - (static_cast<unsigned char>(*at++) < 0x80 ? 1 : 0);
      continue;
    }
    Entry entry{static_cast<Key>(application), holder};
    const auto times = static_cast<double>(given > 0 ? observed_ms : 1);
    for (; left != 0; left &= left - 1) {
      entry.measures[std::countr_zero(left)] = static_cast<double>(TakeNumber(at, end)) * times;
    }
    for (std::size_t r = 0; r < kMostResources; ++r) {
      entry.measures[ShareAt(r)] += entry.measures[HeldAt(r)];
    }
    visit(entry);
  }
}

void AddFrames(Database& database, const Retention& retention, Span span,
               const std::vector<Entry>& rates) {
  std::vector<std::int64_t> steps;
  for (std::size_t tier = 0; tier < kSteps.size(); ++tier) {
    if (tier == 0 || tier >= retention.fine.size() || retention.fine[tier] > Millis{0}) {
      steps.push_back(kSteps[tier]);
    }
  }
  // Each frame lies within one of the next tier.
  for (Time from = span.from; from < span.until;) {
    const Span piece{from, std::min(RoundUp(from + 1, steps[1]), span.until)};
    const std::int64_t length = piece.Length();
    InsertFrame(database, steps[0],
                {piece, length, Pack(rates, static_cast<double>(length), length)});
    from = piece.until;
  }
  for (std::size_t i = 1; i < steps.size(); ++i) {
    SumTier(database, steps[i - 1], steps[i], span.until);
  }
}

bool ExpireFrames(Database& database, const Retention& retention, Time now) {
  bool more = false;
  for (std::size_t tier = 0; tier < kSteps.size(); ++tier) {
    const std::int64_t step = kSteps[tier];
    for (const bool summed : {false, true}) {
      const bool early = summed && tier < retention.fine.size();
      const Millis kept = early ? std::min(retention.fine[tier], retention.all) : retention.all;
      int removed = 0;
      Time until = 0;
      database.Each(
          "DELETE FROM frames WHERE rowid IN (SELECT rowid FROM frames WHERE step_ms = ?1 AND"
          " summed = ?2 AND from_ms <= ?3 - ?1 ORDER BY from_ms LIMIT ?4) RETURNING until_ms",
          {step, summed, now - kept.count(), kFramesRemovedAtOnce}, [&](Row& row) {
            ++removed;
            until = std::max(until, row.Int());
          });
      if (removed > 0) database.Run("REPLACE INTO tiers VALUES(?, ?)", {step, until});
      more = more || removed == kFramesRemovedAtOnce;
    }
  }
  return more;
}

std::int64_t FinestStepAt(Database& database, Time time) {
  std::int64_t finest = kLastingStep;
  for (std::size_t tier = Retention().fine.size(); tier-- > 0; finest = kSteps[tier]) {
    const auto removed_until =
        database.Int("SELECT removed_until_ms FROM tiers WHERE step_ms = ?", {kSteps[tier]});
    if (removed_until > RoundDown(time, kSteps[tier + 1])) break;
  }
  return finest;
}

void ForEachFrame(Database& database, std::int64_t step, Span span, const FrameVisitor& visit) {
  for (const std::int64_t finer : kSteps) {
    if (finer > step) break;
    const std::int64_t longest = finer == kSteps[0] ? kLastingStep : finer;
    database.Each(
        "SELECT from_ms, until_ms, observed_ms, entries FROM frames WHERE step_ms = ?1 AND"
        " summed IN (0, ?2) AND from_ms > ?3 - ?5 AND from_ms < ?4 AND until_ms > ?3",
        {finer, finer == step, span.from, span.until, longest},
        [&](Row& row) { visit(FrameIn(row)); });
  }
}

void Cover(Database& database, Span span,
           const std::function<void(const Frame&, double part)>& visit) {
  CoverWith(database, kSteps.size() - 1, span, visit);
}

}  // namespace giveway::history
