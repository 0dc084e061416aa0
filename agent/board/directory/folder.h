// The files of a directory that others can write to as well.
//
// The directory is sticky, so only a file's owner can replace or remove it. Names end in a random
// part, so nobody can take one first.
#pragma once

#include <sys/stat.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "common/file.h"

namespace giveway::board {

inline constexpr std::string_view kFilePrefix = "giveway@";

[[nodiscard]] std::string RandomPart();

struct File {
  std::string name;
  UniqueFd fd;
  struct stat status{};

  [[nodiscard]] std::chrono::nanoseconds ModifiedAt() const;
  [[nodiscard]] std::chrono::milliseconds Age() const;
  [[nodiscard]] Result<std::string> Read(std::size_t max_bytes) const;
};

class Folder {
 public:
  explicit Folder(std::filesystem::path path) : path_(std::move(path)) {}

  [[nodiscard]] const std::filesystem::path& Path() const { return path_; }
  void Create() const;

  // Those that begin with kFilePrefix.
  [[nodiscard]] Result<std::set<std::string>> Names() const;
  // Only a plain file with one name: no link, pipe or device.
  [[nodiscard]] std::optional<File> OpenFile(const std::string& name) const;
  // All at once. Only an `urgent` write raises the event that others watch for.
  [[nodiscard]] Result<> Write(const std::string& name, std::string_view text, mode_t mode,
                               bool urgent) const;
  void Remove(const std::string& name) const;

  [[nodiscard]] std::optional<uid_t> UidOf(const std::string& account);

 private:
  std::filesystem::path path_;
  std::map<std::string, std::optional<uid_t>> uids_;
};

}  // namespace giveway::board
