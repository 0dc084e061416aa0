// A file that a test writes, and that is gone after it.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <string>
#include <string_view>

#include "common/file.h"

namespace giveway::config {

class ScratchFile {
 public:
  explicit ScratchFile(std::string_view text) {
    static int count = 0;
    path_ = fmt::format("{}giveway-{}-{}.toml", testing::TempDir(), getpid(), ++count);
    Write(text);
  }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() { unlink(path_.c_str()); }

  void Write(std::string_view text) const { EXPECT_TRUE(WriteFile(path_, text)); }
  [[nodiscard]] const std::string& Path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace giveway::config
