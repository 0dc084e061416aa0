#include "agent/board/directory/controls.h"

#include <unistd.h>

#include <algorithm>

namespace giveway::board {
namespace {

// Not kFilePrefix: agents remove their own account's old files of that name.
constexpr const char* kControlPrefix = "giveway-control@";
static_assert(std::string_view(kControlPrefix).starts_with(kListedPrefix));

std::string ControlStem(const policy::Control& control) {
  return kControlPrefix + ControlName(control) + "@";
}

}  // namespace

Result<std::vector<StoredControl>> FolderControls::Read() {
  const auto files = Files(kControlPrefix);
  if (!files) return ErrorOf(files);
  std::map<std::string, StoredControl> newest;
  for (const auto& [name, stored] : *files) {
    StoredControl& held = newest[ControlName(stored.control)];
    if (stored.sequence >= held.sequence) held = stored;
  }
  std::vector<StoredControl> controls;
  for (auto& [name, stored] : newest) {
    if (!stored.lifted) controls.push_back(std::move(stored));
  }
  return controls;
}

Result<> FolderControls::Set(StoredControl stored) {
  if (!Trusts(geteuid())) {
    return Misuse("only root and the accounts in [board] trust may do that: use sudo");
  }
  folder_.Create();
  const std::string stem = ControlStem(stored.control);
  const auto older = Files(stem);
  if (!older) return ErrorOf(older);
  for (const auto& [name, each] : *older) {
    stored.sequence = std::max(stored.sequence, each.sequence + 1);
  }
  auto written = folder_.Write(stem + RandomPart(), EncodeControl(stored), 0644, false);
  if (!written) return written;
  for (const auto& [name, each] : *older) folder_.Remove(name);
  return {};
}

Result<> FolderControls::Lift(const policy::Control& control) {
  if (auto set = Set({.control = control, .lifted = true}); !set) return set;
  const auto left = Files(ControlStem(control));
  if (!left) return ErrorOf(left);
  // It has to stay for as long as another account's file does.
  if (left->size() == 1 && left->begin()->second.lifted) folder_.Remove(left->begin()->first);
  return {};
}

Result<std::map<std::string, StoredControl>> FolderControls::Files(const std::string& stem) {
  std::map<std::string, StoredControl> files;
  // A file that has gone since the listing may have been replaced by one that is not in it.
  for (int listings = 0, gone = 1; gone > 0 && listings < 2; ++listings) {
    if (const auto updated = folder_.Contents().Update(); !updated) return ErrorOf(updated);
    files.clear();
    gone = 0;
    for (const std::string& name : folder_.Contents().Names(stem)) {
      const auto file = folder_.OpenFile(name);
      if (!file) ++gone;
      if (!file || !Trusts(file->status.st_uid) || (file->status.st_mode & 022) != 0) {
        folder_.Contents().SetAside(name);
      } else if (auto stored = file->Read(kMaxControlBytes).and_then(DecodeControl)) {
        files[name] = std::move(*stored);
      }
    }
  }
  return files;
}

// By name, and not by "*", which is there to let all accounts share one view.
bool FolderControls::Trusts(uid_t owner) {
  return owner == 0 || std::ranges::any_of(trust_, [&](const std::string& account) {
           return folder_.UidOf(account) == owner;
         });
}

}  // namespace giveway::board
