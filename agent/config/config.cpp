#include "agent/config/config.h"

#include <sys/stat.h>

#include <chrono>
#include <filesystem>
#include <optional>
#include <utility>

#include "agent/config/rules.h"
#include "agent/config/settings.h"
#include "agent/config/table.h"
#include "common/environment.h"
#include "common/json_fields.h"
#include "common/log.h"
#include "common/text.h"

namespace giveway::config {
namespace {

constexpr const char* kDefaultPath = "/etc/giveway/giveway.toml";
constexpr std::chrono::milliseconds kLeftAlone{500};

// Beside the configuration if it is there, and otherwise from the working directory.
std::string FindBeside(const std::filesystem::path& config_path, const std::string& name) {
  const std::filesystem::path beside = config_path.parent_path() / name;
  std::error_code absent;
  return std::filesystem::is_regular_file(beside, absent) ? beside.native() : name;
}

ClusterAccess ReadCluster(const Table& table, const std::string& path) {
  table.Expect({"url", "ca_file", "user", "service_only", "elastic", "node_wait"});
  std::vector<std::string> urls = table.Texts("url");
  for (const std::string& url : urls) {
    const std::string lower = Lower(url);
    if ((!lower.starts_with("http://") && !lower.starts_with("https://")) ||
        lower.ends_with("//")) {
      table.Refuse("url",
                   R"('url' must be the manager's web address, such as "http://master:8080")");
    }
  }
  return {.urls = std::move(urls),
          .ca_file = FindBeside(path, table.Text("ca_file").value_or("")),
          .user = table.Text("user").value_or(""),
          .service_only = table.Bool("service_only").value_or(false)};
}

void ReadBoard(const Table& table, Config& config) {
  table.Expect(
      {"url", "ca_file", "cert_file", "key_file", "user", "password_file", "trust", "by_account"});
  config.board_url = table.Text("url").value_or("");
  const auto address = ParseBoardAddress(config.board_url);
  if (!address) table.Refuse("url", address.error().message);
  for (const std::string& key : table.Keys()) {
    using Kind = BoardAddress::Kind;
    const bool also_directory = key == "trust";
    const bool applies = key == "url" || address->kind == Kind::kEtcd ||
                         (also_directory && address->kind == Kind::kDirectory);
    if (!applies) {
      table.Refuse(key, fmt::format("'{}' is only for a board {}: remove it, or correct 'url'", key,
                                    also_directory ? "in a directory or on etcd" : "on etcd"));
    }
  }
  for (const auto& [one, other] : {std::pair("cert_file", "key_file"), {"user", "password_file"}}) {
    if (table.Has(one) != table.Has(other)) {
      table.Refuse(table.Has(one) ? one : other,
                   fmt::format("'{}' and '{}' go together: set both", one, other));
    }
  }
  // An agent's working directory is its driver's.
  const auto file = [&](std::string_view key) -> std::string {
    const std::string name = table.Text(key).value_or("");
    return name.empty() ? "" : std::filesystem::path(config.path).parent_path() / name;
  };
  config.board_access = {.ca_file = file("ca_file"),
                         .cert_file = file("cert_file"),
                         .key_file = file("key_file"),
                         .user = table.Text("user").value_or(""),
                         .password_file = file("password_file"),
                         .trust = table.Texts("trust"),
                         .by_account = table.Bool("by_account").value_or(false)};
}

Result<Config> LoadFile(const std::string& path, const MaySkip& may_skip = nullptr) {
  std::optional<Config> whole;
  const auto read_root = [&](const Table& root) {
    std::error_code no_working_directory;
    Config config{.path = std::filesystem::absolute(path, no_working_directory)};
    // The version first: a newer version's keys are no misspellings.
    config.settings = ReadSettings(root);
    root.Expect(TopLevelKeys());
    config.cluster = ReadCluster(root.Child("cluster"), config.path);
    config.cluster.unix_groups = UnixGroupsOf(config.settings);
    ReadBoard(root.Child("board"), config);
    whole = std::move(config);
  };
  const auto read = ReadToml(path, read_root, may_skip);
  if (!whole) return ErrorOf(read);
  if (!read) whole->mistake = read.error().message;
  return std::move(*whole);
}

Result<Config> FindAndLoad(const std::string& flag_path, const MaySkip& may_skip) {
  const std::string named = flag_path.empty() ? Variable("GIVEWAY_CONFIG") : flag_path;
  if (!named.empty()) return LoadFile(named, may_skip);
  // A file that is there but out of reach must not pass for an absent one.
  std::error_code error;
  if (std::filesystem::exists(kDefaultPath, error) || error)
    return LoadFile(kDefaultPath, may_skip);
  return Config{};
}

// On the wrong board every application would seem to have no agent. A misspelt header shows only
// by the keys under it. And a later version's file may mean anything.
bool SaysNothingOfTheBoard(std::string_view header, std::string_view text) {
  const auto has = [](std::string_view all, std::string_view part) {
    return all.find(part) != std::string_view::npos;
  };
  const bool address = has(text, "url") || has(text, "://");
  const std::string_view key = text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
  return !has(header, "[board") && !key.starts_with("board") && !key.starts_with("version") &&
         (!address || header.starts_with("[cluster]"));
}

}  // namespace

Result<Config> Load(const std::string& flag_path) { return FindAndLoad(flag_path, nullptr); }

Result<Config> LoadDespiteMistakes(const std::string& flag_path) {
  return FindAndLoad(flag_path, SaysNothingOfTheBoard);
}

Reloader::Reloader(Config config) : config_(std::move(config)) {}

void Reloader::KeepDespite(const std::string& mistake) {
  if (std::exchange(config_.mistake, mistake) == mistake) return;
  log::Warning("the configuration stays as it was until the file is corrected: {}", mistake);
}

bool Reloader::Poll() {
  const std::string path = config_.path.empty() ? kDefaultPath : config_.path;
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (!exists && config_.path.empty()) return false;
  // A pipe was read once and for all.
  if (exists && !S_ISREG(status.st_mode)) return false;
  const auto modified = std::chrono::seconds(status.st_mtim.tv_sec) +
                        std::chrono::nanoseconds(status.st_mtim.tv_nsec);
  std::string identity =
      fmt::format("{} {} {} {}.{}", status.st_ino, status.st_size, modified.count(),
                  status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  const auto age = std::chrono::system_clock::now().time_since_epoch() - modified;
  if (identity == read_ || std::chrono::abs(age) < kLeftAlone) return false;
  read_ = std::move(identity);

  auto loaded = LoadFile(path);
  if (!loaded) {
    KeepDespite(loaded.error().message);
    return false;
  }
  if (json::Encode(loaded->settings) == json::Encode(config_.settings) &&
      loaded->cluster == config_.cluster && loaded->board_url == config_.board_url) {
    if (!std::exchange(config_.mistake, "").empty()) log::Info("{} can be used again", path);
    return false;
  }
  if (status.st_size == 0) {
    KeepDespite(path + " is empty; for the defaults, write version = 1");
    return false;
  }
  config_ = std::move(*loaded);
  log::Info("read {} again: the configuration's hash is now {}", path, Hash(config_.settings));
  return true;
}

}  // namespace giveway::config
