#include <CLI/CLI.hpp>

#include "agent/cli/commands.h"
#include "agent/cli/controls.h"
#include "agent/cli/cordon.h"
#include "agent/cli/history.h"
#include "agent/runtime/attach.h"
#include "agent/runtime/publish.h"
#include "agent/setup/commands.h"
#include "agent/setup/doctor/doctor.h"
#include "agent/sim/command.h"
#include "agent/ui/command.h"
#include "common/arguments.h"
#include "common/log.h"
#include "common/text.h"

namespace giveway::cli {
namespace {

int Complain(const Error& error) {
  fmt::print(stderr, "giveway: {}\n", Printable(error.message));
  return static_cast<int>(error.kind);
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "giveway " GIVEWAY_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(
        "To see what it would do, with nothing installed in Spark:\n"
        "  giveway plan --master http://master:8080\n"
        "Exit status: 0 done, 1 failed, 2 wrong usage or configuration.");
    AddPlan();
    AddStatus();
    AddUi();
    AddWhy();
    AddUsage();
    AddControls();
    AddDoctor();
    AddConf();
    AddRun();
    AddPrepare();
    AddAgent();
    AddPublish();
    AddSimulate();
  }

  int Execute(int argc, char** argv) {
    // What follows `run --` is not ours to parse.
    char** const end = argv + argc;
    char** const dashes = std::find(argv, end, std::string_view("--"));
    if (dashes != end && std::string_view(argv[1]) == "run") {
      setup_.command.assign(dashes + 1, end);
      argc = static_cast<int>(dashes - argv);
    }
    if (const auto given = RefuseEmptyValues({argv, argv + argc}); !given) {
      return Complain(given.error());
    }
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help_or_version) {
      return app_.exit(help_or_version);
    } catch (const CLI::ParseError& error) {
      const auto chosen = app_.get_subcommands();
      return Complain({Error::Kind::kMisuse,
                       fmt::format("{}; see `giveway {}--help`", error.what(),
                                   chosen.empty() ? "" : chosen.front()->get_name() + " ")});
    }
    if (app_.get_subcommands().empty()) {
      fmt::print(stderr, "{}", app_.help());
      return static_cast<int>(Error::Kind::kMisuse);
    }
    return exit_status_ ? *exit_status_ : Complain(exit_status_.error());
  }

 private:
  CLI::App* AddCommand(const char* name, const char* summary, const char* footer,
                       const std::function<Result<>()>& command) {
    return app_.add_subcommand(name, summary)->footer(footer)->callback([this, command] {
      if (const auto done = command(); !done) exit_status_ = ErrorOf(done);
    });
  }

  static CLI::Option* AddConfig(CLI::App* command, std::string& path) {
    return command
        ->add_option("--config", path,
                     "The TOML file (default: $GIVEWAY_CONFIG, then /etc/giveway/giveway.toml)")
        ->type_name("FILE");
  }

  static CLI::Option* AddMaster(CLI::App* command, std::vector<std::string>& urls) {
    return command
        ->add_option("--master", urls,
                     "The manager's web address; for high availability, several with commas")
        ->type_name("URL")
        ->delimiter(',');
  }

  static void AddDryRun(CLI::App* command, bool& dry_run) {
    command->add_flag("--dry-run", dry_run, "Only log what would be given back");
  }

  static void AddAdmin(CLI::App* command, int& port, std::string& bind) {
    command->add_option("--admin-port", port, "Serve /health and /metrics on this port")
        ->type_name("N")
        ->check(CLI::Range(1, 65535).description(""));
    command->add_option("--admin-bind", bind, "That port's address (default: 127.0.0.1)")
        ->type_name("ADDR");
  }

  // What `conf` and `run` have in common.
  void AddSetupFlags(CLI::App* command) {
    AddConfig(command, setup_.config);
    AddDryRun(command, setup_.dry_run);
    command->add_flag("--yarn-preemption", setup_.yarn_preemption,
                      "Read YARN's preemption warnings, and empty those containers in time");
    AddFolder(command, "--prepared", "Start executors with what `giveway prepare` has put there");
  }

  CLI::Option* AddFolder(CLI::App* command, const char* flag, const char* summary) {
    return command
        ->add_option_function<std::string>(
            flag, [this](const std::string& folder) { setup_.prepared = folder; }, summary)
        ->type_name("DIR");
  }

  void AddPlan() {
    CLI::App* plan = AddCommand("plan", "Show what would be given back, and why; changes nothing",
                                "Example: giveway plan --master http://master:8080",
                                [this] { return RunPlan(status_); });
    CLI::Option* master = AddMaster(plan, status_.masters);
    CLI::Option* config = AddConfig(plan, status_.config);
    plan->add_flag("--json", status_.json, "Print JSON");
    plan->add_option("--record", status_.record, "Also save all that the decision rests on")
        ->type_name("FILE");
    plan->add_option("--replay", status_.replay, "Decide again from a recording, with no cluster")
        ->type_name("FILE")
        ->excludes(master, config);
  }

  void AddStatus() {
    CLI::App* status =
        AddCommand("status", "Show who holds what, who waits, and recent reclaims",
                   "Without --master, it asks the master that this host's agents use.",
                   [this] { return RunStatus(status_); });
    AddMaster(status, status_.masters);
    AddConfig(status, status_.config);
    status->add_flag("--watch", status_.watch, "Refresh every second, until interrupted");
    status->add_flag("--json", status_.json, "Print JSON; with --watch, one object a line");
  }

  void AddUi() {
    CLI::App* page = AddCommand("ui", "Serve a live status page, and metrics for Prometheus",
                                "Example: giveway ui --master http://master:8080",
                                [this] { return ui::Run(page_); });
    AddMaster(page, page_.masters);
    AddConfig(page, page_.config);
    page->add_option("--bind", page_.bind, "The address to listen on (default: 127.0.0.1)")
        ->type_name("ADDR");
    page->add_option("--port", page_.port, "The port (default: 7339); 0 for any that is free")
        ->type_name("N")
        ->check(CLI::Range(0, 65535).description(""));
    page->add_option("--allow-host", page_.allowed_hosts, "Another name that the page goes by")
        ->type_name("NAME")
        ->delimiter(',');
    page->add_option("--sidecar-port", page_.sidecar_port,
                     "Ask the sidecar on each node for its health, at this admin port")
        ->type_name("N")
        ->check(CLI::Range(1, 65535).description(""));
    page->add_option("--interval", page_.interval_seconds,
                     "Between readings of the cluster (default: 1)")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.1, 300.0).description(""));
    // The unit gives the first, and an operator's flags may give another.
    page->add_option("--state-dir", page_.state_dir, "Keep the history there, and not in memory")
        ->type_name("DIR")
        ->take_last();
    page->add_option("--retention", page_.retention,
                     "How long the history is kept (default: 90d, or 25h in memory)")
        ->type_name("DURATION");
  }

  // Returns the options that name a history.
  std::pair<CLI::Option*, CLI::Option*> AddHistoryFlags(CLI::App* command, const char* since,
                                                        const char* rows) {
    CLI::Option* folder =
        command->add_option("--state-dir", history_.state_dir, "That of `giveway ui`")
            ->type_name("DIR");
    CLI::Option* url = command->add_option("--url", history_.url, "The status page's address")
                           ->type_name("URL")
                           ->excludes(folder);
    command->add_option("--since", history_.since, since)->type_name("TIME");
    command->add_option("--until", history_.until, "Likewise (default: now)")->type_name("TIME");
    command->add_option("--rows", history_.rows, rows)->type_name("N");
    command->add_flag("--json", history_.json, "Print JSON");
    return {folder, url};
  }

  void AddWhy() {
    CLI::App* why = AddCommand(
        "why", "Show what an application waited for, when, for how long and behind whom",
        "Example: giveway why app-20261201143005-0007\n"
        "It reads the history in /var/lib/giveway-ui, or else asks http://127.0.0.1:7339.\n"
        "With neither, or with --master or --config, it asks the cluster for the present reason.",
        [this] { return RunWhy(history_); });
    why->add_option("APPLICATION", history_.application, "Its id or its name")
        ->required()
        ->type_name("");
    const auto [folder, url] =
        AddHistoryFlags(why, "A time ago, such as 2h, or a date (default: its start)",
                        "The most waits and reclaims to show (default: 100)");
    AddMaster(why, history_.masters)->excludes(folder, url);
    AddConfig(why, history_.config)->excludes(folder, url);
  }

  void AddUsage() {
    CLI::App* usage = AddCommand(
        "usage", "Show who held, lent and borrowed how much, and how long they waited",
        "Example: giveway usage --since 2026-11-01 --until 2026-12-01 --by consumer --csv\n"
        "It reads the history in /var/lib/giveway-ui, or else asks http://127.0.0.1:7339.",
        [this] { return RunUsage(history_); });
    usage->add_option("--by", history_.by, "user (the default), consumer or application")
        ->type_name("WHAT");
    usage->add_option("--user", history_.user, "Only that user's use")->type_name("NAME");
    usage->add_option("--consumer", history_.consumer, "Only that consumer's, and those below it")
        ->type_name("PATH");
    AddHistoryFlags(usage, "A time ago, such as 30d, or a date (default: 7d before the end)",
                    "The most rows; the rest are summed (default: 1000, or 100000 in CSV)");
    usage->add_flag("--csv", history_.csv, "Print CSV")->excludes("--json");
  }

  // `target` is the name of its one argument, or null.
  CLI::App* AddControl(const char* name, const char* summary, const char* footer,
                       const char* target, const std::function<Result<>()>& run) {
    CLI::App* command = AddCommand(name, summary, footer, run);
    if (target != nullptr) {
      command->add_option(target, control_.target, "As `giveway status` names it")
          ->required()
          ->type_name("");
    }
    AddMaster(command, control_.masters);
    AddConfig(command, control_.config);
    return command;
  }

  void AddTerms(CLI::App* command) {
    command
        ->add_option_function<std::string>(
            "--for", [this](const std::string& time) { control_.duration = time; },
            "Lift it after this long, such as 30m")
        ->type_name("DURATION");
    command->add_option("--reason", control_.reason, "Shown to everybody beside it")
        ->type_name("TEXT");
  }

  void AddCordon() {
    CLI::App* cordon = AddControl(
        "cordon", "Move executors and their data off a host, until it can be switched off",
        "Example: sudo giveway cordon worker-7 --timeout 30m\n"
        "The exit status is 0 only if the host can be switched off without loss. The cordon stays\n"
        "in force either way, until `giveway uncordon`.",
        "HOST", [this] { return RunCordon(control_, cordon_); });
    AddTerms(cordon);
    cordon->add_flag("--json", cordon_.json, "Print JSON, one object a line");
    CLI::Option* no_wait =
        cordon->add_flag("--no-wait", cordon_.no_wait, "Show once what is still there, and end");
    cordon
        ->add_option_function<std::string>(
            "--timeout", [this](const std::string& time) { cordon_.timeout = time; },
            "Stop waiting after this long, such as 30m")
        ->type_name("DURATION")
        ->excludes(no_wait);
  }

  void AddControls() {
    using enum policy::Control::Kind;
    const auto set = [this](policy::Control::Kind kind) {
      return [this, kind] {
        return Set(kind, control_).and_then([](const SetControl& done) { return done.confirmed; });
      };
    };
    const auto lift = [this](policy::Control::Kind kind) {
      return [this, kind] { return Lift(kind, control_); };
    };
    AddTerms(AddControl("pause", "Stop all sharing, so that Spark behaves as without Giveway",
                        "Example: sudo giveway pause --for 1h --reason 'an incident'", nullptr,
                        set(kPause)));
    AddControl("resume", "Share again after a pause", "", nullptr, lift(kPause));
    AddTerms(AddControl("protect", "Let an application keep the executors that it holds now",
                        "Example: sudo giveway protect month-end --for 4h", "APPLICATION",
                        set(kProtect)));
    AddControl("unprotect", "Let a protected application give way again", "", "APPLICATION",
               lift(kProtect));
    AddCordon();
    AddControl("uncordon", "Use a cordoned host again", "", "HOST", lift(kCordon));
  }

  void AddDoctor() {
    CLI::App* command = AddCommand(
        "doctor", "Check this host, and print the fix for each fault; changes nothing",
        "It finds Spark through SPARK_HOME and SPARK_CONF_DIR, and sees most when run as root.\n"
        "The exit status is 1 if it finds a fault.",
        [this] { return doctor::Run(doctor_).map([this](int status) { exit_status_ = status; }); });
    AddMaster(command, doctor_.masters);
    AddConfig(command, doctor_.config);
    CLI::Option* json = command->add_flag("--json", doctor_.json, "Print JSON");
    command->add_flag("--list", doctor_.list, "List the faults that it knows")->excludes(json);
  }

  void AddConf() {
    CLI::App* conf =
        AddCommand("conf", "Print the lines for spark-defaults.conf that switch Giveway on",
                   "Example: giveway conf >> $SPARK_HOME/conf/spark-defaults.conf\n"
                   "Class paths, plugins and switches that this file has already are kept.",
                   [this] { return setup::Conf(setup_); });
    AddSetupFlags(conf);
    conf->add_flag("--no-shuffle-service", setup_.no_shuffle_service,
                   "For workers that run none: blocks then move to other executors");
  }

  void AddRun() {
    CLI::App* run = AddCommand(
        "run", "Run one spark-submit, pyspark or spark-shell with Giveway on",
        "Example: giveway run -- spark-submit --master spark://master:7077 job.py",
        [this] { return setup::Run(setup_).map([this](int status) { exit_status_ = status; }); });
    AddSetupFlags(run);
    run->add_flag("--print", setup_.print, "Print the command as JSON, and do not run it");
  }

  void AddPrepare() {
    CLI::App* prepare = AddCommand(
        "prepare", "Build a class archive and a compiled PySpark, so that executors start sooner",
        "Example: giveway prepare --into /opt/giveway-prepared\n"
        "Run it on each node, and again after an upgrade of Spark, Java or Python.",
        [this] { return setup::Prepare(setup_); });
    AddFolder(prepare, "--into", "A new or empty folder, or one that was prepared before")
        ->required();
  }

  void AddAgent() {
    CLI::App* agent = AddCommand(
        "agent", "Run one application's agent as a process of its own",
        "A driver normally starts its own agent. To run it under systemd or in a container, set\n"
        "spark.giveway.startAgent=false. It ends with its driver.",
        [this]() -> Result<> {
          if (agent_.driver_url.empty() && agent_.control_file.empty()) {
            return Misuse("name the driver with --driver http://localhost:4040");
          }
          return runtime::RunAgent(agent_);
        });
    agent->add_option("--driver", agent_.driver_url, "The driver's web UI")->type_name("URL");
    agent
        ->add_option("--control-file", agent_.control_file,
                     "spark.giveway.controlFile, for a driver with no UI")
        ->type_name("FILE");
    AddMaster(agent, agent_.manager_urls);
    AddConfig(agent, agent_.config_file);
    AddDryRun(agent, agent_.dry_run);
    agent
        ->add_option("--wait", agent_.wait_seconds,
                     "How long to wait for a driver that is not there yet")
        ->type_name("SECONDS")
        ->check(CLI::Range(0, 1'000'000).description(""));
    agent->add_flag("--persist", agent_.persist, "Log what keeps it from starting, and try again");
    AddAdmin(agent, agent_.admin_port, agent_.admin_bind);
    agent->add_flag("--attached", agent_.attached)->group("");
  }

  void AddPublish() {
    CLI::App* publish = AddCommand(
        "publish", "Read the manager for all agents, so that they need no credentials for it",
        "Example: giveway publish --keytab /etc/giveway/publish.keytab\n"
        "Without an address, it takes those in HADOOP_CONF_DIR, or in a pod its API server's.\n"
        "A second instance stands by, and takes over when the first ends.",
        [this] { return runtime::RunPublish(publish_); });
    AddMaster(publish, publish_.manager_urls);
    AddConfig(publish, publish_.config_file);
    publish
        ->add_option("--keytab", publish_.keytab, "Get Kerberos tickets with its first principal")
        ->type_name("FILE");
    AddAdmin(publish, publish_.admin_port, publish_.admin_bind);
  }

  void AddSimulate() {
    CLI::App* simulate =
        AddCommand("simulate", "Play a scenario through the real policy, with no cluster",
                   "Example: giveway simulate examples/demo.toml --svg demo.svg",
                   [this] { return sim::Run(simulation_); });
    simulate->add_option("FILE", simulation_.file, "The scenario")->required()->type_name("");
    simulate->add_flag("--json", simulation_.json, "Print JSON");
    simulate->add_option("--svg", simulation_.svg, "Draw who held what over time")
        ->type_name("FILE");
    simulate->add_option("--seed", simulation_.seed, "In place of the scenario's seed")
        ->type_name("N");
  }

  CLI::App app_{"Spark applications that give way to each other, and lose nothing.", "giveway"};
  StatusOptions status_;
  ControlOptions control_;
  CordonOptions cordon_;
  setup::Options setup_;
  doctor::Options doctor_;
  runtime::AgentOptions agent_;
  runtime::PublishOptions publish_;
  ui::Options page_;
  HistoryOptions history_;
  sim::Options simulation_;
  Result<int> exit_status_ = 0;
};

}  // namespace
}  // namespace giveway::cli

int main(int argc, char** argv) {
  try {
    giveway::log::Init("giveway");
    return giveway::cli::CommandLine().Execute(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "giveway: %s\n", error.what());
    return 1;
  }
}
