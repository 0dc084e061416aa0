// The settings that a file with this text has.
#pragma once

#include "agent/config/config.h"
#include "tests/unit/config/scratch_file.h"

namespace giveway::config {

inline policy::Settings SettingsOf(std::string_view text) {
  const auto config = Load(ScratchFile(text).Path());
  EXPECT_TRUE(config) << config.error().message;
  return config.value_or(Config{}).settings;
}

}  // namespace giveway::config
