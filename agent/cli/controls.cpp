#include "agent/cli/controls.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "agent/config/units.h"
#include "agent/policy/identify.h"
#include "agent/status/controls.h"
#include "common/clock.h"
#include "common/environment.h"
#include "common/file.h"
#include "common/log.h"
#include "common/text.h"

namespace giveway::cli {
namespace {

using policy::Control;

constexpr std::size_t kLongestReason = 200;
constexpr std::size_t kMostChoicesListed = 10;
constexpr std::chrono::seconds kConfirmedWithin{6};
constexpr std::chrono::milliseconds kAskForConfirmationEvery{250};

Result<> Say(const std::string& sentence, int output = STDOUT_FILENO) {
  return WriteAll(output, "the output", Printable(sentence) + "\n");
}

std::int64_t NowMs() { return SystemClock().SinceEpoch().count(); }

std::string OwnAccount() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 16384> strings;
  getpwuid_r(geteuid(), &entry, strings.data(), strings.size(), &found);
  return found == nullptr ? fmt::format("uid {}", geteuid()) : entry.pw_name;
}

// The board, and the cluster if a manager is known. A pause must work without one.
class Operator {
 public:
  Result<> Open(const ControlOptions& options) {
    output_ = options.output;
    reader_ = status::Reader::Open(options.config, options.masters);
    auto config =
        reader_ ? (*reader_)->Configuration() : config::LoadDespiteMistakes(options.config);
    if (!config) return ErrorOf(config);
    auto address = config::ParseBoardAddress(config->board_url);
    if (!address) return ErrorOf(address);
    // With one account for all, etcd cannot tell who asks. The other boards can.
    const config::BoardAccess& access = config->board_access;
    if (address->kind == config::BoardAddress::Kind::kEtcd && !access.by_account &&
        geteuid() != 0 && std::ranges::count(access.trust, OwnAccount()) == 0) {
      return Misuse("only root and the accounts in [board] trust may do that: use sudo");
    }
    if (!reader_) {
      auto opened = board::Open(config->board_url, access);
      if (!opened) return ErrorOf(opened);
      own_board_ = std::move(*opened);
    }
    board_ = reader_ ? &(*reader_)->FindBoard() : own_board_.get();
    return board_->ReadControls().map([&](auto stored) { stored_ = std::move(stored); });
  }

  Result<status::Reading> Read() { return reader_ ? (*reader_)->Present() : ErrorOf(reader_); }
  [[nodiscard]] board::Board& Board() const { return *board_; }
  [[nodiscard]] const std::vector<board::StoredControl>& Stored() const { return stored_; }
  std::unique_ptr<status::Reader> TakeReader() { return std::move(reader_).value_or(nullptr); }

  // `shows` tells whether a reading has the change yet.
  Result<> AwaitAgents(const std::function<bool(const std::vector<Control>&)>& shows) {
    for (const auto give_up = MonotonicNow() + kConfirmedWithin;;) {
      const auto reading = Read();
      if (!reading) {
        log::Warning("that is on the board, but whether agents obey it cannot be checked: {}",
                     reading.error().message);
        return {};
      }
      const snapshot::DecisionInput& input = reading->input;
      const bool shown = shows(input.snapshot.controls);
      if (shown && input.not_obeying.empty()) return Say(WhoHasConfirmed(input), output_);
      if (MonotonicNow() >= give_up) {
        return Failure("{}", shown ? status::DescribeNotObeying(input)
                                   : "the board no longer shows that: see `giveway status`");
      }
      std::this_thread::sleep_for(kAskForConfirmationEvery);
    }
  }

 private:
  static std::string WhoHasConfirmed(const snapshot::DecisionInput& input) {
    using enum snapshot::AgentState;
    const auto live = std::ranges::count_if(input.agents, [](const auto& item) {
      return item.second == kLive || item.second == kOtherPlan;
    });
    const std::int64_t others = std::ssize(input.agents) - live;
    return fmt::format(
        "{}{}",
        live == 0 ? "No agent is sharing on this board now."
                  : fmt::format("{} confirmed it.",
                                live == 1 ? "The one live agent has"
                                          : fmt::format("All {} live agents have", live)),
        others == 0 ? ""
                    : fmt::format(" {} no live agent, or {} in a dry run.",
                                  Count(others, "application") + (others == 1 ? " has" : " have"),
                                  others == 1 ? "is" : "are"));
  }

  Result<std::unique_ptr<status::Reader>> reader_;
  std::unique_ptr<board::Board> own_board_;
  board::Board* board_ = nullptr;
  int output_ = STDOUT_FILENO;
  std::vector<board::StoredControl> stored_;
};

std::string ListChoices(std::vector<std::string> choices) {
  const bool cut = choices.size() > kMostChoicesListed;
  if (cut) choices.resize(kMostChoicesListed);
  return fmt::format("{}{}", fmt::join(choices, ", "), cut ? " and more" : "");
}

Result<const policy::Application*> ApplicationNamed(const policy::Snapshot& snapshot,
                                                    const std::string& typed) {
  if (const policy::Application* found = status::FindApplication(snapshot, typed)) return found;
  const policy::Application* last = nullptr;
  std::vector<std::string> namesakes;
  for (const policy::Application& application : snapshot.applications) {
    if (application.name != typed) continue;
    last = &application;
    namesakes.push_back(policy::Identify(application));
  }
  if (namesakes.size() == 1) return last;
  if (namesakes.empty()) {
    return Misuse("no running application has the id or name '{}': see `giveway status`", typed);
  }
  return Misuse("{} applications are named '{}', so give the id of one: {}", namesakes.size(),
                typed, ListChoices(namesakes));
}

Result<std::string> HostNamed(const policy::Snapshot& snapshot, const std::string& typed) {
  std::set<std::string> hosts;
  for (const policy::Node& node : snapshot.nodes) {
    if (Lower(node.host) == Lower(typed)) return node.host;
    hosts.insert(node.host);
  }
  // A manager stops listing a node that it has closed, once that is empty.
  for (const Control& control : snapshot.controls) {
    if (control.kind == Control::Kind::kCordon && Lower(control.target) == Lower(typed)) {
      return control.target;
    }
  }
  return Misuse(
      "the manager has no live node on the host '{}'{}", typed,
      hosts.empty() ? "" : "; its hosts are " + ListChoices({hosts.begin(), hosts.end()}));
}

Result<> Aim(const policy::Snapshot& snapshot, const std::string& typed, Control& control) {
  if (control.kind == Control::Kind::kCordon) {
    return HostNamed(snapshot, typed).map([&](std::string host) {
      control.target = std::move(host);
    });
  }
  const auto found = ApplicationNamed(snapshot, typed);
  if (!found) return ErrorOf(found);
  const policy::Application& application = **found;
  control.target = application.id;
  control.executors = application.unlisted_executors +
                      static_cast<int>(std::ranges::count(application.executors, false,
                                                          &policy::Executor::other_profile));
  if (control.executors > 0) return {};
  return Failure("{} holds no executor, so there is nothing to protect",
                 policy::Identify(application));
}

Result<Control> NewControl(Control::Kind kind, const ControlOptions& options) {
  const std::string account = OwnAccount();
  const std::string person = status::Excerpt(Variable("SUDO_USER"), 64);
  Control control{
      .kind = kind,
      .set_by = person.empty() || person == account ? account : person + " (as " + account + ")",
      .reason = ValidUtf8(options.reason),
      .set_at_ms = NowMs()};
  if (control.reason.size() > kLongestReason) {
    return Misuse("--reason may have up to {} bytes: shorten it", kLongestReason);
  }
  if (!options.duration) return control;
  const auto duration = config::ParseDuration(*options.duration);
  if (duration < std::chrono::seconds(1)) {
    return Misuse("--for '{}' is not a time from a second to a year: write it like 30m or 2h",
                  *options.duration);
  }
  control.until_ms = control.set_at_ms + duration->count();
  return control;
}

// Nobody else removes what has run out, or protects an application that has ended. Returns how many
// are left.
std::size_t RemoveSpent(const Operator& by, const status::Reading* reading) {
  std::size_t left = 0;
  for (const board::StoredControl& stored : by.Stored()) {
    const Control& control = stored.control;
    const bool ended = control.kind == Control::Kind::kProtect && reading != nullptr &&
                       !reading->partial && stored.cluster_url == reading->input.cluster_url &&
                       status::FindApplication(reading->input.snapshot, control.target) == nullptr;
    const bool spent = ended || board::InForce({stored}, NowMs()).empty();
    if (!spent || !by.Board().LiftControl(control)) ++left;
  }
  return left;
}

std::optional<Control> FindControl(const std::vector<Control>& controls, Control::Kind kind,
                                   const std::string& target) {
  const auto found = std::ranges::find_if(controls, [&](const Control& control) {
    return control.kind == kind && Lower(control.target) == Lower(target);
  });
  return found == controls.end() ? std::nullopt : std::optional(*found);
}

}  // namespace

Result<SetControl> Set(Control::Kind kind, const ControlOptions& options) {
  auto control = NewControl(kind, options);
  if (!control) return ErrorOf(control);
  Operator by;
  if (const auto opened = by.Open(options); !opened) return ErrorOf(opened);
  Result<status::Reading> reading;
  if (kind != Control::Kind::kPause) {
    reading = by.Read();
    if (!reading) return ErrorOf(reading);
    const auto aimed = Aim(reading->input.snapshot, options.target, *control);
    if (!aimed) return ErrorOf(aimed);
    if (RemoveSpent(by, &*reading) >= board::kMostControls) {
      return Failure("the board has {} controls, which is the limit: lift some first",
                     board::kMostControls);
    }
  }
  const auto set =
      by.Board()
          .SetControl({.control = *control, .cluster_url = reading->input.cluster_url})
          .and_then([&] {
            return Say(status::DescribeControl(*control, reading->input.snapshot), options.output);
          });
  if (!set) return ErrorOf(set);
  auto confirmed = by.AwaitAgents([&](const std::vector<Control>& controls) {
    return std::ranges::count(controls, *control) > 0 ||
           control->until_ms.value_or(NowMs() + 1) <= NowMs();
  });
  return SetControl{std::move(*control), by.TakeReader(), std::move(confirmed)};
}

Result<> Lift(Control::Kind kind, const ControlOptions& options) {
  Operator by;
  if (auto opened = by.Open(options); !opened) return opened;
  const std::vector<Control> in_force = board::InForce(by.Stored(), NowMs());
  auto control = FindControl(in_force, kind, options.target);
  policy::Snapshot snapshot;
  if (!control && kind == Control::Kind::kProtect) {
    const auto reading = by.Read();
    if (!reading) return ErrorOf(reading);
    snapshot = reading->input.snapshot;
    const auto named = ApplicationNamed(snapshot, options.target);
    if (!named) return ErrorOf(named);
    control = FindControl(in_force, kind, (*named)->id);
  }
  if (!control && kind == Control::Kind::kPause) return Say("Sharing is not paused.");
  if (!control) {
    return Say(fmt::format("{} is not {}.", options.target,
                           kind == Control::Kind::kProtect ? "protected" : "cordoned"));
  }
  auto lifted = by.Board().LiftControl(*control).and_then(
      [&] { return Say(status::NameControl(*control, snapshot) + " has been lifted."); });
  if (!lifted) return lifted;
  RemoveSpent(by, nullptr);
  return by.AwaitAgents([&](const std::vector<Control>& controls) {
    return !FindControl(controls, kind, control->target);
  });
}

}  // namespace giveway::cli
