#include "agent/cli/cordon.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>
#include <utility>

#include "agent/config/units.h"
#include "agent/timing.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/json_fields.h"
#include "common/log.h"
#include "common/text.h"

namespace giveway::cli {
namespace {

volatile std::sig_atomic_t cordon_is_set = 0;

// It does not wait for a reading, which a slow manager can hold up for long.
void OnInterrupt(int /*signal*/) {
  const std::string_view words =
      cordon_is_set != 0
          ? "giveway: interrupted; the cordon stays in force until `giveway uncordon`\n"
          : "giveway: interrupted; if the cordon was set, it stays in force: see `giveway "
            "status`\n";
  std::ignore = write(STDERR_FILENO, words.data(), words.size());
  _exit(static_cast<int>(Error::Kind::kFailed));
}

std::string CordonAsJson(const status::CordonRow& row) {
  json::Writer out(json::Writer::Style::kCompact);
  out.BeginObject().Key("version").Int(1);
  status::CordonRow::Fields(
      row, [&](std::string_view key, const auto& value) { json::Write(out.Key(key), value); });
  return out.EndObject().Finish() + "\n";
}

// A cluster that does not answer is watched for its return.
Result<> FollowCordon(status::Reader& reader, const std::string& host, bool json,
                      std::optional<policy::Millis> deadline) {
  std::string shown;
  for (;; std::this_thread::sleep_for(kQuietPeriod)) {
    if (const auto reading = reader.Present()) {
      const auto is_ours = [&](const policy::Control& control) {
        return control.kind == policy::Control::Kind::kCordon && control.target == host;
      };
      if (std::ranges::none_of(reading->input.snapshot.controls, is_ours)) {
        return Failure("{} is no longer cordoned, and may be in use", host);
      }
      const status::CordonRow row = status::DescribeCordon(*reading, host);
      const std::string text =
          json ? CordonAsJson(row)
               : fmt::format("\n{}\n{}", Printable(row.sentence), FormatRemainders(row));
      if (std::exchange(shown, text) != text) {
        if (auto printed = WriteAll(STDOUT_FILENO, "the output", text); !printed) return printed;
      }
      if (row.safe) return {};
    } else if (std::exchange(shown, reading.error().message) != reading.error().message) {
      log::Warning("what is on {} is unknown: {}", host, shown);
    }
    if (deadline && MonotonicNow() >= *deadline) {
      return Failure("{} cannot be switched off yet; the cordon stays in force", host);
    }
  }
}

}  // namespace

Result<> RunCordon(ControlOptions control, const CordonOptions& options) {
  std::optional<policy::Millis> deadline;
  if (options.no_wait) deadline = MonotonicNow();
  if (options.timeout) {
    const auto timeout = config::ParseDuration(*options.timeout);
    if (!timeout)
      return Misuse("--timeout '{}' is not a time: write it like 30m", *options.timeout);
    deadline = MonotonicNow() + *timeout;
  }
  std::signal(SIGINT, OnInterrupt);
  std::signal(SIGTERM, OnInterrupt);
  if (options.json) control.output = STDERR_FILENO;
  // An agent that does not confirm it is shown like any other obstacle.
  const auto set = Set(policy::Control::Kind::kCordon, control);
  if (!set) return ErrorOf(set);
  cordon_is_set = 1;
  return FollowCordon(*set->reader, set->control.target, options.json, deadline);
}

std::string FormatRemainders(const status::CordonRow& row) {
  std::string text;
  for (const status::Remainder& left : row.applications) {
    text += fmt::format("  {}\n", Printable(left.sentence));
    for (const std::string& why : left.obstacles) text += fmt::format("    {}\n", Printable(why));
  }
  return row.advice.empty() ? text : fmt::format("{}  {}\n", text, Printable(row.advice));
}

}  // namespace giveway::cli
