#include "agent/cli/commands.h"

#include <unistd.h>

#include <filesystem>
#include <thread>

#include "agent/cli/report.h"
#include "agent/cluster/yarn/hadoop_conf.h"
#include "agent/status/reader.h"
#include "common/environment.h"
#include "common/file.h"
#include "common/text.h"

namespace giveway::cli {
namespace {

using Style = json::Writer::Style;

Result<> Print(const std::string& text) { return WriteAll(STDOUT_FILENO, "the output", text); }

std::string Frame(const status::Status& status, bool json) {
  if (json) return FormatJson(status, Style::kCompact);
  const std::string text = FormatStatus(status);
  return isatty(STDOUT_FILENO) != 0 ? "\x1b[H\x1b[2J" + text : text + "\n";
}

// A cluster that stops answering is shown, and watched for its return.
Result<> Watch(status::Reader& reader, Result<status::Reading> reading, bool json) {
  for (;; reading = reader.Present()) {
    if (!reading) {
      fmt::print(stderr, "giveway: {}\n", Printable(reading.error().message));
    } else if (auto printed = Print(Frame(Summarize(*reading), json)); !printed) {
      return printed;
    }
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

// The files that `giveway plan` may read.
std::vector<std::string> InputsOf(const StatusOptions& options) {
  std::vector<std::string> inputs = Split(Variable("KUBECONFIG"), ':');
  const std::string named = options.config.empty() ? Variable("GIVEWAY_CONFIG") : options.config;
  inputs.insert(inputs.end(), {options.replay, named, Variable("HOME") + "/.kube/config"});
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(cluster::HadoopConfDir(), absent)) {
    if (entry.path().extension() == ".xml") inputs.push_back(entry.path());
  }
  // A pipe can be read only once.
  if (!named.empty() && !std::filesystem::is_regular_file(named, absent)) return inputs;
  if (const auto config = config::Load(named)) {
    const config::BoardAccess& board = config->board_access;
    inputs.insert(inputs.end(), {config->path, config->cluster.ca_file, board.ca_file,
                                 board.cert_file, board.key_file, board.password_file});
  }
  return inputs;
}

Result<> CheckRecordIsNoInput(const StatusOptions& options) {
  if (options.record.empty()) return {};
  for (const std::string& input : InputsOf(options)) {
    if (std::error_code absent; std::filesystem::equivalent(options.record, input, absent)) {
      return Misuse("--record would overwrite the input {}: name another file", input);
    }
  }
  return {};
}

}  // namespace

Result<> RunPlan(const StatusOptions& options) {
  if (auto checked = CheckRecordIsNoInput(options); !checked) return checked;
  const auto what_if = [](const auto& reader) { return reader->WhatIf(); };
  const auto reading = options.replay.empty()
                           ? status::Reader::Open(options.config, options.masters).and_then(what_if)
                           : snapshot::LoadRecording(options.replay).map(status::Replay);
  if (!reading) return ErrorOf(reading);
  if (!options.record.empty()) {
    if (auto saved = snapshot::SaveRecording(reading->input, options.record); !saved) return saved;
  }
  const status::Status status = Summarize(*reading);
  return Print(options.json ? FormatJson(status, Style::kIndented) : FormatPlan(status));
}

Result<> RunStatus(const StatusOptions& options) {
  const auto reader = status::Reader::Open(options.config, options.masters);
  if (!reader) return ErrorOf(reader);
  auto reading = (*reader)->Present();
  const std::string mistake = (*reader)->Configuration().mistake;
  if (!reading && mistake.empty()) return ErrorOf(reading);
  if (!reading) return Misuse("{}; and {}", mistake, reading.error().message);
  if (options.watch) return Watch(**reader, std::move(reading), options.json);
  const status::Status status = Summarize(*reading);
  auto printed = Print(options.json ? FormatJson(status, Style::kIndented) : FormatStatus(status));
  if (!printed || mistake.empty()) return printed;
  return Misuse("{}", mistake);
}

}  // namespace giveway::cli
