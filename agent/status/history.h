// Who held what against their share, over the last day, in bounded memory.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/status/model.h"

namespace giveway::status {

enum class Range { kMinutes, kHour, kDay };

constexpr auto EnumNames(Range) { return std::to_array<std::string_view>({"5m", "1h", "24h"}); }

enum class Grouping { kApplication, kUser, kConsumer };

constexpr auto EnumNames(Grouping) {
  return std::to_array<std::string_view>({"application", "user", "consumer"});
}

struct ChartQuery {
  Range range = Range::kMinutes;
  std::optional<Grouping> by;  // absent: the finest that shows everybody, or else by consumer
  std::string resource;        // empty or unknown: the one that was used most
};

struct Series {
  std::string key;  // empty for all the others together
  std::string name;
  std::vector<double> held;  // means, one for each step
  std::vector<double> share;

  static void Fields(auto& self, auto&& field) {
    field("key", self.key);
    field("name", self.name);
    field("held", self.held);
    field("share", self.share);
  }
};

struct Chart {
  Range range = Range::kMinutes;
  Grouping by = Grouping::kApplication;
  std::string resource;
  std::vector<std::string> resources;
  policy::Millis start{0};  // by the clock of Add
  policy::Millis step{0};
  std::vector<std::optional<double>> capacity;  // absent where the cluster could not be seen
  std::vector<Series> series;                   // the largest, in order of appearance

  static void Fields(auto& self, auto&& field) {
    field("range", self.range);
    field("by", self.by);
    field("resource", self.resource);
    field("resources", self.resources);
    field("start_ms", self.start);
    field("step_ms", self.step);
    field("capacity", self.capacity);
    field("series", self.series);
  }
};

class History {
 public:
  static constexpr std::int64_t kSteps = 300;        // in each range
  static constexpr std::size_t kMostHolders = 1000;  // in one step; any more count as others
  static constexpr std::size_t kMostResources = 6;
  static constexpr std::size_t kMostSeries = 8;  // in a chart, beside the others

  // `now` is a monotonic clock. The time since the last reading is filled with this one.
  void Add(const Status& status, policy::Millis now);
  // The time until the next reading stays a gap.
  void Interrupt() { unbroken_ = false; }

  [[nodiscard]] Chart Draw(const ChartQuery& query, policy::Millis now) const;

 private:
  struct Holder {
    std::string id;
    std::string name;
    std::string user;
    std::string consumer;

    bool operator==(const Holder&) const = default;
    [[nodiscard]] const std::string& Key(Grouping by) const;
  };
  using Levels = std::array<float, kMostResources>;  // in the order of `resources_`
  struct Sample {
    std::shared_ptr<const Holder> holder;  // null for the others
    Levels held{};
    Levels share{};
  };
  // Sums over its readings.
  struct Step {
    std::int64_t number = 0;
    int readings = 0;
    Levels capacity{};
    std::vector<Sample> samples;
  };
  using Steps = std::vector<const Step*>;

  [[nodiscard]] Levels Measure(const Amounts& amounts) const;
  static void Merge(const Step& latest, Step& step);
  [[nodiscard]] std::size_t ChooseResource(const Steps& steps, const std::string& asked) const;
  [[nodiscard]] static Grouping ChooseGrouping(const Steps& steps);
  static void AddSeries(const Steps& steps, std::size_t resource, Chart& chart);

  std::vector<std::string> resources_;
  std::map<std::string, std::shared_ptr<const Holder>> present_;  // by application id
  std::array<std::deque<Step>, 3> ranges_;
  bool unbroken_ = false;
};

}  // namespace giveway::status
