#include <cmath>
#include <set>

#include "agent/history/queries.h"

namespace giveway::history {
namespace {

constexpr double kMillisInAnHour = 3'600'000;

struct Sum {
  Measures measures{};
  std::int64_t applications = 0;
};

// Orders by cores. Memory decides where the manager counts none, and then waiting does.
double RankOf(const Measures& measures) {
  return measures[kHeld] + measures[kHeld + 1] * 1e-9 + measures[kWaited] * 1e-12;
}

UsageRow InHours(const Sum& sum, const std::vector<std::string>& resources) {
  const Measures& measures = sum.measures;
  const auto hours = [&](std::size_t measure, double units = 1000) {
    return std::round(measures[measure] / units / kMillisInAnHour * 1e6) / 1e6;
  };
  UsageRow row{.applications = sum.applications,
               .held_core_hours = hours(kHeld),
               .held_gib_hours = hours(kHeld + 1, 1024),
               .borrowed_core_hours = hours(kBorrowed),
               .borrowed_gib_hours = hours(kBorrowed + 1, 1024),
               .lent_core_hours = hours(kLent),
               .lent_gib_hours = hours(kLent + 1, 1024),
               .slots_borrowed_core_hours = hours(kSlotsBorrowed),
               .slots_lent_core_hours = hours(kSlotsLent),
               .waited_ms = std::llround(measures[kWaited]),
               .short_ms = std::llround(measures[kShort])};
  for (std::size_t r = 2; r < resources.size(); ++r) {
    row.held_other_hours[resources[r]] = hours(HeldAt(r));
  }
  return row;
}

// A value for each application. Their keys are dense, and there may be millions.
template <typename T>
class ByApplication {
 public:
  explicit ByApplication(Database& database)
      : first_(database.Int("SELECT min(key) FROM applications").value_or(1)),
        values_(database.Int("SELECT max(key) FROM applications").value_or(0) - first_ + 1) {}

  T& operator[](Key key) {
    return key >= first_ && key - first_ < std::ssize(values_) ? values_[key - first_]
                                                               : expired_[key];
  }

 private:
  Key first_;
  std::vector<T> values_;
  std::map<Key, T> expired_;
};

class Report {
 public:
  Report(const Timeline& timeline, const UsageQuery& query)
      : timeline_(timeline), query_(query), span_(timeline.Round(query.span)) {
    std::map<std::string, int> numbers;
    for (const auto& [key, holder] : Holders(timeline.database)) {
      if (query.user.value_or(holder.user) != holder.user) continue;
      if (query.consumer && !(holder.consumer + "/").starts_with(*query.consumer + "/")) continue;
      const std::string& name = query.by == Grouping::kUser ? holder.user : holder.consumer;
      const auto [group, added] = numbers.try_emplace(name, static_cast<int>(names_.size()));
      if (added) names_.push_back(name);
      groups_[key] = group->second;
    }
  }

  Usage Make() && {
    query_.by == Grouping::kApplication ? SumApplications() : SumGroups();
    const auto resources = ResourceNames(timeline_.database);
    std::ranges::sort(lines_, {}, [](const Line& line) {
      return std::tuple(-RankOf(line.sum.measures), line.application, std::string_view(line.name));
    });
    Usage usage{.history = timeline_.about,
                .by = query_.by,
                .since_ms = span_.from,
                .until_ms = span_.until,
                .observed_ms = std::llround(observed_ms_),
                .gaps = timeline_.Gaps(span_),
                .total = InHours(total_, resources)};
    usage.unobserved_ms = std::max<std::int64_t>(span_.Length() - usage.observed_ms, 0);
    for (const Line& line : lines_) {
      if (std::ssize(usage.rows) == query_.rows) {
        AddTo(Others().measures, line.sum.measures);
        Others().applications += line.sum.applications;
        continue;
      }
      UsageRow& row = usage.rows.emplace_back(InHours(line.sum, resources));
      row.key = row.name = line.name;
      if (line.application == 0) continue;
      const Application application = ApplicationAt(timeline_, line.application);
      std::tie(row.key, row.name, row.user, row.consumer) =
          std::tie(application.id, application.name, application.user, application.consumer);
    }
    if (others_) usage.others = InHours(*others_, resources);
    return usage;
  }

 private:
  struct Line {
    Key application = 0;
    std::string name;
    Sum sum;
  };

  Sum& Others() { return others_ ? *others_ : others_.emplace(); }

  // Calls `visit(entry, group, part)`.
  void ReadEntries(const auto& visit, const std::function<bool(Key, Key)>& wanted = {}) {
    observed_ms_ = 0;
    Cover(timeline_.database, timeline_.Kept(span_), [&](const Frame& frame, double part) {
      observed_ms_ += static_cast<double>(frame.observed_ms) * part;
      frame.ForEachEntry(
          [&](const Entry& entry) {
            const auto group = groups_.find(entry.holder);
            if (group != groups_.end()) visit(entry, group->second, part);
          },
          wanted);
    });
  }

  void SumGroups() {
    std::vector<std::optional<Sum>> sums(names_.size());
    // Nearly every application is in one group for all its life.
    ByApplication<std::optional<int>> first_group(timeline_.database);
    std::set<std::pair<Key, int>> later_groups;
    ReadEntries([&](const Entry& entry, int group, double part) {
      Sum& sum = sums[group] ? *sums[group] : sums[group].emplace();
      AddTo(sum.measures, entry.measures, part);
      if (entry.application == 0) return;
      if (std::optional<int>& first = first_group[entry.application]; !first) {
        first = group;
        ++sum.applications;
        ++total_.applications;
      } else if (first != group && later_groups.emplace(entry.application, group).second) {
        ++sum.applications;
      }
    });
    for (std::size_t group = 0; group < sums.size(); ++group) {
      if (!sums[group]) continue;
      lines_.push_back({0, names_[group], *sums[group]});
      AddTo(total_.measures, sums[group]->measures);
    }
  }

  // It ranks them first, so that only those that are shown need sums of their own.
  void SumApplications() {
    ByApplication<std::uint32_t> places(timeline_.database);  // counted from 1
    std::vector<std::pair<double, Key>> ranks;
    ReadEntries([&](const Entry& entry, int /*group*/, double part) {
      std::uint32_t& place = places[entry.application];
      if (place == 0) {
        ranks.emplace_back(0, entry.application);
        place = ranks.size();
      }
      ranks[place - 1].first -= RankOf(entry.measures) * part;
      AddTo(total_.measures, entry.measures, part);
    });
    const auto shown = ranks.begin() + std::min(query_.rows, std::ssize(ranks));
    std::ranges::nth_element(ranks, shown);
    for (auto rank = ranks.begin(); rank != ranks.end(); ++rank) {
      const Key key = rank->second;
      if (rank < shown) lines_.push_back({key});
      places[key] = rank < shown ? lines_.size() : 0;
      (rank < shown ? lines_.back().sum : Others()).applications += key != 0 ? 1 : 0;
      total_.applications += key != 0 ? 1 : 0;
    }
    ReadEntries(
        [&](const Entry& entry, int /*group*/, double part) {
          AddTo(lines_[places[entry.application] - 1].sum.measures, entry.measures, part);
        },
        [&](Key application, Key /*holder*/) { return places[application] != 0; });
    if (!others_) return;
    Measures& rest = others_->measures = total_.measures;
    for (const Line& line : lines_) AddTo(rest, line.sum.measures, -1);
    for (double& measure : rest) measure = std::max(measure, 0.0);
  }

  const Timeline& timeline_;
  const UsageQuery& query_;
  Span span_;
  std::unordered_map<Key, int> groups_;  // of the holders that were asked for
  std::vector<std::string> names_;       // of the groups

  double observed_ms_ = 0;
  std::vector<Line> lines_;
  std::optional<Sum> others_;
  Sum total_;
};

}  // namespace

Usage SumUse(const Timeline& timeline, const UsageQuery& query) {
  return Report(timeline, query).Make();
}

}  // namespace giveway::history
