#include "agent/setup/commands.h"

#include <unistd.h>

#include <filesystem>

#include "agent/config/config.h"
#include "agent/setup/child.h"
#include "agent/setup/prepare.h"
#include "agent/setup/switch_on.h"
#include "common/file.h"
#include "common/json_fields.h"
#include "common/text.h"

namespace giveway::setup {
namespace {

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
Result<Installation> FindInstallation(const Options& options) {
  const auto config = config::Load(options.config);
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
  const auto prepared = options.prepared ? PreparedFolder(*options.prepared) : "";
  if (!prepared) return ErrorOf(prepared);
  const std::string launcher = options.command.empty() ? "spark-submit" : options.command.front();
  return Installation{.agent = agent,
                      .jar = jar,
                      .config = config->path,
                      .spark_home = FindSparkHome(launcher),
                      .dry_run = options.dry_run,
                      .shuffle_service = !options.no_shuffle_service,
                      .yarn_preemption = options.yarn_preemption,
                      .prepared = *prepared};
}

Result<> PrintCommand(const Installation& installation, const std::vector<std::string>& original) {
  const auto command = SwitchOnFor(installation, original);
  if (!command) return ErrorOf(command);
  json::Writer out;
  out.BeginObject();
  json::Write(out.Key("version"), 1);
  json::Write(out.Key("jar"), installation.jar);
  json::Write(out.Key("command"), *command);
  return Print(out.EndObject().Finish() + "\n");
}

}  // namespace

Result<> Conf(const Options& options) {
  const auto installation = FindInstallation(options);
  if (!installation) return ErrorOf(installation);
  const auto existing = ReadDefaults(installation->spark_home);
  if (!existing) return ErrorOf(existing);
  return Print((AppendsToAnOpenLine() ? "\n" : "") +
               FormatProperties(SwitchOn(*installation, *existing)));
}

Result<int> Run(const Options& options) {
  if (options.command.empty()) return Misuse("name the command: giveway run -- spark-submit ...");
  const auto installation = FindInstallation(options);
  if (!installation) return ErrorOf(installation);
  if (options.print) return PrintCommand(*installation, options.command).map([] { return 0; });
  std::vector<std::string> command = options.command;
  const auto program = FindProgram(command.front());
  if (!program) return ErrorOf(program);
  command.front() = *program;
  return SwitchOnFor(*installation, std::move(command)).and_then(RunChild);
}

Result<> Prepare(const Options& options) {
  const auto installation = FindInstallation(options);
  return installation.and_then(MakePrepared).and_then([&] {
    return Print(fmt::format(
        "{0} is ready. Make it on every node, at the same path, and then switch it on:\n"
        "  giveway conf --prepared {0} >> $SPARK_HOME/conf/spark-defaults.conf\n",
        Printable(installation->prepared)));
  });
}

}  // namespace giveway::setup
