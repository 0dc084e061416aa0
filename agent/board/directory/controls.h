// The controls in a directory. One counts only if its file belongs to root or to a trusted account.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/board/control.h"
#include "agent/board/directory/folder.h"

namespace giveway::board {

class FolderControls {
 public:
  FolderControls(Folder& folder, std::vector<std::string> trust)
      : folder_(folder), trust_(std::move(trust)) {}

  [[nodiscard]] Result<std::vector<StoredControl>> Read();
  [[nodiscard]] Result<> Set(StoredControl stored);
  [[nodiscard]] Result<> Lift(const policy::Control& control);

 private:
  // By file name, of the files whose names begin with `stem`.
  Result<std::map<std::string, StoredControl>> Files(const std::string& stem);
  [[nodiscard]] bool Trusts(uid_t owner);

  Folder& folder_;
  std::vector<std::string> trust_;
};

}  // namespace giveway::board
