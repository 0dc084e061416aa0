#include "agent/sim/picture.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <iterator>
#include <set>

#include "agent/sim/report.h"
#include "common/text.h"

namespace giveway::sim {
namespace {

constexpr double kWidth = 1000;
constexpr double kLeft = 64;
constexpr double kPlotWidth = 690;
constexpr double kPlotHeight = 112;
constexpr double kPanelHeight = 162;
constexpr double kLegendRow = 20;
constexpr std::size_t kLongestLabel = 28;

// Told apart with any common form of colour blindness. The last is for all further applications.
constexpr std::array<std::string_view, 10> kColours = {"#4477aa", "#ee7733", "#228833", "#aa3377",
                                                       "#33bbee", "#ccbb44", "#332288", "#44aa99",
                                                       "#882255", "#8a8f98"};

struct Band {
  std::u32string label;
  std::size_t first;  // workload
  std::size_t count;
};

std::vector<Band> BandsOf(const Scenario& scenario) {
  std::vector<Band> bands;
  for (std::size_t index = 0; index < scenario.workloads.size(); ++index) {
    const std::size_t left = scenario.workloads.size() - index;
    const bool rest = bands.size() + 1 == kColours.size() && left > 1;
    std::u32string label = boost::locale::conv::utf_to_utf<char32_t>(
        rest ? fmt::format("{} others", left) : Printable(scenario.workloads[index].identity.name));
    if (label.size() > kLongestLabel) label = label.substr(0, kLongestLabel - 1) + U"…";
    bands.push_back({std::move(label), index, rest ? left : 1});
    if (rest) break;
  }
  return bands;
}

std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    escaped += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
  }
  return escaped;
}

// The first round step that gives at most twelve marks, and the unit to name them in.
struct Scale {
  Millis step;
  Millis unit;
  std::string_view name;
};

Scale ScaleFor(Millis duration) {
  using namespace std::chrono_literals;
  for (const Scale& unit : {Scale{0s, 1s, "s"}, Scale{0s, 1min, "min"}, Scale{0s, 1h, "h"}}) {
    for (const int count : {1, 2, 5, 10, 20}) {
      if (duration <= 12 * count * unit.unit) return {count * unit.unit, unit.unit, unit.name};
    }
  }
  return {24h, 1h, "h"};
}

class Painter {
 public:
  explicit Painter(const Scenario& scenario)
      : scenario_(scenario), bands_(BandsOf(scenario)), cores_(TotalCores(scenario)) {}

  std::string Paint(const std::vector<Outcome>& outcomes) && {
    Text(24, 34, "title", "Who held what");
    Text(24, 55, "soft", Headline(scenario_));
    double top = Legend(82) + 44;
    for (const Outcome& outcome : outcomes) {
      Panel(outcome, top);
      top += kPanelHeight;
    }
    const double height = top - 14;
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img">
<title>Cores held by each application over time</title>
<style>
text {{ font: 12px system-ui, "DejaVu Sans", sans-serif; fill: #1f2328 }}
.title {{ font-size: 19px; font-weight: bold }}
.name {{ font-size: 14px; font-weight: bold }}
.soft {{ fill: #59636e }}
.small {{ font-size: 10px; fill: #59636e }}
.end {{ text-anchor: end }}
.middle {{ text-anchor: middle }}
</style>
<rect width="{0}" height="{1}" fill="white"/>
{2}</svg>
)",
        kWidth, height, body_);
  }

 private:
  template <typename... Args>
  void Add(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(body_), format, std::forward<Args>(args)...);
    body_ += '\n';
  }

  void Text(double x, double y, std::string_view style, std::string_view text) {
    Add(R"(<text x="{:.1f}" y="{:.1f}" class="{}">{}</text>)", x, y, style, Escaped(text));
  }

  void Swatch(double x, double y, std::string_view colour, double opacity) {
    Add(R"(<rect x="{:.1f}" y="{:.1f}" width="12" height="12" rx="2" fill="{}" opacity="{}"/>)", x,
        y - 10, colour, opacity);
  }

  void Marker(double x, double y, bool kills) {
    Add(R"(<path d="M{:.1f} {:.1f}l-3 -6h6z" fill="{}"/>)", x, y, kills ? "#cf222e" : "#1f2328");
  }

  // Returns the height of its last row.
  double Legend(double y) {
    double x = 24;
    for (std::size_t band = 0; band < bands_.size(); ++band) {
      const double width = 34 + 7.2 * static_cast<double>(bands_[band].label.size());
      if (x + width > kWidth) {
        x = 24;
        y += kLegendRow;
      }
      Swatch(x, y, kColours.at(band), 1);
      Text(x + 17, y, "", boost::locale::conv::utf_to_utf<char>(bands_[band].label));
      x += width;
    }
    y += kLegendRow;
    Swatch(24, y, kColours.back(), 0.3);
    Text(41, y, "soft", "pale: held but not working");
    Marker(230, y - 1, false);
    Text(239, y, "soft", "executor drained");
    Marker(370, y - 1, true);
    Text(379, y, "soft", "executor killed");
    return y;
  }

  [[nodiscard]] double X(Millis time) const {
    return kLeft + kPlotWidth * (std::chrono::duration<double>(time) / scenario_.duration);
  }

  // The outline of a stack up to `cores`, one step for each change.
  void Area(const std::vector<double>& cores, double top, std::string_view colour) {
    std::string path = fmt::format("M{} {}", kLeft, top + kPlotHeight);
    for (std::size_t i = 0; i < cores.size(); ++i) {
      if (i > 0 && cores[i] == cores[i - 1]) continue;
      path += fmt::format(
          "H{:.1f}V{:.1f}",
          kLeft + kPlotWidth * static_cast<double>(i) / static_cast<double>(cores.size()),
          top + kPlotHeight * (1 - std::min(cores[i] / cores_, 1.0)));
    }
    Add(R"(<path d="{}H{}V{}z" fill="{}"/>)", path, kLeft + kPlotWidth, top + kPlotHeight, colour);
  }

  static std::string Pale(std::string_view colour) {
    std::string pale = "#";
    for (std::size_t at = 1; at < colour.size(); at += 2) {
      const int channel = std::stoi(std::string(colour.substr(at, 2)), nullptr, 16);
      pale += fmt::format("{:02x}", 255 - (255 - channel) * 3 / 10);
    }
    return pale;
  }

  // From the top of the stack down, each layer painted over the one above it.
  void Stack(const Outcome& outcome, double top) {
    std::vector<double> level(outcome.fates.front().timeline.size());
    const auto shift = [&](const Band& band, float Holding::* part, double sign) {
      for (std::size_t index = band.first; index < band.first + band.count; ++index) {
        for (std::size_t i = 0; i < level.size(); ++i) {
          level[i] += sign * outcome.fates[index].timeline[i].*part;
        }
      }
    };
    for (const Band& band : bands_) shift(band, &Holding::held, 1);
    for (std::size_t band = bands_.size(); band-- > 0;) {
      Area(level, top, Pale(kColours.at(band)));
      shift(bands_[band], &Holding::held, -1);
      shift(bands_[band], &Holding::busy, 1);
      Area(level, top, kColours.at(band));
      shift(bands_[band], &Holding::busy, -1);
    }
  }

  void Panel(const Outcome& outcome, double top) {
    const double bottom = top + kPlotHeight;
    Text(kLeft, top - 12, "name", TitleOf(outcome.sharing));
    Add(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="#f3f4f6"/>)", kLeft, top, kPlotWidth,
        kPlotHeight);
    Stack(outcome, top);
    Text(kLeft - 7, top + 8, "small end", fmt::format("{}", cores_));
    Text(kLeft - 7, top + kPlotHeight / 2 + 4, "small end", "cores");
    Text(kLeft - 7, bottom, "small end", "0");
    const Scale scale = ScaleFor(scenario_.duration);
    for (Millis time{0}; time <= scenario_.duration; time += scale.step) {
      Add(R"(<path d="M{:.1f} {}v4" stroke="#8a8f98"/>)", X(time), bottom);
      Text(X(time), bottom + 15, "small middle",
           time == Millis{0} ? "0" : fmt::format("{} {}", time / scale.unit, scale.name));
    }
    std::set<int> marks;
    for (const Fate& fate : outcome.fates) {
      for (const Reclaim& reclaim : fate.tally.reclaims)
        marks.insert(static_cast<int>(X(reclaim.done)));
    }
    for (const int x : marks) Marker(x, top - 1, outcome.sharing == Sharing::kBlindKill);
    Figures(Summarise(scenario_, outcome), top);
  }

  void Figures(const Summary& summary, double top) {
    double y = top + 10;
    const auto row = [&](std::string_view label, const std::string& value) {
      Text(kLeft + kPlotWidth + 24, y, "soft", label);
      Text(kWidth - 24, y, "end", value);
      y += 20;
    };
    row("Median wait", FormatDuration(summary.median_wait));
    row("Worst wait", FormatDuration(summary.worst_wait));
    row("Useful utilisation", fmt::format("{:.0f}%", summary.utilisation * 100));
    row("Fairness", fmt::format("{:.0f}%", summary.fairness.mean * 100));
    row("Executors moved", std::to_string(summary.reclaims));
    row("Work lost", FormatWork(summary.lost_work));
  }

  const Scenario& scenario_;
  std::vector<Band> bands_;
  double cores_;
  std::string body_;
};

}  // namespace

std::string Picture(const Scenario& scenario, const std::vector<Outcome>& outcomes) {
  return Painter(scenario).Paint(outcomes);
}

}  // namespace giveway::sim
