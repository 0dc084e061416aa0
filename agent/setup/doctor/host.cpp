#include "agent/setup/doctor/host.h"

#include <grp.h>
#include <netdb.h>
#include <pwd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "common/file.h"
#include "common/text.h"

namespace giveway::doctor {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxTextBytes = 4 << 20;
constexpr std::size_t kMaxSocketTableBytes = 256 << 20;
constexpr timeval kConnectTimeout{.tv_sec = 3};

fs::path ProcFile(pid_t id, const char* name) { return fmt::format("/proc/{}/{}", id, name); }

std::string LinkTarget(const fs::path& link) {
  std::error_code not_ours_to_see;
  return fs::read_symlink(link, not_ours_to_see);
}

}  // namespace

bool Process::Is(std::string_view name) const {
  const fs::path program = fs::path(words.front()).filename();
  // A NodeManager runs the sidecar's program too, to reach the sidecar.
  if (name == kSidecar && Flag("--yarn-relay")) return false;
  return program == name || (program == "java" && std::ranges::find(words, name) != words.end());
}

std::vector<std::string> Process::ArgumentsOf(std::string_view main_class) const {
  const auto found = std::ranges::find(words, main_class);
  return {found == words.end() ? found : found + 1, words.end()};
}

std::optional<std::string> Process::Flag(std::string_view name) const {
  std::optional<std::string> value;
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i] == name && i + 1 < words.size()) value = words[i + 1];
    if (words[i].starts_with(std::string(name) + "=")) value = words[i].substr(name.size() + 1);
  }
  return value;
}

std::string Process::Unit() const {
  for (const std::string& group : Split(TextOf(ProcFile(id, "cgroup")), '\n')) {
    if (group.ends_with(".service") && group.find(":/system.slice/") != std::string::npos) {
      return fs::path(group).filename();
    }
  }
  return "";
}

std::time_t Process::StartedAt() const {
  constexpr std::size_t kStartField = 19;  // after the name, which may hold spaces
  const std::string stat = TextOf(ProcFile(id, "stat"));
  const auto fields = Split(stat.substr(stat.rfind(')') + 1), ' ');
  if (fields.size() <= kStartField) return 0;
  timespec up{};
  clock_gettime(CLOCK_BOOTTIME, &up);
  return std::time(nullptr) - up.tv_sec +
         ParseInt(fields[kStartField]).value_or(0) / sysconf(_SC_CLK_TCK);
}

std::optional<std::map<std::string, std::string>> Process::Environment() const {
  const auto text = ReadFile(ProcFile(id, "environ"), kMaxTextBytes);
  if (!text) return std::nullopt;
  std::map<std::string, std::string> variables;
  for (const std::string& pair : Split(*text, '\0')) {
    variables[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
  }
  return variables;
}

bool Process::ProgramWasReplaced() const {
  return LinkTarget(ProcFile(id, "exe")).ends_with(" (deleted)");
}

bool Process::Holds(const std::string& socket) const {
  return std::ranges::any_of(EntriesOf(ProcFile(id, "fd")),
                             [&](const fs::path& link) { return LinkTarget(link) == socket; });
}

std::vector<Process> ListProcesses() {
  const std::string our_network = LinkTarget("/proc/self/ns/net");
  std::vector<Process> processes;
  for (const fs::path& folder : EntriesOf("/proc")) {
    const auto id = ParseInt(folder.filename().native());
    const auto status = StatusOf(folder);
    if (!id || !status) continue;
    const std::string network = LinkTarget(folder / "ns/net");
    auto words = Split(TextOf(folder / "cmdline"), '\0');
    if (words.empty() || (!network.empty() && network != our_network)) continue;
    processes.push_back({static_cast<pid_t>(*id), status->st_uid, std::move(words)});
  }
  return processes;
}

const Process* FindProcess(const std::vector<Process>& all, std::string_view name) {
  const auto found = std::ranges::find_if(all, [&](const Process& each) { return each.Is(name); });
  return found == all.end() ? nullptr : &*found;
}

std::optional<Listener> ListenerOn(int port) {
  enum Column { kAddress = 1, kState = 3, kUser = 7, kInode = 9 };
  constexpr std::string_view kListening = "0A";
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    for (const auto& line : Split(ReadFile(table, kMaxSocketTableBytes).value_or(""), '\n')) {
      const auto row = Split(line, ' ');
      if (row.size() > kInode && row[kState] == kListening &&
          row[kAddress].ends_with(fmt::format(":{:04X}", port))) {
        return Listener{static_cast<uid_t>(ParseInt(row[kUser]).value_or(0)),
                        fmt::format("socket:[{}]", row[kInode])};
      }
    }
  }
  return std::nullopt;
}

bool Accepts(const std::string& host, const std::string& port) {
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const std::string name = bracketed ? host.substr(1, host.size() - 2) : host;
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(name.c_str(), port.c_str(), &hints, &found) != 0) return false;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(found, freeaddrinfo);
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    const UniqueFd probe(socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    setsockopt(probe.Get(), SOL_SOCKET, SO_SNDTIMEO, &kConnectTimeout, sizeof kConnectTimeout);
    if (connect(probe.Get(), each->ai_addr, each->ai_addrlen) == 0) return true;
  }
  return false;
}

std::string UserName(uid_t user) {
  const passwd* entry = getpwuid(user);
  return entry != nullptr ? entry->pw_name : std::to_string(user);
}

std::optional<uid_t> UserId(const std::string& name) {
  const passwd* entry = getpwnam(name.c_str());
  return entry != nullptr ? std::optional(entry->pw_uid) : std::nullopt;
}

bool IsMember(uid_t user, gid_t group) {
  const passwd* entry = getpwuid(user);
  if (entry == nullptr) return false;
  int count = 65536;
  std::vector<gid_t> groups(count);
  getgrouplist(entry->pw_name, entry->pw_gid, groups.data(), &count);
  groups.resize(count);
  return std::ranges::find(groups, group) != groups.end();
}

std::optional<struct stat> StatusOf(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? std::optional(status) : std::nullopt;
}

fs::path NearestExisting(fs::path path) {
  while (!StatusOf(path) && path.has_relative_path()) path = path.parent_path();
  return path;
}

std::string TextOf(const fs::path& file) {
  const auto status = StatusOf(file);
  return status && S_ISREG(status->st_mode) ? ReadFile(file, kMaxTextBytes).value_or("") : "";
}

std::vector<fs::path> EntriesOf(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator each(folder, error), end; !error && each != end;
       each.increment(error)) {
    entries.push_back(each->path());
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace giveway::doctor
