#include "agent/cli/commands.h"

#include <unistd.h>

#include <filesystem>
#include <thread>

#include "agent/cli/report.h"
#include "agent/setup/child.h"
#include "agent/setup/prepare.h"
#include "agent/setup/switch_on.h"
#include "common/file.h"
#include "common/json_fields.h"
#include "common/text.h"

namespace giveway::cli {
namespace {

using Style = json::Writer::Style;

Result<> Print(const std::string& text) { return WriteAll(STDOUT_FILENO, "the output", text); }

// `giveway conf >> FILE` must not run on from a last line that has no end.
bool AppendsToAnOpenLine() {
  constexpr const char* kOutput = "/proc/self/fd/1";
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(kOutput, ignored)) return false;
  const std::string text = ReadFile(kOutput, 16 << 20).value_or("");
  return !text.empty() && !text.ends_with('\n');
}

// Relative to this program, so that the installed tree works wherever it is put.
Result<setup::Installation> FindInstallation(const Flags& flags) {
  const auto config = config::Load(flags.config);
  if (!config) return ErrorOf(config);
  const auto agent = std::filesystem::read_symlink("/proc/self/exe");
  const auto jar = agent.parent_path().parent_path() / "share/giveway/giveway-spark.jar";
  if (access(jar.c_str(), R_OK) != 0) {
    return Failure("cannot read {}: {}; install Giveway again", jar.native(), ErrnoText());
  }
  if (jar.native().find_first_of(":=") != std::string::npos) {
    return Failure("Java cannot load {}: install Giveway under a path without ':' or '='",
                   jar.native());
  }
  const auto prepared = flags.prepared ? setup::PreparedFolder(*flags.prepared) : "";
  if (!prepared) return ErrorOf(prepared);
  return setup::Installation{
      agent,
      jar,
      config->path,
      setup::FindSparkHome(flags.command.empty() ? "spark-submit" : flags.command.front()),
      flags.dry_run,
      !flags.no_shuffle_service,
      flags.yarn_preemption,
      false,
      *prepared};
}

Result<> PrintCommand(const setup::Installation& installation,
                      const std::vector<std::string>& original) {
  const auto command = setup::SwitchOnFor(installation, original);
  if (!command) return ErrorOf(command);
  json::Writer out;
  out.BeginObject();
  json::Write(out.Key("version"), 1);
  json::Write(out.Key("jar"), installation.jar);
  json::Write(out.Key("command"), *command);
  return Print(out.EndObject().Finish() + "\n");
}

Result<std::unique_ptr<status::StatusReader>> OpenStatusReader(const Flags& flags) {
  auto config = config::Load(flags.config);
  if (!config) return ErrorOf(config);
  return status::StatusReader::Open(std::move(*config), flags.masters);
}

// A cluster that stops answering is shown, and watched for its return.
Result<> Watch(status::StatusReader& reader, Result<status::Status> status, bool json) {
  const bool terminal = isatty(STDOUT_FILENO) != 0;
  for (;; status = reader.Present()) {
    Result<> printed;
    if (!status) fmt::print(stderr, "giveway: {}\n", Printable(status.error().message));
    if (status && json) printed = Print(FormatJson(*status, Style::kCompact));
    if (status && !json)
      printed =
          Print(terminal ? "\x1b[H\x1b[2J" + FormatStatus(*status) : FormatStatus(*status) + "\n");
    if (!printed) return printed;
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

}  // namespace

Result<> Conf(const Flags& flags) {
  const auto installation = FindInstallation(flags);
  if (!installation) return ErrorOf(installation);
  const auto existing = setup::ReadDefaults(installation->spark_home);
  if (!existing) return ErrorOf(existing);
  return Print((AppendsToAnOpenLine() ? "\n" : "") +
               setup::FormatProperties(setup::SwitchOn(*installation, *existing)));
}

Result<int> Run(const Flags& flags) {
  if (flags.command.empty()) return Misuse("name the command: giveway run -- spark-submit ...");
  const auto installation = FindInstallation(flags);
  if (!installation) return ErrorOf(installation);
  if (flags.print) return PrintCommand(*installation, flags.command).map([] { return 0; });
  std::vector<std::string> command = flags.command;
  const auto program = setup::FindProgram(command.front());
  if (!program) return ErrorOf(program);
  command.front() = *program;
  return setup::SwitchOnFor(*installation, std::move(command)).and_then(setup::RunChild);
}

Result<> Prepare(const Flags& flags) {
  const auto installation = FindInstallation(flags);
  return installation.and_then(setup::MakePrepared).and_then([&] {
    return Print(fmt::format(
        "{0} is ready. Make it on every node, at the same path, and then switch it on:\n"
        "  giveway conf --prepared {0} >> $SPARK_HOME/conf/spark-defaults.conf\n",
        Printable(installation->prepared)));
  });
}

Result<> Plan(const Flags& flags) {
  const auto status =
      flags.replay.empty()
          ? OpenStatusReader(flags).and_then([](const auto& reader) { return reader->WhatIf(); })
          : snapshot::LoadRecording(flags.replay).map(status::Replay);
  if (!status) return ErrorOf(status);
  if (!flags.record.empty()) {
    if (auto saved = snapshot::SaveRecording(status->input, flags.record); !saved) return saved;
  }
  return Print(flags.json ? FormatJson(*status, Style::kIndented) : FormatPlan(*status));
}

Result<> Status(const Flags& flags) {
  const auto reader = OpenStatusReader(flags);
  if (!reader) return ErrorOf(reader);
  auto status = (*reader)->Present();
  if (!status) return ErrorOf(status);
  if (flags.watch) return Watch(**reader, std::move(status), flags.json);
  return Print(flags.json ? FormatJson(*status, Style::kIndented) : FormatStatus(*status));
}

}  // namespace giveway::cli
