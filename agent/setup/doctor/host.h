// What Linux shows of this host: processes, ports, users and files. All of it only reads.
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include <ctime>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace giveway::doctor {

// The names are those of the program or of its main class.
inline constexpr std::string_view kSidecar = "giveway-shuffle";
inline constexpr std::string_view kMaster = "org.apache.spark.deploy.master.Master";
inline constexpr std::string_view kWorker = "org.apache.spark.deploy.worker.Worker";
inline constexpr std::string_view kSparkService = "org.apache.spark.deploy.ExternalShuffleService";
inline constexpr std::string_view kNodeManager =
    "org.apache.hadoop.yarn.server.nodemanager.NodeManager";

struct Process {
  pid_t id = 0;
  uid_t user = 0;
  std::vector<std::string> words;

  [[nodiscard]] bool Is(std::string_view name) const;
  // What follows a JVM's main class.
  [[nodiscard]] std::vector<std::string> ArgumentsOf(std::string_view main_class) const;
  // The value of the last `NAME VALUE` or `NAME=VALUE`, such as --port or -Dspark.local.dir.
  [[nodiscard]] std::optional<std::string> Flag(std::string_view name) const;
  // The systemd service that it runs in, if any.
  [[nodiscard]] std::string Unit() const;
  [[nodiscard]] std::time_t StartedAt() const;

  // Only root and the process's own user can tell these.
  [[nodiscard]] std::optional<std::map<std::string, std::string>> Environment() const;
  [[nodiscard]] bool ProgramWasReplaced() const;
  [[nodiscard]] bool Holds(const std::string& socket) const;
};

// Without those that are known to be in another network, such as a container's.
[[nodiscard]] std::vector<Process> ListProcesses();
[[nodiscard]] const Process* FindProcess(const std::vector<Process>& all, std::string_view name);

struct Listener {
  uid_t user = 0;
  std::string socket;
};

[[nodiscard]] std::optional<Listener> ListenerOn(int port);
[[nodiscard]] bool Accepts(const std::string& host, const std::string& port);

[[nodiscard]] std::string UserName(uid_t user);
[[nodiscard]] std::optional<uid_t> UserId(const std::string& name);
[[nodiscard]] bool IsMember(uid_t user, gid_t group);

[[nodiscard]] std::optional<struct stat> StatusOf(const std::filesystem::path& path);
// `path`, or the closest folder above it that is there.
[[nodiscard]] std::filesystem::path NearestExisting(std::filesystem::path path);
// Empty unless it is a plain file of at most 4 MiB that can be read.
[[nodiscard]] std::string TextOf(const std::filesystem::path& file);
// Sorted. Empty if it cannot be read.
[[nodiscard]] std::vector<std::filesystem::path> EntriesOf(const std::filesystem::path& folder);

}  // namespace giveway::doctor
