// The Spark settings that switch Giveway on, merged with those that are there already.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "common/result.h"
#include "common/spark_properties.h"

namespace giveway::setup {

struct Installation {
  std::string agent;
  std::string jar;
  std::string config;      // empty if there is no file
  std::string spark_home;  // empty if it is not known
  bool dry_run = false;
  bool shuffle_service = true;
  bool yarn_preemption = false;  // read YARN's announcements
  bool travels = false;          // to a driver in a YARN container
  std::string prepared;          // a folder from `giveway prepare`, if any
};

// Lists in `existing` are extended, and a switch that is set there is left as it is.
[[nodiscard]] SparkProperties SwitchOn(const Installation& here, const SparkProperties& existing);

// As lines for spark-defaults.conf.
[[nodiscard]] std::string FormatProperties(const SparkProperties& settings);

// Where Spark would look for its settings; empty if that is not known.
[[nodiscard]] std::filesystem::path ConfDir(const std::string& spark_home);

// The spark-defaults.conf that Spark would read; empty if there is none.
[[nodiscard]] Result<SparkProperties> ReadDefaults(const std::string& spark_home);

// `command` is spark-submit or one of Spark's shells, with its arguments. Returns it with Giveway's
// settings added after the user's own options.
[[nodiscard]] Result<std::vector<std::string>> SwitchOnFor(Installation installation,
                                                           std::vector<std::string> command);

}  // namespace giveway::setup
