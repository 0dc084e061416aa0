// Whether executors find a shuffle service that can read their files.
#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <set>
#include <thread>

#include "agent/driver/setting.h"
#include "agent/http/client.h"
#include "agent/setup/doctor/daemons.h"
#include "agent/setup/doctor/rights.h"
#include "agent/setup/doctor/site.h"
#include "agent/setup/doctor/yarn.h"
#include "common/json_fields.h"

namespace giveway::doctor {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kHealthTimeout{5};
constexpr std::size_t kNodesAskedAtOnce = 32;
constexpr std::string_view kServiceOff = "spark.shuffle.service.enabled=false";
constexpr std::string_view kFetchRdd = "spark.shuffle.service.fetch.rdd.enabled";

struct SidecarHealth {
  std::string status;
  std::string problem;
  std::string version;
  int port = 0;
  std::vector<std::string> roots;
  std::optional<bool> authenticate;

  static void Fields(auto& self, auto&& field) {
    field("status", self.status);
    field("problem", self.problem);
    field("version", self.version);
    field("port", self.port);
    field("roots", self.roots);
    field("authenticate", self.authenticate);
  }
};

Result<SidecarHealth> AskSidecar(const Process& sidecar) {
  std::string host = sidecar.Flag("--admin-bind").value_or("127.0.0.1");
  if (host == "0.0.0.0") host = "127.0.0.1";
  if (host.find(':') != std::string::npos) host = host == "::" ? "[::1]" : "[" + host + "]";
  const auto url =
      fmt::format("http://{}:{}/health", host, sidecar.Flag("--admin-port").value_or("7338"));
  return http::Client({.timeout = kHealthTimeout}).Get(url).and_then([](const http::Reply& reply) {
    return json::Decode<SidecarHealth>(reply.body);
  });
}

bool IsBeneath(const std::string& dir, const std::string& root) {
  const auto real = [](const std::string& path) {
    std::error_code error;
    const fs::path resolved = fs::weakly_canonical(path, error);
    return ((error ? fs::path(path) : resolved) / "").native();
  };
  return real(dir).starts_with(real(root));
}

// It stops at a screenful, because each silent host costs a timeout.
std::set<std::string> HostsWithoutService(const std::vector<std::string>& hosts, int port) {
  std::set<std::string> silent;
  std::mutex mutex;
  std::atomic<std::size_t> next = 0;
  const auto ask = [&] {
    for (std::size_t i = next++; i < hosts.size(); i = next++) {
      if (Accepts(hosts[i], std::to_string(port))) continue;
      const std::scoped_lock lock(mutex);
      silent.insert(hosts[i]);
      return;
    }
  };
  std::vector<std::jthread> askers(std::min(kNodesAskedAtOnce, hosts.size()));
  for (std::jthread& asker : askers) asker = std::jthread(ask);
  askers.clear();
  return silent;
}

int ShufflePort(const Site& site) {
  constexpr const char* kKey = "spark.shuffle.service.port";
  std::string port = driver::Setting(*site.defaults, kKey);
  if (port.empty() && site.hadoop) port = cluster::HadoopSetting(*site.hadoop, kKey);
  const auto number = ParseInt(port).value_or(0);
  return number > 0 && number < 65536 ? static_cast<int>(number) : 7337;
}

class ShuffleExamination {
 public:
  ShuffleExamination(const Site& site, Findings& findings)
      : site_(site),
        findings_(findings),
        settings_(IntendedSettings(site)),
        on_yarn_(site.kind == config::ManagerKind::kYarn),
        port_(ShufflePort(site)),
        worker_(FindProcess(site.processes, on_yarn_ ? kNodeManager : kWorker)) {}

  void Run() {
    if (!driver::IsOn(settings_, "spark.shuffle.service.enabled")) {
      return findings_.Conclude("applications use no service, so blocks move to other executors");
    }
    if (on_yarn_ && !site_.hadoop) return findings_.Skip("it needs yarn-site.xml");
    if (on_yarn_ && !CheckAuxiliaryService(site_, findings_)) {
      return findings_.Conclude("the NodeManagers' own service" + CheckOtherNodes());
    }
    FindSidecar();
    CheckSecretFile();
    CheckLocalDirs();
    const std::string here = CheckPort();
    findings_.Conclude(findings_.Failed() ? here : here + CheckOtherNodes());
  }

 private:
  // Of several, the one on the applications' port.
  void FindSidecar() {
    for (const Process& process : site_.processes) {
      if (!process.Is(kSidecar)) continue;
      auto health = AskSidecar(process);
      const bool serves = health && health->port == port_;
      if (sidecar_ == nullptr || serves) std::tie(sidecar_, health_) = std::pair(&process, health);
      if (serves) return;
    }
  }

  [[nodiscard]] std::string WorkerSetting(std::string_view key) const {
    const auto own = worker_ != nullptr ? worker_->Flag(fmt::format("-D{}", key)) : std::nullopt;
    return own.value_or(driver::Setting(*site_.defaults, key));
  }

  // Empty if they cannot be told.
  [[nodiscard]] std::vector<std::string> LocalDirs() const {
    if (on_yarn_) return NodeManagerDirs(site_);
    const auto variable = WorkerLocalDirs(site_);
    for (const std::string& list : {variable.value_or(""), WorkerSetting("spark.local.dir")}) {
      if (!list.empty()) return Split(list, ',');
    }
    if (!variable || worker_ == nullptr) return {};
    return {worker_->Flag("-Djava.io.tmpdir").value_or("/tmp")};
  }

  [[nodiscard]] std::vector<std::string> DirsOutsideRoots() const {
    if (!health_) return LocalDirs();
    auto dirs = health_->roots.empty() ? std::vector<std::string>() : LocalDirs();
    std::erase_if(dirs, [&](const std::string& dir) {
      return std::ranges::any_of(health_->roots,
                                 [&](const auto& root) { return IsBeneath(dir, root); });
    });
    return dirs;
  }

  // One fix meets all the sidecar's needs, so that it restarts once.
  [[nodiscard]] Commands BringUpSidecar(int port, const Process* running) const {
    SidecarNeeds needs{.user = DaemonUser(site_), .port = port};
    if (on_yarn_) needs.yarn_socket = YarnSocket(site_);
    const bool has_root_flags = running != nullptr && running->Flag("--root");
    if (running == nullptr || health_) needs.roots = DirsOutsideRoots();
    // One that was started by hand may owe its roots to an environment that is about to be lost.
    const bool keeps_its_own =
        needs.roots.empty() && running != nullptr && running->Unit() == "giveway-shuffle.service";
    if (health_ && !has_root_flags && !keeps_its_own) needs.roots = health_->roots + needs.roots;
    if (on_yarn_ && !has_root_flags) needs.roots = LocalDirs();
    return StartSidecar(site_, needs, running);
  }

  // Without the rights to see who holds the socket, its user has to tell.
  [[nodiscard]] const Process* HolderOf(const Listener& listener) const {
    if (health_ && health_->port == port_) return sidecar_;
    for (const Process& process : site_.processes) {
      if (process.user == listener.user && process.Holds(listener.socket)) return &process;
    }
    if (geteuid() == 0 || geteuid() == listener.user) return nullptr;
    const bool worker_serves =
        worker_ != nullptr && Lower(WorkerSetting("spark.shuffle.service.enabled")) == "true";
    for (const Process* suspect :
         {FindProcess(site_.processes, kSparkService), worker_serves ? worker_ : nullptr,
          health_ ? nullptr : sidecar_}) {
      if (suspect != nullptr && suspect->user == listener.user) return suspect;
    }
    return nullptr;
  }

  // Returns what serves this host.
  std::string CheckPort() {
    const auto listener = ListenerOn(port_);
    const Process* holder = listener ? HolderOf(*listener) : nullptr;
    const bool sidecar_wanted = sidecar_ != nullptr || IsSidecarEnabled();
    if (holder != nullptr && (holder->Is(kWorker) || holder->Is(kSparkService))) {
      if (sidecar_wanted) {
        ReportClash(*holder);
      } else if (holder == worker_) {
        CheckServiceInWorker();
      }
      return fmt::format("Spark's own service on port {}", port_);
    }
    // A container, or /proc's hidepid, can keep a sidecar's process out of sight.
    if (listener && holder == nullptr && sidecar_ == nullptr) {
      const auto health = AskSidecar(Process());
      if (health && health->port == port_ && health->status == "ok") {
        return fmt::format("giveway-shuffle {} on port {}, out of sight", health->version, port_);
      }
    }
    const bool runs_executors = worker_ != nullptr || sidecar_wanted;
    if (!runs_executors && (site_.view || listener)) return "no executors run here";

    if (listener && (holder == nullptr || holder != sidecar_)) {
      ReportPortTaken(*listener, holder);
    } else if (sidecar_ != nullptr) {
      CheckSidecar();
    } else {
      findings_.Add(runs_executors ? State::kFault : State::kWarning, "no-shuffle-service",
                    fmt::format("nothing listens on port {}, so no executor that needs a shuffle "
                                "service can start here",
                                port_),
                    {"Start the sidecar; if it does not stay up, its log says why",
                     BringUpSidecar(port_, nullptr)});
    }
    if (!on_yarn_) CheckWorkerLeavesPort();
    return fmt::format("giveway-shuffle {} on port {}", health_ ? health_->version : "", port_);
  }

  void ReportClash(const Process& holder) {
    const Commands free_port = holder.Is(kWorker)
                                   ? SetForWorker(site_, kServiceOff) + RestartWorker(site_, holder)
                                   : StopSparkDaemon(holder) + SetForWorker(site_, kServiceOff);
    findings_.Fail("port-clash",
                   fmt::format("Spark's own shuffle service (process {}) holds port {}, so the "
                               "sidecar cannot have it",
                               holder.id, port_),
                   {"When this node is idle, switch Spark's off and start the sidecar",
                    free_port + BringUpSidecar(port_, health_ ? sidecar_ : nullptr)});
  }

  void ReportPortTaken(const Listener& listener, const Process* holder) {
    int port = port_ + 100;
    while (ListenerOn(port)) ++port;
    const std::string who = holder != nullptr
                                ? fmt::format("{} (process {})", holder->words.front(), holder->id)
                                : "a program of " + UserName(listener.user);
    findings_.Fail(
        "port-taken", fmt::format("{} holds the shuffle port, {}", who, port_),
        {"End that program, or use another port on every host",
         AppendLines(site_.DefaultsFile(), {fmt::format("spark.shuffle.service.port {}", port)}) +
             BringUpSidecar(port, health_ ? sidecar_ : nullptr)});
  }

  // The Worker reads spark-defaults.conf too, where the service is on for the applications' sake.
  void CheckWorkerLeavesPort() {
    const bool has_flag =
        worker_ != nullptr && worker_->Flag("-Dspark.shuffle.service.enabled") == "false";
    if (has_flag || IsSetForWorker(site_, kServiceOff)) return;
    findings_.Add(worker_ != nullptr ? State::kFault : State::kWarning, "worker-would-clash",
                  fmt::format("at its next start a Worker tries to open a shuffle service of its "
                              "own on port {}, and dies",
                              port_),
                  {"Switch that off for the Worker alone", SetForWorker(site_, kServiceOff)});
  }

  void CheckServiceInWorker() {
    if (!driver::IsOn(settings_, kFetchRdd)) return;
    const auto file = StatusOf(site_.DefaultsFile());
    const bool on = Lower(WorkerSetting(kFetchRdd)) == "true";
    const bool may_predate = !worker_->Flag(fmt::format("-D{}", kFetchRdd)) && file &&
                             file->st_mtime > worker_->StartedAt() + 1;
    if (on && !may_predate) return;
    findings_.Add(
        on ? State::kWarning : State::kFault, "worker-deletes-parked",
        fmt::format("the Worker {} started without {}, and then its shuffle service "
                    "deletes parked blocks",
                    on ? "may have" : "was", kFetchRdd),
        {"When this node is idle, restart it with that setting",
         SetForWorker(site_, fmt::format("{}=true", kFetchRdd)) + RestartWorker(site_, *worker_)});
  }

  void CheckSidecar() {
    const auto report = [&](State state, Fault fault, std::string message, const char* advice) {
      findings_.Add(state, fault, std::move(message), {advice, BringUpSidecar(port_, sidecar_)});
    };
    if (!health_ || health_->status != "ok") {
      return report(State::kFault, "sidecar-unwell",
                    fmt::format("the sidecar (process {}): {}", sidecar_->id,
                                health_ ? health_->problem : health_.error().message),
                    "Mend what that names, if anything, and restart it");
    }
    if (health_->port != port_) {
      return report(State::kFault, "sidecar-port",
                    fmt::format("the sidecar listens on port {}, and applications use {}",
                                health_->port, port_),
                    "Restart it on theirs");
    }
    if (worker_ != nullptr && sidecar_->user != 0 && sidecar_->user != worker_->user) {
      return report(
          State::kFault, "sidecar-user",
          fmt::format("the sidecar runs as {}, who cannot read the files of {}'s executors",
                      UserName(sidecar_->user), UserName(worker_->user)),
          "Restart it as that user");
    }
    if (const auto outside = DirsOutsideRoots(); !outside.empty()) {
      return report(State::kFault, "sidecar-roots",
                    fmt::format("the sidecar refuses executors in {}, because its roots are {}",
                                fmt::join(outside, ", "), fmt::join(health_->roots, ", ")),
                    "Restart it with those directories");
    }
    const bool authenticate = driver::IsOn(settings_, "spark.authenticate");
    if (authenticate && !health_->authenticate.value_or(true)) {
      return report(
          State::kFault, "sidecar-authentication",
          "applications have spark.authenticate on, and the sidecar has not",
          "Restart it with their settings, and with _SPARK_AUTH_SECRET if they hold no secret");
    }
    if (health_->version != GIVEWAY_VERSION || sidecar_->ProgramWasReplaced()) {
      report(State::kWarning, "sidecar-outdated",
             fmt::format("the sidecar that runs ({}) is not the one that is installed",
                         health_->version),
             "Restart it; running jobs do not notice");
    }
  }

  void CheckLocalDirs() {
    if (worker_ == nullptr) return;
    if (LocalDirs().empty()) {
      findings_.Skip(fmt::format("only root and {} can see the Worker's local directories",
                                 UserName(worker_->user)));
    }
    for (const fs::path dir : LocalDirs()) {
      Commands commands = OpenTheWay(dir, worker_->user);
      if (!Allows(NearestExisting(dir), worker_->user, W_OK | X_OK)) {
        commands = commands + Commands{AsRoot({"mkdir", "-p", dir}),
                                       AsRoot({"chown", UserName(worker_->user), dir}),
                                       AsRoot({"chmod", "u+rwx", dir})};
      }
      if (commands.empty()) continue;
      findings_.Fail("local-dir-rights",
                     fmt::format("executors run as {}, who cannot write to {}",
                                 UserName(worker_->user), dir.native()),
                     {"Give it to that user", commands});
    }
  }

  void CheckSecretFile() {
    auto variables = ParseSparkProperties(TextOf(kSidecarEnvironmentFile));
    if (variables["_SPARK_AUTH_SECRET"].empty() || !Allows(kSidecarEnvironmentFile, kAnybody, R_OK))
      return;
    findings_.Fail("secret-exposed",
                   fmt::format("every user can read the secret in {}", kSidecarEnvironmentFile),
                   {"Close the file, and consider a new secret",
                    {AsRoot({"chmod", "600", kSidecarEnvironmentFile})}});
  }

  // Returns words to add to the conclusion.
  std::string CheckOtherNodes() {
    if (!site_.view || site_.view->nodes.empty()) return "";
    std::set<std::string> hosts;
    for (const policy::Node& node : site_.view->nodes) hosts.insert(node.host);
    const auto silent = HostsWithoutService({hosts.begin(), hosts.end()}, port_);
    if (!silent.empty()) {
      findings_.Fail(
          "node-without-service",
          fmt::format("no shuffle service answers on port {} of {}{}", port_,
                      fmt::join(silent, ", "),
                      silent.size() == kNodesAskedAtOnce ? ", and perhaps more" : ""),
          {"Unless a firewall or --bind is in the way, do on each what this prints there",
           {"giveway doctor"}});
    }
    return fmt::format("; a service answers on {} of {}", hosts.size(),
                       Count(std::ssize(hosts), "host"));
  }

  const Site& site_;
  Findings& findings_;
  const SparkProperties settings_;
  const bool on_yarn_;
  const int port_;
  const Process* const worker_;  // or the NodeManager
  const Process* sidecar_ = nullptr;
  Result<SidecarHealth> health_ = Failure("no sidecar runs");
};

}  // namespace

void CheckShuffle(Site& site, Findings& findings) {
  if (!site.defaults) return findings.Skip("it needs Spark's settings");
  if (site.kind == config::ManagerKind::kKubernetes) {
    return findings.Conclude("Spark uses no service on Kubernetes");
  }
  ShuffleExamination(site, findings).Run();
}

}  // namespace giveway::doctor
