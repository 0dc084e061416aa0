#include "agent/status/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>
#include <utility>

namespace giveway::status {
namespace {

constexpr std::array<policy::Millis, 3> kStepLengths = {
    std::chrono::seconds(1), std::chrono::seconds(12), std::chrono::seconds(288)};

// Hundredths are enough, and short in JSON.
double Rounded(double value) { return std::round(value * 100) / 100; }

void AddLevels(auto& sum, const auto& more) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += more[i];
}

}  // namespace

const std::string& History::Holder::Key(Grouping by) const {
  if (by == Grouping::kApplication) return id;
  return by == Grouping::kUser ? user : consumer;
}

History::Levels History::Measure(const Amounts& amounts) const {
  Levels levels{};
  for (std::size_t i = 0; i < resources_.size(); ++i) {
    levels[i] = static_cast<float>(AmountOf(amounts, resources_[i]));
  }
  return levels;
}

void History::Add(const Status& status, policy::Millis now) {
  const Amounts capacity = AmountsOf(status.capacity);
  // Nodes may offer many resources that nobody asks for.
  for (const Amounts& amounts : {Amounts{{"cores", 0}, {"memory", 0}}, AmountsOf(status.used)}) {
    for (const auto& [resource, amount] : amounts) {
      if (resources_.size() < kMostResources && capacity.contains(resource) &&
          std::count(resources_.begin(), resources_.end(), resource) == 0) {
        resources_.push_back(resource);
      }
    }
  }
  Step latest{.readings = 1, .capacity = Measure(capacity)};
  auto known = std::exchange(present_, {});
  for (const ApplicationRow& row : status.applications) {
    Holder holder{Excerpt(row.application.id), Excerpt(row.Name()), Excerpt(row.application.user),
                  Excerpt(row.standing.consumer)};
    auto& shared = present_[holder.id] = std::move(known[holder.id]);
    if (!shared || *shared != holder) shared = std::make_shared<Holder>(std::move(holder));
    if (row.holds.empty() && row.share == 0) continue;
    latest.samples.push_back({shared, Measure(row.holds), Measure(row.due)});
  }

  for (std::size_t range = 0; range < ranges_.size(); ++range) {
    std::deque<Step>& steps = ranges_[range];
    const std::int64_t last = now / kStepLengths[range];
    const std::int64_t first =
        unbroken_ ? std::clamp(steps.back().number + 1, last - kSteps + 1, last) : last;
    for (std::int64_t number = first; number <= last; ++number) {
      if (steps.empty() || steps.back().number != number) steps.push_back({.number = number});
      Merge(latest, steps.back());
    }
    while (steps.front().number <= last - kSteps) steps.pop_front();
  }
  unbroken_ = true;
}

void History::Merge(const Step& latest, Step& step) {
  ++step.readings;
  AddLevels(step.capacity, latest.capacity);
  std::unordered_map<const Holder*, std::size_t> places;
  for (const Sample& sample : step.samples) places.emplace(sample.holder.get(), places.size());
  step.samples.reserve(std::min(latest.samples.size(), kMostHolders + 1));
  for (const Sample& sample : latest.samples) {
    const bool fits = places.size() < kMostHolders || places.contains(sample.holder.get());
    const auto [place, added] = places.emplace(fits ? sample.holder.get() : nullptr, places.size());
    if (added) step.samples.push_back({.holder = fits ? sample.holder : nullptr});
    AddLevels(step.samples[place->second].held, sample.held);
    AddLevels(step.samples[place->second].share, sample.share);
  }
}

Chart History::Draw(const ChartQuery& query, policy::Millis now) const {
  const auto range = static_cast<std::size_t>(query.range);
  Chart chart{.range = query.range, .start = now, .step = kStepLengths[range]};
  const std::int64_t present = now / chart.step;
  Steps steps;
  for (const Step& step : ranges_[range]) {
    if (step.number > present - kSteps && step.number <= present) steps.push_back(&step);
  }
  chart.by = query.by ? *query.by : ChooseGrouping(steps);
  if (resources_.empty()) return chart;
  const std::size_t resource = ChooseResource(steps, query.resource);
  chart.resource = resources_[resource];
  chart.resources = resources_;
  if (steps.empty()) return chart;

  // A step that only waits for the next reading is no gap.
  const std::int64_t first = steps.front()->number;
  const std::int64_t last = unbroken_ ? steps.back()->number : present;
  chart.start = first * chart.step;
  chart.capacity.resize(last - first + 1);
  for (const Step* step : steps) {
    chart.capacity[step->number - first] =
        Rounded(static_cast<double>(step->capacity[resource]) / step->readings);
  }
  AddSeries(steps, resource, chart);
  return chart;
}

std::size_t History::ChooseResource(const Steps& steps, const std::string& asked) const {
  const auto named = std::find(resources_.begin(), resources_.end(), asked);
  if (named != resources_.end()) return named - resources_.begin();
  std::vector<double> use(resources_.size());
  for (const Step* step : steps) {
    for (std::size_t i = 0; i < use.size(); ++i) {
      if (step->capacity[i] == 0) continue;
      for (const Sample& sample : step->samples) use[i] += sample.held[i] / step->capacity[i];
    }
  }
  // The first keeps its place in a near tie, or the chart would flicker between the two.
  use.front() *= 1.1;
  return std::max_element(use.begin(), use.end()) - use.begin();
}

Grouping History::ChooseGrouping(const Steps& steps) {
  const auto shows_everybody = [&](Grouping by) {
    std::set<std::string_view> keys;
    for (const Step* step : steps) {
      for (const Sample& sample : step->samples) {
        if (sample.holder) keys.insert(sample.holder->Key(by));
        if (keys.size() > kMostSeries) return false;
      }
    }
    return true;
  };
  if (shows_everybody(Grouping::kApplication)) return Grouping::kApplication;
  return shows_everybody(Grouping::kUser) ? Grouping::kUser : Grouping::kConsumer;
}

void History::AddSeries(const Steps& steps, std::size_t resource, Chart& chart) {
  struct Candidate {
    const Holder* holder = nullptr;
    std::int64_t appeared = 0;
    double weight = 0;
    std::size_t series = kMostSeries;
  };
  std::unordered_map<std::string_view, Candidate> candidates;
  bool overflowed = false;
  for (const Step* step : steps) {
    for (const Sample& sample : step->samples) {
      overflowed = overflowed || !sample.holder;
      if (!sample.holder) continue;
      const Candidate fresh{sample.holder.get(), step->number};
      // Whoever is denied a large share matters as much as whoever holds one.
      candidates.try_emplace(sample.holder->Key(chart.by), fresh).first->second.weight +=
          static_cast<double>(std::max(sample.held[resource], sample.share[resource])) /
          step->readings;
    }
  }
  std::vector<Candidate*> shown;
  shown.reserve(candidates.size());
  for (auto& [key, candidate] : candidates) shown.push_back(&candidate);
  const auto sort_by = [&](auto measure) {
    std::sort(shown.begin(), shown.end(), [&](const Candidate* a, const Candidate* b) {
      if (measure(*a) != measure(*b)) return measure(*a) < measure(*b);
      return a->holder->Key(chart.by) < b->holder->Key(chart.by);
    });
  };
  sort_by([](const Candidate& candidate) { return -candidate.weight; });
  shown.resize(std::min(shown.size(), kMostSeries));
  sort_by([](const Candidate& candidate) { return candidate.appeared; });

  const std::vector<double> zeros(chart.capacity.size());
  for (Candidate* candidate : shown) {
    const Holder& holder = *candidate->holder;
    const std::string& key = holder.Key(chart.by);
    candidate->series = chart.series.size();
    chart.series.push_back(
        {key, chart.by == Grouping::kApplication ? holder.name : key, zeros, zeros});
  }
  if (const std::size_t rest = candidates.size() - shown.size(); rest > 0 || overflowed) {
    chart.series.push_back(
        {"", overflowed ? "all others" : fmt::format("{} more", rest), zeros, zeros});
  }
  for (const Step* step : steps) {
    const std::size_t at = step->number - steps.front()->number;
    for (const Sample& sample : step->samples) {
      const std::size_t index =
          sample.holder ? candidates.at(sample.holder->Key(chart.by)).series : kMostSeries;
      Series& series = chart.series[std::min(index, chart.series.size() - 1)];
      series.held[at] += static_cast<double>(sample.held[resource]) / step->readings;
      series.share[at] += static_cast<double>(sample.share[resource]) / step->readings;
    }
  }
  for (Series& series : chart.series) {
    for (double& value : series.held) value = Rounded(value);
    for (double& value : series.share) value = Rounded(value);
  }
}

}  // namespace giveway::status
