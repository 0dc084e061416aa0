#include "agent/setup/switch_on.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "agent/driver/setting.h"
#include "agent/http/client.h"
#include "agent/setup/prepared.h"
#include "common/log.h"
#include "common/text.h"

namespace giveway::setup {
namespace {

namespace fs = std::filesystem;

std::string Extended(const std::string& list, char separator, const std::string& item) {
  if (list.find(item) != std::string::npos) return list;
  return list.empty() ? item : list + separator + item;
}

// For the shell-like splitting that Spark gives to Java options.
std::string QuotedOption(const std::string& option) {
  if (option.find_first_of(" \t'\"\\") == std::string::npos) return option;
  std::string quoted = "\"";
  for (const char c : option)
    quoted += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  return quoted + '"';
}

// YARN puts what travels into the container's working directory.
Installation AsTheDriverSeesIt(Installation installation) {
  if (!installation.travels) return installation;
  installation.agent = "./giveway-agent";
  installation.jar = "giveway-spark.jar";
  if (!installation.config.empty()) installation.config = "giveway.toml";
  return installation;
}

// As an item of spark.yarn.dist.files.
std::string DistFile(const std::string& path, std::string_view name) {
  std::string uri = "file://";
  for (const std::string& part : Split(path, '/')) uri += "/" + http::Escape(part);
  return fmt::format("{}#{}", uri, name);
}

void AddYarnSettings(const Installation& here, const SparkProperties& existing,
                     SparkProperties& settings) {
  if (!here.travels && !here.yarn_preemption) return;
  std::string& files = settings["spark.yarn.dist.files"] =
      Extended(driver::Setting(existing, "spark.yarn.dist.files"), ',',
               DistFile(here.jar, "giveway-spark.jar"));
  if (here.travels) files = Extended(files, ',', DistFile(here.agent, "giveway-agent"));
  if (here.travels && !here.config.empty())
    files = Extended(files, ',', DistFile(here.config, "giveway.toml"));
  if (!here.yarn_preemption) return;
  // Only the application master gets the hook: spark-submit itself may not have the jar.
  settings["spark.hadoop.yarn.ipc.rpc.class"] =
      "${env.GIVEWAY_YARN_RPC:-org.apache.hadoop.yarn.ipc.HadoopYarnProtoRPC}";
  settings["spark.yarn.appMasterEnv.GIVEWAY_YARN_RPC"] = "io.giveway.spark.PreemptionHook";
  const std::string class_path = "spark.yarn.appMasterEnv.CLASSPATH";
  settings[class_path] =
      Extended(driver::Setting(existing, class_path), ':', "{{PWD}}/giveway-spark.jar:" + here.jar);
}

// Each of these is ignored on a node where the folder is missing or stale.
void AddPreparedSettings(const Installation& here, const SparkProperties& existing,
                         SparkProperties& settings) {
  if (here.prepared.empty()) return;
  if (const auto checked = CheckPrepared(here.prepared, here.spark_home); !checked) {
    log::Warning("{}; executors on this host start no sooner until `giveway prepare` has run",
                 checked.error().message);
  }
  settings["spark.giveway.prepared"] = here.prepared;
  if (const auto why = WhyNoArchive(here.prepared, ConfDir(here.spark_home), existing);
      !why.empty()) {
    return log::Warning("the class archive is not used: {}", why);
  }
  settings["spark.executor.extraClassPath"] = kJarsFirst;
  // Without the first, Java 8 would refuse to start.
  const std::string key = "spark.executor.defaultJavaOptions";
  settings[key] = Extended(driver::Setting(existing, key), ' ',
                           "-XX:+UnlockDiagnosticVMOptions " +
                               QuotedOption(fmt::format("-XX:SharedArchiveFile={}/{}",
                                                        here.prepared, kPreparedArchive)));
}

// What spark-submit's options say, and where they end.
struct SubmitOptions {
  std::size_t end = 1;
  std::string properties_file;
  std::string driver_class_path;
  bool loads_defaults = false;
  SparkProperties settings;
};

SubmitOptions ReadSubmitOptions(const std::vector<std::string>& command) {
  static const std::set<std::string_view> kWithoutValue = {
      "--help", "-h",       "--load-spark-defaults", "--supervise", "--usage-error", "--verbose",
      "-v",     "--version"};
  SubmitOptions options;
  std::size_t& at = options.end;
  while (at < command.size() && command[at].starts_with('-')) {
    std::string name = command[at];
    std::string value;
    if (const auto equals = name.find('='); name.starts_with("--") && equals != name.npos) {
      value = name.substr(equals + 1);
      name.resize(equals);
    } else if (!kWithoutValue.contains(name)) {
      // A shell's own switch, such as spark-sql's -S, has no value either.
      if (at + 1 == command.size()) break;
      if (!command[at + 1].starts_with("--") || name == "--driver-java-options") {
        value = command[++at];
      }
    }
    ++at;
    if (name == "--properties-file") options.properties_file = value;
    if (name == "--driver-class-path") options.driver_class_path = value;
    if (name == "--master") options.settings["spark.master"] = value;
    if (name == "--deploy-mode") options.settings["spark.submit.deployMode"] = value;
    if (name == "--load-spark-defaults") options.loads_defaults = true;
    if (const auto equals = value.find('=');
        (name == "--conf" || name == "-c") && equals != value.npos) {
      options.settings[value.substr(0, equals)] = value.substr(equals + 1);
    }
  }
  return options;
}

}  // namespace

SparkProperties SwitchOn(const Installation& here, const SparkProperties& existing) {
  const Installation installation = AsTheDriverSeesIt(here);
  SparkProperties settings;
  const auto extend = [&](std::string_view key, char separator, const std::string& item) {
    settings[std::string(key)] = Extended(driver::Setting(existing, key), separator, item);
  };
  const auto unless_set = [&](const std::string& key) {
    settings[key] = existing.contains(key) ? driver::Setting(existing, key) : "true";
  };
  // The two "default" lists are added to users' own spark.plugins and Java options, which
  // therefore cannot displace them.
  extend("spark.plugins.defaultList", ',', "io.giveway.spark.GivewayPlugin");
  extend("spark.driver.defaultJavaOptions", ' ', QuotedOption("-javaagent:" + installation.jar));
  // A standalone master passes no default Java options to a driver in cluster deploy mode.
  extend("spark.driver.extraClassPath", ':', installation.jar);
  settings["spark.giveway.agent"] = installation.agent;
  if (!installation.config.empty()) settings["spark.giveway.config"] = installation.config;
  if (installation.dry_run) settings["spark.giveway.dryRun"] = "true";

  AddYarnSettings(here, existing, settings);
  AddPreparedSettings(here, existing, settings);

  unless_set("spark.dynamicAllocation.enabled");
  // Kubernetes has no shuffle service, and executors die without the one that they are told to use.
  const bool kubernetes = driver::Setting(existing, "spark.master").starts_with("k8s://");
  if (installation.shuffle_service && !kubernetes) unless_set("spark.shuffle.service.enabled");
  if (driver::IsOn(settings, "spark.shuffle.service.enabled") &&
      !driver::IsOn(existing, "spark.io.encryption.enabled")) {
    unless_set("spark.shuffle.service.fetch.rdd.enabled");
  }
  return settings;
}

std::string FormatProperties(const SparkProperties& settings) {
  std::string text;
  for (const auto& [key, value] : settings) {
    text += fmt::format("{:<40} ", key);
    for (const char c : value) text += c == '\\' ? "\\\\" : c == '\n' ? "\\n" : std::string{c};
    text += '\n';
  }
  return text;
}

fs::path ConfDir(const std::string& spark_home) {
  if (const char* conf_dir = std::getenv("SPARK_CONF_DIR")) return conf_dir;
  return spark_home.empty() ? fs::path() : fs::path(spark_home) / "conf";
}

Result<SparkProperties> ReadDefaults(const std::string& spark_home) {
  const fs::path folder = ConfDir(spark_home);
  if (folder.empty()) return SparkProperties();
  std::error_code ignored;
  const fs::path file = folder / "spark-defaults.conf";
  if (!fs::exists(file, ignored)) return SparkProperties();
  return ReadSparkProperties(file);
}

Result<std::vector<std::string>> SwitchOnFor(Installation installation,
                                             std::vector<std::string> command) {
  SubmitOptions options = ReadSubmitOptions(command);
  // Merging keeps what is there, so the strongest source comes first.
  if (!options.properties_file.empty()) {
    auto from_file = ReadSparkProperties(options.properties_file);
    if (!from_file) return ErrorOf(from_file);
    options.settings.merge(*from_file);
  }
  if (options.properties_file.empty() || options.loads_defaults) {
    auto defaults = ReadDefaults(installation.spark_home);
    if (!defaults) return ErrorOf(defaults);
    options.settings.merge(*defaults);
  }
  if (driver::Setting(options.settings, "spark.master").starts_with("k8s://") &&
      driver::Setting(options.settings, "spark.submit.deployMode") == "cluster") {
    log::Warning(
        "nothing is added: a driver in a pod cannot load this host's plugin; see "
        "docs/how-to/kubernetes.md");
    return command;
  }
  // Executors die without the service that they are told to use, so it takes a sign that one runs.
  installation.shuffle_service = options.settings.contains("spark.shuffle.service.port") ||
                                 driver::IsOn(options.settings, "spark.shuffle.service.enabled");

  installation.travels = driver::Setting(options.settings, "spark.master") == "yarn" &&
                         driver::Setting(options.settings, "spark.submit.deployMode") == "cluster";

  std::vector<std::string> added;
  for (const auto& [key, value] : SwitchOn(installation, options.settings)) {
    if (value != driver::Setting(options.settings, key))
      added.insert(added.end(), {"--conf", fmt::format("{}={}", key, value)});
  }
  // This flag displaces the setting, and the last mention of it counts.
  if (!options.driver_class_path.empty()) {
    added.insert(added.end(),
                 {"--driver-class-path",
                  Extended(options.driver_class_path, ':', AsTheDriverSeesIt(installation).jar)});
  }
  command.insert(command.begin() + static_cast<std::ptrdiff_t>(options.end), added.begin(),
                 added.end());
  return command;
}

}  // namespace giveway::setup
