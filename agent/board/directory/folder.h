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
#include <string>

#include "agent/board/directory/listing.h"
#include "common/file.h"

namespace giveway::board {

[[nodiscard]] std::string RandomPart();

struct File {
  std::string name;
  UniqueFd fd;
  struct stat status{};

  [[nodiscard]] std::chrono::nanoseconds ModifiedAt() const;
  [[nodiscard]] Result<std::string> Read(std::size_t max_bytes) const;
};

class Folder {
 public:
  explicit Folder(std::filesystem::path path) : path_(std::move(path)), listing_(path_) {}

  [[nodiscard]] const std::filesystem::path& Path() const { return path_; }
  void Create() const;

  [[nodiscard]] Listing& Contents() { return listing_; }
  // Only a plain file with one name: no link, pipe or device.
  [[nodiscard]] std::optional<File> OpenFile(const std::string& name) const;
  // All at once. Only an `urgent` write raises the event that others watch for.
  [[nodiscard]] Result<> Write(const std::string& name, std::string_view text, mode_t mode,
                               bool urgent) const;
  void Remove(const std::string& name) const;

  // A sign that needs no right to write, and goes with its process. Other hosts cannot see it, so
  // a folder on NFS always may be marked.
  void Mark();
  [[nodiscard]] bool MayBeMarked() const;

  // By the clock that stamps the files, which on NFS is the server's.
  [[nodiscard]] std::chrono::milliseconds AgeOf(const File& file);
  [[nodiscard]] std::optional<uid_t> UidOf(const std::string& account);

 private:
  [[nodiscard]] std::filesystem::path NewDraft() const;
  [[nodiscard]] std::chrono::nanoseconds MeasureSkew() const;

  std::filesystem::path path_;
  Listing listing_;
  UniqueFd mark_;
  std::chrono::nanoseconds skew_{0};  // how far the files' clock is ahead of this host's
  std::chrono::milliseconds skew_due_{0};
  std::map<std::string, std::optional<uid_t>> uids_;
};

}  // namespace giveway::board
