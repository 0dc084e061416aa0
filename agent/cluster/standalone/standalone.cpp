#include "agent/cluster/standalone/standalone.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "agent/cluster/standalone/application_page.h"
#include "agent/cluster/standalone/default_cores.h"
#include "agent/cluster/standalone/master_state.h"
#include "agent/http/client.h"

namespace giveway::cluster {
namespace {

// Stands for "as many as there is room for".
constexpr int kUnlimitedExecutors = 1'000'000;

// Only an application's page shows that it asks for more or less. So that the master's load does
// not grow with their number, the pages that no agent vouches for take turns.
constexpr std::size_t kTurnsInAReading = 8;
// What a page asks for is believed for this many readings.
constexpr std::int64_t kDemandLifetime = 5;
// A master's settings change only when it restarts, which a failed reading usually shows.
constexpr std::int64_t kSettingsLifetime = 600;
constexpr std::int64_t kSettingsRetry = 30;

struct KnownPage {
  ApplicationPage page;
  std::int64_t reading = 0;                    // the one that fetched it
  std::optional<std::set<std::string>> claim;  // what its agent reported then
};

std::optional<std::set<std::string>> ClaimOf(const Reported& reported, const std::string& id) {
  const auto claim = reported.find(id);
  return claim == reported.end() ? std::nullopt : std::optional(claim->second);
}

bool Vouches(const std::optional<std::set<std::string>>& claim, const ApplicationPage& page) {
  std::set<std::string> ids;
  for (const policy::Executor& executor : page.executors) ids.insert(executor.id);
  for (const policy::Executor& executor : page.decommissioned) {
    if (claim && claim->contains(executor.id)) ids.insert(executor.id);
  }
  return claim == ids;
}

bool HoldsCores(const ApplicationPage& page, std::int64_t millicores) {
  for (const policy::Executor& executor : page.executors) millicores -= executor.size.millicores;
  return millicores == 0;
}

bool AsksForMore(const ApplicationPage& page) {
  return page.executor_limit.value_or(kUnlimitedExecutors) > std::ssize(page.executors);
}

void AddPage(const ApplicationPage& page, std::optional<int> core_limit,
             const std::set<std::string>& alive_nodes, policy::Application& application) {
  std::int64_t& millicores = application.executor_size.millicores;
  for (const policy::Executor& executor : page.executors) {
    if (!executor.other_profile && (millicores == 0 || executor.size.millicores < millicores)) {
      millicores = executor.size.millicores;
    }
    if (alive_nodes.contains(executor.node)) application.executors.push_back(executor);
  }
  application.wanted =
      std::min(page.executor_limit.value_or(kUnlimitedExecutors), kUnlimitedExecutors);
  // The plugin lifts the master's own bound with the largest limit that there is.
  if (core_limit && *core_limit < std::numeric_limits<int>::max()) {
    // Until it has an executor their size is unknown, and this is only an upper bound.
    application.max_executors = static_cast<int>(*core_limit * 1000L / std::max(millicores, 1000L));
  }
}

// Spark gives them no more tasks, and the master replaces them. So they are load outside any count,
// which every release understands as another profile. Only an agent knows whether they still run.
void AddDecommissioned(const ApplicationPage& page,
                       const std::optional<std::set<std::string>>& claim,
                       const std::set<std::string>& alive_nodes, policy::Application& application) {
  for (const policy::Executor& executor : page.decommissioned) {
    if (!alive_nodes.contains(executor.node) || (claim && !claim->contains(executor.id))) continue;
    application.executors.emplace_back(executor).other_profile = true;
  }
}

// The page from which AddPage would make `application` again.
ApplicationPage PageOf(const policy::Application& application, const std::string& driver_url) {
  const std::int64_t millicores = std::max(application.executor_size.millicores, 1000L);
  return {.executor_limit = application.wanted,
          .core_limit = application.max_executors
                            ? static_cast<int>(*application.max_executors * millicores / 1000)
                            : std::numeric_limits<int>::max(),
          .driver_url = driver_url,
          .executors = application.executors};
}

// Pages are read one after another, so a move in between can show one room as taken twice.
Result<> CheckFit(const View& view) {
  std::map<std::string, policy::Resources> load;
  for (const policy::Application& application : view.applications) {
    for (const policy::Executor& executor : application.executors) {
      load[executor.node] += {executor.size.millicores, executor.size.memory_mib};
    }
  }
  for (const policy::Node& node : view.nodes) {
    load[node.id] += node.other_load;
    if (!node.leaving && !load[node.id].FitsIn(node.capacity)) {
      return Failure("{} shows more on worker {} than fits there", view.url, node.id);
    }
  }
  return {};
}

class Standalone final : public Manager {
 public:
  Standalone(const config::ClusterAccess& access, policy::Millis timeout)
      : urls_(access.urls),
        keeps_last_demand_(access.keeps_last_demand),
        client_({.timeout = timeout, .tls = {.ca_file = access.ca_file}}) {}

  Result<View> Read(const Reported& reported) override {
    std::string problems;
    // The master that answered last stays at the front.
    for (std::size_t tried = 0; tried < urls_.size(); ++tried) {
      auto view = ReadMaster(urls_.front(), reported);
      if (view && !CheckFit(*view)) view = ReadMaster(urls_.front(), reported);
      if (view && !CheckFit(*view)) {
        pages_.clear();
        view = ReadMaster(urls_.front(), reported);
      }
      const auto sound = view.and_then(CheckFit);
      if (sound) return view;
      problems += (problems.empty() ? "" : "; ") + sound.error().message;
      // A master that was too slow must not be asked for every page again. But no demand in them is
      // believed any more unless an agent vouches for it.
      if (view) pages_.clear();
      readings_ += kDemandLifetime;
      settings_due_ = 0;
      std::rotate(urls_.begin(), urls_.begin() + 1, urls_.end());
    }
    return Failure("{}", problems);
  }

  // Its age is unknown, so no demand in it is believed unless an agent vouches for the page.
  void Resume(const View& last) override {
    const auto master = std::ranges::find(urls_, last.url);
    if (master == urls_.end()) return;
    std::rotate(urls_.begin(), master, urls_.end());
    for (const policy::Application& application : last.applications) {
      const auto url = last.driver_urls.find(application.id);
      // A view does not tell decommissioned executors from those of another profile. And without an
      // executor, the size that a limit was counted in is unknown.
      if (url == last.driver_urls.end() ||
          std::ranges::any_of(application.executors, &policy::Executor::other_profile) ||
          (application.max_executors && application.executors.empty())) {
        continue;
      }
      pages_[application.id] = {PageOf(application, url->second), readings_ - kDemandLifetime};
    }
  }

 private:
  Result<View> ReadMaster(const std::string& url, const Reported& reported) {
    const auto json = client_.Fetch(url + "/json/");
    if (!json) return ErrorOf(json);
    auto state = ParseMasterState(*json);
    if (!state) {
      return Failure("{} does not answer as a standalone master does: {}", url,
                     state.error().message);
    }
    if (!state->not_ready.empty()) return Failure("the master at {} is {}", url, state->not_ready);

    View view{url, std::move(state->nodes), std::move(state->waiting_drivers)};
    view.autoscaler = state->autoscaler;
    std::set<std::string> alive_nodes;
    for (const policy::Node& node : view.nodes) alive_nodes.insert(node.id);
    ++readings_;
    KeepPagesThatHold(*state, reported);
    for (auto& [application, millicores] : state->registered) {
      const auto claim = ClaimOf(reported, application.id);
      if (!pages_.contains(application.id)) {
        auto page = ReadPage(url, application.id);
        if (!page) return ErrorOf(page);
        if (!*page) continue;
        pages_[application.id] = {std::move(**page), readings_, claim};
      }
      const KnownPage& known = pages_[application.id];
      AddPage(known.page, CoreLimit(url, known.page, millicores), alive_nodes, application);
      if (!keeps_last_demand_ && readings_ - known.reading >= kDemandLifetime &&
          !Vouches(claim, known.page)) {
        application.wanted =
            std::min(*application.wanted, static_cast<int>(application.executors.size()));
      }
      AddDecommissioned(known.page, claim, alive_nodes, application);
      // Behind the master's reverse proxy, the link is a path.
      const std::string& link = known.page.driver_url;
      view.driver_urls[application.id] = link.starts_with('/') ? url + link : link;
      view.applications.push_back(std::move(application));
    }
    return view;
  }

  // Without the master's own bound, others would make room that a bounded application never takes.
  std::optional<int> CoreLimit(const std::string& url, const ApplicationPage& page,
                               std::int64_t millicores) {
    if (page.core_limit || !AsksForMore(page)) return page.core_limit;
    if (readings_ >= settings_due_) {
      const auto asked = AskDefaultCores(client_, url);
      default_cores_ = asked && asked->told ? asked->cores : LocalDefaultCores();
      settings_due_ = readings_ + (asked ? kSettingsLifetime : kSettingsRetry);
    }
    // One that holds more is not bound: the master did not have the setting when that one came.
    return default_cores_ && millicores <= *default_cores_ * 1000L ? default_cores_ : std::nullopt;
  }

  // Forgets the pages that are known to have changed, and those whose turn it is. Half of the turns
  // are kept for applications that wait.
  void KeepPagesThatHold(const MasterState& state, const Reported& reported) {
    auto before = std::exchange(pages_, {});
    std::vector<std::pair<std::int64_t, std::string>> in_line;
    for (const auto& [application, millicores] : state.registered) {
      auto known = before.extract(application.id);
      if (!known || !HoldsCores(known.mapped().page, millicores)) continue;
      const auto claim = ClaimOf(reported, application.id);
      if (!Vouches(claim, known.mapped().page)) {
        if (claim && claim != known.mapped().claim) continue;
        in_line.emplace_back(known.mapped().reading, application.id);
      }
      pages_.insert(std::move(known));
    }
    std::sort(in_line.begin(), in_line.end());
    std::size_t turns = 0;
    for (const auto& [reading, id] : in_line) {
      if (turns < kTurnsInAReading / 2 && AsksForMore(pages_[id].page)) turns += pages_.erase(id);
    }
    for (const auto& [reading, id] : in_line) {
      if (turns < kTurnsInAReading) turns += pages_.erase(id);
    }
  }

  Result<std::optional<ApplicationPage>> ReadPage(const std::string& url, const std::string& id) {
    const std::string address = url + "/app/?appId=" + http::Escape(id);
    const auto html = client_.Fetch(address);
    if (!html) return ErrorOf(html);
    auto page = ParseApplicationPage(*html);
    if (!page) return Failure("cannot read {}: {}", address, page.error().message);
    return page;
  }

  std::vector<std::string> urls_;
  bool keeps_last_demand_;
  http::Client client_;
  std::map<std::string, KnownPage> pages_;
  std::int64_t readings_ = 0;
  std::optional<int> default_cores_;
  std::int64_t settings_due_ = 0;  // the reading at which that is asked for again
};

}  // namespace

std::unique_ptr<Manager> ConnectStandalone(const config::ClusterAccess& access,
                                           policy::Millis timeout) {
  return std::make_unique<Standalone>(access, timeout);
}

}  // namespace giveway::cluster
