#include <cmath>
#include <set>

#include "agent/history/queries.h"

namespace giveway::history {
namespace {

constexpr std::int64_t kMostChartSteps = 365;
constexpr auto kChartSeconds =
    std::to_array<std::int64_t>({1, 2, 4, 12, 24, 60, 120, 300, 600, 900, 1800, 3600, 7200});

// Hundredths are enough, and short in JSON.
double Hundredths(double value) { return std::round(value * 100) / 100; }

std::int64_t ChooseStep(Span span, std::int64_t finest) {
  const std::int64_t least = std::max(span.Length() / kMostChartSteps, finest);
  for (const std::int64_t seconds : kChartSeconds) {
    if (seconds * 1000 >= least) return seconds * 1000;
  }
  return RoundUp(least, kSteps.back());
}

// It reads the frames twice: to choose what is shown, and to draw that.
class Plot {
 public:
  Plot(const Timeline& timeline, const ChartQuery& query)
      : timeline_(timeline),
        query_(query),
        holders_(Holders(timeline.database)),
        names_(ResourceNames(timeline.database)) {
    if (const auto& user = query.subject.user) {
      std::erase_if(holders_, [&](const auto& item) { return item.second.user != *user; });
    }
    const Span asked{std::max(query.span.from, timeline.about.since_ms.value_or(timeline.End())),
                     std::min(query.span.until, timeline.End())};
    // The overview's steps do not change as its history grows.
    const Span scale{Everybody() ? query.span.from : asked.from, asked.until};
    const std::int64_t step = ChooseStep(scale, FinestStepAt(timeline.database, asked.from));
    span_ = {RoundDown(asked.from, step), RoundUp(asked.until, step)};
    if (asked.Length() <= 0) span_.until = span_.from;
    chart_ = {.start_ms = span_.from, .step_ms = step, .gaps = timeline.Gaps(asked)};
  }

  Chart Draw(const status::Status* present) && {
    Survey();
    if (present != nullptr) {
      for (std::size_t r = 0; r < names_.size(); ++r) {
        capacity_[HeldAt(r)] += status::AmountOf(status::AmountsOf(present->capacity), names_[r]);
      }
    }
    ChooseResource();
    chart_.by = query_.by ? *query_.by : ChooseGrouping();
    ChooseSeries();
    Fill();
    if (present != nullptr) AddPresent(*present);
    return std::move(chart_);
  }

 private:
  // An application in one consumer, or all of a holder's if they are not told apart.
  struct Member {
    Time appeared = 0;
    std::array<float, kMostResources> weights{};
    std::size_t series = 0;
  };
  using Keys = std::pair<Key, Key>;  // of the application and the holder
  struct HashOfKeys {
    std::size_t operator()(const Keys& keys) const {
      return static_cast<std::size_t>(keys.first) * 31 + static_cast<std::size_t>(keys.second);
    }
  };

  [[nodiscard]] bool Everybody() const {
    return !query_.subject.application && !query_.subject.user;
  }

  [[nodiscard]] bool HasSomethingToDraw(const Entry& entry) const {
    for (std::size_t r = 0; r < names_.size(); ++r) {
      if (entry.measures[HeldAt(r)] > 0 || entry.measures[ShareAt(r)] > 0) return true;
    }
    return false;
  }

  // The capacity's entry, and those of the subject.
  void ReadEntries(const Frame& frame, const std::function<void(const Entry&)>& visit) const {
    const auto drawn = [&](const Entry& entry) {
      if (HasSomethingToDraw(entry)) visit(entry);
    };
    frame.ForEachEntry(drawn, [&](Key application, Key holder) {
      if (holder == 0 || application == 0) return holder == 0;
      if (const auto& only = query_.subject.application) return application == only->key;
      return Everybody() || holders_.contains(holder);
    });
  }

  [[nodiscard]] Keys KeysOf(const Entry& entry) const {
    return {query_.by.value_or(Grouping::kApplication) == Grouping::kApplication ? entry.application
                                                                                 : 0,
            entry.holder};
  }

  // Outside any consumer, an application shares as its user.
  [[nodiscard]] static const std::string& NameIn(const Holder& holder, Grouping by) {
    return by == Grouping::kUser || holder.consumer.empty() ? holder.user : holder.consumer;
  }

  [[nodiscard]] std::pair<Key, std::string_view> GroupOf(const Keys& keys, Grouping by) {
    if (by == Grouping::kApplication) return {keys.first, {}};
    return {0, NameIn(holders_[keys.second], by)};
  }

  void ReadFrames(const FrameVisitor& visit) const {
    const auto tier = std::find_if(kSteps.rbegin(), kSteps.rend(),
                                   [&](std::int64_t step) { return chart_.step_ms % step == 0; });
    ForEachFrame(timeline_.database, *tier, span_, visit);
  }

  void Survey() {
    ReadFrames([&](const Frame& frame) {
      ReadEntries(frame, [&](const Entry& entry) {
        if (entry.holder == 0) return AddTo(capacity_, entry.measures);
        AddTo(used_, entry.measures);
        Member& member = members_.try_emplace(KeysOf(entry), Member{frame.span.from}).first->second;
        member.appeared = std::min(member.appeared, frame.span.from);
        // Whoever is denied a large share matters as much as whoever holds one.
        for (std::size_t r = 0; r < names_.size(); ++r) {
          member.weights[r] +=
              static_cast<float>(std::max(entry.measures[HeldAt(r)], entry.measures[ShareAt(r)]));
        }
      });
    });
  }

  void ChooseResource() {
    double most = -1;
    for (std::size_t r = 0; r < names_.size(); ++r) {
      if (capacity_[HeldAt(r)] == 0) continue;
      // The first keeps its place in a near tie, or the chart would flicker between the two.
      double use = used_[HeldAt(r)] / capacity_[HeldAt(r)] * (chart_.resources.empty() ? 1.1 : 1);
      if (names_[r] == query_.resource) use = HUGE_VAL;
      chart_.resources.push_back(names_[r]);
      if (use <= most) continue;
      most = use;
      resource_ = r;
      chart_.resource = names_[r];
    }
  }

  [[nodiscard]] Grouping ChooseGrouping() {
    for (const Grouping by : {Grouping::kApplication, Grouping::kUser}) {
      std::set<std::pair<Key, std::string_view>> groups;
      for (const auto& [keys, member] : members_) {
        groups.insert(GroupOf(keys, by));
        if (groups.size() > kMostSeries) break;
      }
      if (groups.size() <= kMostSeries) return by;
    }
    return Grouping::kConsumer;
  }

  void ChooseSeries() {
    using Group = std::pair<Key, std::string_view>;
    struct Candidate {
      Group group;
      Time appeared = 0;
      double weight = 0;
    };
    std::vector<Candidate> all;
    all.reserve(members_.size());
    for (const auto& [keys, member] : members_) {
      all.push_back({GroupOf(keys, chart_.by), member.appeared, member.weights[resource_]});
    }
    std::ranges::sort(all, {}, &Candidate::group);
    std::vector<Candidate> shown;
    for (const Candidate& each : all) {
      if (shown.empty() || shown.back().group != each.group)
        shown.push_back({each.group, each.appeared});
      shown.back().appeared = std::min(shown.back().appeared, each.appeared);
      shown.back().weight += each.weight;
    }
    const std::size_t rest = shown.size() - std::min(shown.size(), kMostSeries);
    std::ranges::partial_sort(shown, shown.end() - static_cast<std::ptrdiff_t>(rest), {},
                              [](const auto& each) { return std::pair(-each.weight, each.group); });
    shown.resize(shown.size() - rest);
    std::ranges::sort(shown, {},
                      [](const auto& each) { return std::pair(each.appeared, each.group); });
    // A subject that held nothing still has its line.
    if (const Subject& subject = query_.subject; shown.empty() && !Everybody()) {
      shown.push_back(
          {subject.user ? Group(0, *subject.user) : Group(subject.application->key, {})});
    }

    for (const Candidate& each : shown) {
      const auto& [key, name] = each.group;
      const Identity named = key == 0 ? Identity{std::string(name), std::string(name)}
                                      : static_cast<Identity>(ApplicationAt(timeline_, key));
      chart_.series.push_back({named.id, named.name, named.user});
    }
    if (rest > 0) chart_.series.push_back({"", fmt::format("{} more", rest)});
    for (auto& [keys, member] : members_) {
      member.series =
          std::ranges::find(shown, GroupOf(keys, chart_.by), &Candidate::group) - shown.begin();
    }
  }

  void Fill() {
    const std::int64_t step = chart_.step_ms;
    std::vector<double> observed(span_.Length() / step);
    std::vector<double> capacity = observed;
    for (Series& series : chart_.series) series.held = series.share = observed;
    ReadFrames([&](const Frame& frame) {
      // Only a reading's own frame can reach over several steps.
      for (Time from = std::max(RoundDown(frame.span.from, step), span_.from);
           from < std::min(frame.span.until, span_.until); from += step) {
        const std::size_t at = (from - span_.from) / step;
        const double part = static_cast<double>(frame.span.Overlap({from, from + step})) /
                            static_cast<double>(frame.span.Length());
        observed[at] += static_cast<double>(frame.observed_ms) * part;
        ReadEntries(frame, [&](const Entry& entry) {
          if (entry.holder == 0) {
            capacity[at] += entry.measures[HeldAt(resource_)] * part;
            return;
          }
          Series& series = chart_.series[members_.at(KeysOf(entry)).series];
          series.held[at] += entry.measures[HeldAt(resource_)] * part;
          series.share[at] += entry.measures[ShareAt(resource_)] * part;
        });
      }
    });
    chart_.capacity.resize(observed.size());
    for (std::size_t at = 0; at < observed.size(); ++at) {
      if (observed[at] == 0) continue;
      const auto mean = [&](double sum) {
        return Hundredths(sum / observed[at] * UnitOf(resource_));
      };
      chart_.capacity[at] = mean(capacity[at]);
      for (Series& series : chart_.series) {
        series.held[at] = mean(series.held[at]);
        series.share[at] = mean(series.share[at]);
      }
    }
  }

  void AddPresent(const status::Status& present) {
    const Subject& subject = query_.subject;
    for (Series& series : chart_.series) series.held_now = series.share_now = 0;
    for (const status::ApplicationRow& row : present.applications) {
      const std::string id = status::Excerpt(row.application.id);
      const Holder holder{status::Excerpt(row.application.user),
                          status::Excerpt(row.consumer, std::string::npos)};
      if (subject.application ? id != subject.application->id
                              : subject.user.value_or(holder.user) != holder.user) {
        continue;
      }
      const std::string& key = chart_.by == Grouping::kApplication ? id : NameIn(holder, chart_.by);
      auto series = std::ranges::find(chart_.series, key, &Series::key);
      if (series == chart_.series.end() && chart_.series.size() > kMostSeries) --series;
      if (series == chart_.series.end()) continue;
      series->held_now =
          Hundredths(*series->held_now + status::AmountOf(row.holds, chart_.resource));
      series->share_now =
          Hundredths(*series->share_now + status::AmountOf(row.due, chart_.resource));
    }
  }

  const Timeline& timeline_;
  const ChartQuery& query_;
  std::unordered_map<Key, Holder> holders_;
  std::vector<std::string> names_;
  Span span_;
  Chart chart_;

  Measures capacity_{};
  Measures used_{};
  std::unordered_map<Keys, Member, HashOfKeys> members_;
  std::size_t resource_ = 0;
};

}  // namespace

Chart Draw(const Timeline& timeline, const ChartQuery& query, const status::Status* present) {
  return Plot(timeline, query).Draw(present);
}

}  // namespace giveway::history
