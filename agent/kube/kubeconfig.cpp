#include "agent/kube/kubeconfig.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "common/environment.h"
#include "common/file.h"
#include "common/text.h"

namespace giveway::kube {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxKubeconfigBytes = 16 << 20;

// A mapping in one of the files.
struct Section {
  YAML::Node node;
  fs::path file;

  [[nodiscard]] bool Has(const char* key) const {
    return node.IsMap() && node[key].IsDefined() && !node[key].IsNull();
  }
  [[nodiscard]] Section Child(const char* key) const {
    return {Has(key) ? node[key] : YAML::Node(), file};
  }
  [[nodiscard]] std::string Text(const char* key) const {
    return Has(key) ? node[key].as<std::string>() : "";
  }
  [[nodiscard]] std::string Path(const char* key) const {
    return Text(key).empty() ? "" : (file.parent_path() / Text(key)).native();
  }
  [[nodiscard]] std::vector<Section> List(const char* key) const {
    std::vector<Section> items;
    for (const auto& item :
         Has(key) ? node[key].as<std::vector<YAML::Node>>() : std::vector<YAML::Node>()) {
      items.push_back({item, file});
    }
    return items;
  }
};

using Named = std::map<std::string, Section>;

void ReadPem(const Section& section, const std::string& key, std::string& file, std::string& pem,
             Context& context) {
  const std::string data = section.Text((key + "-data").c_str());
  // yaml-cpp 0.7 reads outside its table for any other byte.
  const bool ascii = std::all_of(data.begin(), data.end(), [](unsigned char c) { return c < 128; });
  const std::vector<unsigned char> bytes = YAML::DecodeBase64(ascii ? data : "");
  pem.assign(bytes.begin(), bytes.end());
  if (data.empty()) file = section.Path(key.c_str());
  if (!data.empty() && pem.find("-----BEGIN") == pem.npos) {
    context.problem = fmt::format("its {}-data is not PEM text in base64", key);
  }
}

void ReadCluster(const Section& cluster, Context& context) {
  context.server = cluster.Text("server");
  ReadPem(cluster, "certificate-authority", context.tls.ca_file, context.tls.ca_pem, context);
  if (cluster.Has("insecure-skip-tls-verify") &&
      cluster.node["insecure-skip-tls-verify"].as<bool>()) {
    context.problem = "insecure-skip-tls-verify is not supported: give a certificate-authority";
  }
  if (!cluster.Text("tls-server-name").empty()) {
    context.problem = "tls-server-name is not supported: use a name that the certificate has";
  }
  if (!cluster.Text("proxy-url").empty()) {
    context.problem = "proxy-url is not supported: remove it, and set https_proxy";
  }
}

ExecPlugin ReadExec(const Section& exec) {
  ExecPlugin plugin{.api_version = exec.Text("apiVersion"), .command = exec.Text("command")};
  if (plugin.command.find('/') != std::string::npos) plugin.command = exec.Path("command");
  for (const Section& word : exec.List("args")) {
    plugin.arguments.push_back(word.node.as<std::string>());
  }
  for (const Section& variable : exec.List("env")) {
    plugin.environment[variable.Text("name")] = variable.Text("value");
  }
  return plugin;
}

void ReadUser(const Section& user, Context& context) {
  http::Tls& tls = context.tls;
  ReadPem(user, "client-certificate", tls.certificate_file, tls.certificate_pem, context);
  ReadPem(user, "client-key", tls.key_file, tls.key_pem, context);
  context.token = user.Text("token");
  context.token_file = user.Path("tokenFile");
  if (user.Has("exec")) context.exec = ReadExec(user.Child("exec"));
  for (const char* key : {"auth-provider", "username", "as"}) {
    if (!user.Has(key)) continue;
    context.problem =
        fmt::format("'{}' is not supported: use a token, a certificate or an exec plugin", key);
  }
}

// Where several files have a name, the first counts.
class Merger {
 public:
  void Add(const Section& root) {
    if (!root.node.IsMap() && !root.node.IsNull()) {
      throw YAML::Exception(root.node.Mark(), "it should hold clusters, users and contexts");
    }
    if (current_.empty()) current_ = root.Text("current-context");
    Collect(root, "clusters", "cluster", clusters_);
    Collect(root, "users", "user", users_);
    Collect(root, "contexts", "context", contexts_);
  }

  [[nodiscard]] std::vector<Context> Contexts() const {
    std::vector<Context> all;
    for (const auto& [name, section] : contexts_) {
      Context context{.name = name,
                      .source = fmt::format("context '{}' in {}", name, section.file.native()),
                      .current = name == current_};
      try {
        context.space = section.Text("namespace");
        ReadCluster(Find(clusters_, "cluster", section, context), context);
        ReadUser(Find(users_, "user", section, context), context);
      } catch (const YAML::Exception& error) {
        context.problem = fmt::format("line {} holds the wrong kind of value", error.mark.line + 1);
      }
      all.insert(context.current ? all.begin() : all.end(), context);
    }
    return all;
  }

 private:
  static void Collect(const Section& root, const char* list, const char* kind, Named& into) {
    for (const Section& item : root.List(list)) into.emplace(item.Text("name"), item.Child(kind));
  }

  static Section Find(const Named& among, const char* kind, const Section& of, Context& context) {
    const std::string name = of.Text(kind);
    if (const auto found = among.find(name); found != among.end()) return found->second;
    if (!name.empty()) context.problem = fmt::format("there is no {} '{}'", kind, name);
    return {};
  }

  std::string current_;
  Named clusters_;
  Named users_;
  Named contexts_;
};

std::vector<std::string> KubeconfigFiles() {
  const std::string home = Variable("HOME");
  const std::string listed = Variable("KUBECONFIG");
  return listed.empty() && !home.empty() ? std::vector{home + "/.kube/config"} : Split(listed, ':');
}

}  // namespace

Result<std::vector<Context>> ReadKubeconfig() {
  Merger merger;
  for (const std::string& file : KubeconfigFiles()) {
    std::error_code absent;
    if (!fs::exists(file, absent)) continue;
    const auto text = ReadFile(file, kMaxKubeconfigBytes);
    if (!text) return Misuse("{}", text.error().message);
    try {
      merger.Add({YAML::Load(*text), fs::absolute(file, absent)});
    } catch (const YAML::Exception& error) {
      return Misuse("{}:{} is not a kubeconfig ({}): check it with `kubectl config view`", file,
                    error.mark.line + 1, error.msg);
    }
  }
  return merger.Contexts();
}

}  // namespace giveway::kube
