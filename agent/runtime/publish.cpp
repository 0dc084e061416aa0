#include "agent/runtime/publish.h"

#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "agent/board/leases/store.h"
#include "agent/cluster/yarn/hadoop_conf.h"
#include "agent/config/config.h"
#include "agent/kube/credentials.h"
#include "agent/runtime/wakeups.h"
#include "agent/status/publisher_admin.h"
#include "agent/view/publisher.h"
#include "agent/view/service.h"
#include "common/environment.h"
#include "common/log.h"

namespace giveway::runtime {
namespace {

constexpr policy::Millis kShortestPause{30};
// An application that is just ending can be hidden for a moment.
constexpr policy::Millis kPartialViewLasts{5000};

std::string OwnAccount() {
  const passwd* entry = getpwuid(geteuid());
  return entry == nullptr ? std::to_string(geteuid()) : entry->pw_name;
}

std::string OwnHost() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

// Kerberos' library then gets tickets by itself, and new ones when those run out. They stay in this
// process's memory.
Result<> UseKeytab(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0) {
    const std::string why = ErrnoText();
    return Misuse("cannot read the keytab {}: {}; it should belong to {}, with mode 0400", path,
                  why, OwnAccount());
  }
  if (!S_ISREG(status.st_mode)) return Misuse("--keytab must name a file, and {} is none", path);
  if ((status.st_mode & S_IROTH) != 0) {
    return Misuse("every user can read the keytab {}: give it to {}, with mode 0400", path,
                  OwnAccount());
  }
  setenv("KRB5_CLIENT_KTNAME", ("FILE:" + path).c_str(), 1);
  setenv("KRB5CCNAME", "MEMORY:giveway", 1);
  return {};
}

void WarnUnlessTrusted(const config::Config& config, const config::ClusterAccess& access) {
  const auto address = config::ParseBoardAddress(config.board_url);
  const bool leases = config.board_url.empty() && access.kind == config::ManagerKind::kKubernetes;
  if (leases || !address || address->kind != config::BoardAddress::Kind::kDirectory) return;
  const std::string own = OwnAccount();
  const auto names_us = [&](const std::string& account) {
    return account == "*" || account == own;
  };
  if (geteuid() == 0 || std::ranges::any_of(config.board_access.trust, names_us)) return;
  log::Warning(
      R"(only the agents of {0} will take the view from {1}: add trust = ["{0}"] to [board])", own,
      address->path);
}

class Service {
 public:
  Service(const PublishOptions& options, config::Config config, Wakeups& wakeups,
          status::PublisherAdmin* admin)
      : urls_(options.manager_urls),
        keytab_(options.keytab),
        config_(std::move(config)),
        wakeups_(wakeups),
        admin_(admin) {}

  Result<> Run() {
    const auto met = MeetManager();
    if (!met) return ErrorOf(met);
    if (!*met) return {};
    const config::Config& config = config_.Current();
    const auto board = board::OpenFor(Access(), config.board_url, config.board_access);
    if (!board) return ErrorOf(board);
    wakeups_.Watch(**board);
    WarnUnlessTrusted(config, Access());
    while (Publish(**board)) log::Info("the manager's settings have changed");
    return {};
  }

 private:
  [[nodiscard]] config::ClusterAccess Access() const {
    config::ClusterAccess access = config_.Current().cluster;
    if (!urls_.empty()) access.urls = urls_;
    access.kind = kind_;
    return access;
  }

  // The manager's kind decides the default board. False if it is told to end first.
  Result<bool> MeetManager() {
    if (Access().urls.empty() && cluster::HadoopConfDir().empty() &&
        !Variable("KUBERNETES_SERVICE_HOST").empty()) {
      const auto own = kube::FindCredentials({});
      if (!own) return ErrorOf(own);
      urls_ = {own->url};
      kind_ = config::ManagerKind::kKubernetes;
    }
    if (Access().urls.empty() && cluster::HadoopConfDir().empty()) {
      return Misuse("name the manager with --master or [cluster] url, or set HADOOP_CONF_DIR");
    }
    do {
      config_.Poll();
      const auto manager = cluster::Connect(Access(), kManagerTimeout);
      if (!manager) return ErrorOf(manager);
      const auto view = (*manager)->Read({});
      if (view) {
        kind_ = view->kind;
        if (kind_ == config::ManagerKind::kKubernetes) urls_ = {view->url};
        return true;
      }
      Note({.problem = view.error().message});
    } while (wakeups_.Sleep(kQuietPeriod, kQuietPeriod));
    return false;
  }

  // True if it is to start over with other settings.
  bool Publish(board::Board& board) {
    const config::ClusterAccess access = Access();
    addresses_ = fmt::format("{}", fmt::join(view::AddressesOf(access), ", "));
    std::string hash = config::Hash(config_.Current().settings);
    const auto assemble = [&](const cluster::View& view, const board::Entries& entries) {
      const auto controls =
          board::InForce(board.ReadControls().value_or(std::vector<board::StoredControl>()),
                         SystemClock().SinceEpoch().count());
      return snapshot::Assemble(config_.Current().settings, view, entries, {hash}, controls);
    };
    view::Publisher publisher(board, SystemClock(), cluster::Connect, assemble, access, OwnHost());
    do {
      if (config_.Poll()) {
        if (Access() != access) return true;
        hash = config::Hash(config_.Current().settings);
      }
      const auto stepped = publisher.Step(MonotonicNow());
      const cluster::View* view = publisher.Current();
      Note(stepped ? status::PublisherAdmin::Round{.leads = publisher.Leads(),
                                                   .applications = view->applications.size(),
                                                   .partial = view->partial}
                   : status::PublisherAdmin::Round{.problem = stepped.error().message});
    } while (wakeups_.Sleep(kShortestPause, publisher.StepDueIn(MonotonicNow())));
    return false;
  }

  void Note(status::PublisherAdmin::Round round) {
    // The usual advice is for people.
    if (const auto advice = round.problem.find("get a ticket");
        advice != std::string::npos && !keytab_.empty()) {
      round.problem.resize(advice);
      round.problem += fmt::format(
          "{} gets no ticket that it accepts; try the keytab with kinit, or set "
          "KRB5_TRACE=/dev/stderr",
          keytab_);
    }
    if (admin_ != nullptr) admin_->Note(round, config_.Current().mistake);
    const std::string state =
        !round.problem.empty() ? round.problem + "; trying on"
        : round.leads          ? "publishing the view of " + addresses_
                               : "standing by, while another publishes the view of " + addresses_;
    if (std::exchange(logged_, state) != state) {
      round.problem.empty() ? log::Info("{}", state) : log::Warning("{}", state);
    }
    const policy::Millis now = MonotonicNow();
    partial_since_ = round.partial ? std::optional(partial_since_.value_or(now)) : std::nullopt;
    if (now - partial_since_.value_or(now) >= kPartialViewLasts && !std::exchange(warned_, true)) {
      log::Warning("the manager shows this account only a part of the cluster: {}",
                   kind_ == config::ManagerKind::kKubernetes
                       ? "let it list all nodes and pods, as in deploy/kubernetes"
                       : "add the account to yarn.admin.acl");
    }
  }

  std::vector<std::string> urls_;  // in place of the configuration's
  std::string keytab_;
  config::Reloader config_;
  Wakeups& wakeups_;
  status::PublisherAdmin* admin_;
  config::ManagerKind kind_ = config::ManagerKind::kUnknown;
  std::string addresses_;
  std::string logged_;
  std::optional<policy::Millis> partial_since_;
  bool warned_ = false;
};

}  // namespace

Result<> RunPublish(const PublishOptions& options) {
  Wakeups wakeups(false);
  if (!options.keytab.empty()) {
    if (auto used = UseKeytab(options.keytab); !used) return used;
  }
  auto config = config::Load(options.config_file);
  if (!config) return ErrorOf(config);
  const auto admin = status::PublisherAdmin::Listen(options.admin_bind, options.admin_port);
  if (!admin) return ErrorOf(admin);
  return Service(options, std::move(*config), wakeups, admin->get()).Run();
}

}  // namespace giveway::runtime
