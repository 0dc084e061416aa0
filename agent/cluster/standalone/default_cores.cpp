#include "agent/cluster/standalone/default_cores.h"

#include <limits>

#include "common/environment.h"
#include "common/spark_properties.h"
#include "common/text.h"

namespace giveway::cluster {

std::optional<int> ParseDefaultCores(std::string_view value) {
  const auto cores = ParseInt(Trim(value)).value_or(0);
  if (cores <= 0 || cores >= std::numeric_limits<int>::max()) return std::nullopt;
  return static_cast<int>(cores);
}

Result<DefaultCores> AskDefaultCores(http::Client& client, const std::string& url) {
  const auto reply = client.Get(url + "/environment/");
  if (!reply) return ErrorOf(reply);
  // Spark 3.5 answers with its front page. The master escapes '"' and '<' in users' text, so an
  // application's name there cannot forge either marker.
  const std::string_view html = reply->body;
  if (reply->status != 200 || html.find("\"aggregated-sparkProperties") == html.npos) {
    return DefaultCores();
  }
  const std::string row = fmt::format("<td>{}</td><td>", kDefaultCoresKey);
  const auto at = html.find(row);
  if (at == html.npos) return DefaultCores{.told = true};
  const std::string_view rest = html.substr(at + row.size());
  return DefaultCores{.told = true, .cores = ParseDefaultCores(rest.substr(0, rest.find('<')))};
}

std::optional<int> LocalDefaultCores() {
  const std::string home = Variable("SPARK_HOME");
  const std::string folder = Variable("SPARK_CONF_DIR", home.empty() ? "" : home + "/conf");
  if (folder.empty()) return std::nullopt;
  const auto defaults = ReadSparkProperties(folder + "/spark-defaults.conf");
  if (!defaults) return std::nullopt;
  const auto found = defaults->find(kDefaultCoresKey);
  return found == defaults->end() ? std::nullopt : ParseDefaultCores(found->second);
}

}  // namespace giveway::cluster
