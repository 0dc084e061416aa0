// The one TOML file: where the cluster and the board are, and how the cluster is shared.
#pragma once

#include <string>
#include <vector>

#include "agent/config/board_address.h"
#include "agent/config/cluster_access.h"
#include "agent/policy/settings.h"
#include "common/result.h"

namespace giveway::config {

struct Config {
  std::string path;  // absolute; empty if there is no file
  ClusterAccess cluster;
  std::string board_url;  // empty for the default
  policy::Settings settings;
  BoardAccess board_access;
  std::string mistake;  // if not empty: why this is not what the file says now
};

// Reads `flag_path`, or else $GIVEWAY_CONFIG, or else /etc/giveway/giveway.toml if that exists.
// With none of them, the defaults.
[[nodiscard]] Result<Config> Load(const std::string& flag_path);

// Leaves out the lines that have mistakes, for those who only show the cluster. Fails all the same
// if that could change which board is meant.
[[nodiscard]] Result<Config> LoadDespiteMistakes(const std::string& flag_path);

// Equal for equal settings, however they were spelt and ordered, and in every release that can read
// the file.
[[nodiscard]] std::string Hash(const policy::Settings& settings);

// Follows a configuration's file.
class Reloader {
 public:
  explicit Reloader(Config config);

  [[nodiscard]] const Config& Current() const { return config_; }

  // Costs one stat. True if Current() has changed. An edit is read once the file has been left
  // alone for half a second; a bad one keeps the old configuration, as its `mistake` says, and is
  // logged once.
  bool Poll();

 private:
  void KeepDespite(const std::string& mistake);

  Config config_;
  std::string read_;  // what stat said when the file was last read
};

}  // namespace giveway::config
