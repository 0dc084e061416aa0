#include "agent/cluster/yarn/view.h"

#include <algorithm>
#include <cmath>

#include "agent/cluster/holdings.h"
#include "agent/cluster/yarn/forecast.h"
#include "common/text.h"

namespace giveway::cluster::yarn {
namespace {

using policy::Resources;
using Type = Scheduler::Type;

std::int64_t NumberSetting(const HadoopConf& conf, const std::string& key, std::int64_t fallback) {
  constexpr std::int64_t kLargest = 1 << 30;
  return std::clamp<std::int64_t>(ParseInt(HadoopSetting(conf, key)).value_or(fallback), 1,
                                  kLargest);
}

Booking BookingOf(const Replies& replies) {
  const HadoopConf& conf = replies.conf;
  const std::int64_t least = NumberSetting(conf, "yarn.scheduler.minimum-allocation-mb", 1024);
  // The Fair Scheduler may divide only memory, but it places no container without free cores.
  if (replies.scheduler.type == Type::kFair) {
    return {true, least,
            NumberSetting(conf, "yarn.resource-types.memory-mb.increment-allocation",
                          NumberSetting(conf, "yarn.scheduler.increment-allocation-mb", 1024))};
  }
  const bool dominant = HadoopSetting(conf, "yarn.scheduler.capacity.resource-calculator")
                            .ends_with("DominantResourceCalculator");
  // Where only memory counts, the scheduler hands out cores that a node does not have.
  const bool overdrawn = std::any_of(
      replies.nodes.begin(), replies.nodes.end(),
      [](const auto& node) { return node.other_load.millicores > node.capacity.millicores; });
  return {
      replies.scheduler.type == Type::kCapacity && (dominant || replies.cores_seen) && !overdrawn,
      least, least};
}

class Joiner {
 public:
  explicit Joiner(const Replies& replies)
      : replies_(replies),
        scheduler_(replies.scheduler),
        view_{.nodes = replies.nodes,
              .kind = config::ManagerKind::kYarn,
              .booking = BookingOf(replies)} {
    for (policy::Node& node : view_.nodes) {
      node.capacity = Counted(node.capacity);
      node.other_load = Counted(node.other_load);
      nodes_[node.id] = &node;
      capacity_[LabelOf(node)] += node.capacity;
    }
  }

  View Run(const Reported& reported) && {
    for (const App& app : replies_.apps) view_.applications.push_back(Join(app));
    view_.partial = !view_.hidden.empty() || replies_.filtered;
    for (const auto& [index, applications] : applications_in_) {
      if (index > 0) view_.queues.push_back(QueueAt(scheduler_.queues[index]));
    }
    ForecastPreemption(reported, view_);
    return std::move(view_);
  }

 private:
  [[nodiscard]] Resources Counted(Resources resources) const {
    return view_.booking.cores ? std::move(resources) : Resources{0, resources.memory_mib};
  }

  policy::Application Join(const App& app) {
    const int queue = scheduler_.Find(app.queue);
    policy::Application application{.id = app.id,
                                    .name = app.name,
                                    .user = app.user,
                                    .account = app.user,
                                    .queue = queue < 0 ? app.queue : scheduler_.queues[queue].path,
                                    .tags = app.tags,
                                    .priority = app.priority,
                                    .submitted_ms = Seniority(app.id),
                                    .other_load = Counted(app.allocated),
                                    .held_back = app.not_activated};
    const Details& details = replies_.details.at(app.id);
    // Spark asks for each resource profile at the priority of its id.
    const std::int64_t profile = app.spark              ? FirstPriority(app, details)
                                 : app.requests.empty() ? 0
                                                        : app.requests.front().priority;
    if (details.containers) {
      ListExecutors(app, *details.containers, profile, application);
    } else {
      if (app.spark || app.hidden) view_.hidden.push_back(app.id);
      const int masters = app.spark && !app.master_container.empty() ? 1 : 0;
      application.unlisted_executors = std::max(app.running_containers - masters, 0);
      if (!app.spark && app.running_containers > 0) {
        application.executor_size = Counted({app.allocated.millicores / app.running_containers,
                                             app.allocated.memory_mib / app.running_containers});
      }
    }
    if (!app.hidden || !app.requests.empty()) AddDemand(app, profile, application);
    if (app.spark && !app.tracking_url.empty()) {
      view_.driver_urls[app.id] =
          app.tracking_url.substr(0, app.tracking_url.find_last_not_of('/') + 1);
    }
    AllowNodes(app, details, queue, application);
    for (int at = queue; at >= 0; at = scheduler_.queues[at].parent) {
      const SchedulerQueue& holder = scheduler_.queues[at];
      if (++applications_in_[at] > holder.max_applications.value_or(INT64_MAX) && app.accepted &&
          app.running_containers == 0) {
        application.held_back = fmt::format("{} runs as many applications as it may", holder.path);
      }
    }
    return application;
  }

  static std::int64_t FirstPriority(const App& app, const Details& details) {
    std::int64_t first = app.requests.empty() ? INT64_MAX : app.requests.front().priority;
    if (!details.containers) return first;
    for (const Container& container : *details.containers) {
      if (container.id != app.master_container) first = std::min(first, container.priority);
    }
    return first;
  }

  void ListExecutors(const App& app, const std::vector<Container>& containers, std::int64_t profile,
                     policy::Application& application) {
    // The row is younger than the list, and may count containers that have only just been granted.
    application.unlisted_executors =
        std::max(app.running_containers - static_cast<int>(containers.size()), 0);
    Resources unlisted = application.other_load;
    for (const Container& container : containers) unlisted -= Counted(container.size);
    application.other_load =
        application.unlisted_executors > 0 && Resources{}.FitsIn(unlisted) ? unlisted : Resources{};
    for (const Container& container : containers) {
      const Resources size = Counted(container.size);
      const auto node = nodes_.find(container.node);
      if (container.id == app.master_container || node == nodes_.end()) {
        application.other_load += size;
        continue;
      }
      application.executors.push_back({.id = container.id,
                                       .node = container.node,
                                       .size = size,
                                       .other_profile = container.priority != profile,
                                       .container = container.id});
      if (container.priority == profile) application.executor_size = size;
      TakeOffLoad(size, *node->second);
    }
  }

  // A master that waits for its container counts as a first executor.
  void AddDemand(const App& app, std::int64_t profile, policy::Application& application) const {
    int wanted = Executors(application);
    for (const Request& request : app.requests) {
      if (request.priority == profile) application.executor_size = Counted(request.size);
      if (request.priority == profile || !app.spark) wanted += request.count;
      wanted = std::min(wanted, kMostContainers);
    }
    application.wanted = wanted;
  }

  void AllowNodes(const App& app, const Details& details, int queue,
                  policy::Application& application) const {
    std::string label =
        app.label.empty() && queue >= 0 ? scheduler_.queues[queue].default_label : app.label;
    if (app.accepted && !app.requests.empty()) {
      label = app.requests.front().label;
    } else if (details.label) {
      label = *details.label;
    } else if (!application.executors.empty()) {
      label = LabelOf(*nodes_.at(application.executors.front().node));
    }
    if (capacity_.size() == 1 && capacity_.contains(label)) return;
    for (const policy::Node& node : view_.nodes) {
      if (LabelOf(node) == label) application.allowed_nodes.push_back(node.id);
    }
    if (application.allowed_nodes.empty() && application.held_back.empty()) {
      application.held_back = label.empty() ? "no running node is in the default partition"
                                            : "no running node has the label " + label;
    }
  }

  // Leaves out what is zero, and a limit that is no less than the whole.
  static policy::Quota QuotaOf(const Resources& amount, const Resources& whole, bool limit) {
    policy::Quota quota;
    const auto add = [&](const char* name, std::int64_t part, std::int64_t all) {
      if (part > 0 && all > 0 && (part < all || !limit)) quota[name] = part;
    };
    add("cores", amount.millicores, whole.millicores);
    add("memory", amount.memory_mib, whole.memory_mib);
    return quota;
  }

  static Resources PartOf(const Resources& whole, double part) {
    const auto scaled = [&](std::int64_t all) {
      return std::llround(static_cast<double>(all) * std::min(part, 1.0));
    };
    return {scaled(whole.millicores / 1000) * 1000, scaled(whole.memory_mib)};
  }

  [[nodiscard]] Queue QueueAt(const SchedulerQueue& source) const {
    Queue queue{.name = source.path, .consumer = source.path.substr(source.path.find('.') + 1)};
    std::replace(queue.consumer.begin(), queue.consumer.end(), '.', '/');
    const bool fair = scheduler_.type == Type::kFair;
    queue.preemptable =
        source.preemptable &&
        (!fair || Lower(HadoopSetting(replies_.conf, "yarn.scheduler.fair.preemption")) == "true");
    for (const auto& [label, whole] : capacity_) {
      const auto stated = source.partitions.find(label);
      const Entitlement& due = stated == source.partitions.end() ? kNothing : stated->second;
      policy::Share& share = queue.shares[label];
      share.weight = std::llround(std::clamp(due.weight * (fair ? 1e3 : 1e6), 0.0, 1e11));
      share.min = QuotaOf(fair ? due.min : PartOf(whole, due.guaranteed_part), whole, false);
      share.max = QuotaOf(fair ? due.max : PartOf(whole, due.largest_part), whole, true);
      if (source.user_limit_factor > 0 && due.guaranteed_part > 0) {
        queue.user_max[label] =
            QuotaOf(PartOf(whole, due.guaranteed_part * source.user_limit_factor), whole, true);
      }
    }
    return queue;
  }

  static inline const Entitlement kNothing{.weight = 0};

  const Replies& replies_;
  const Scheduler& scheduler_;
  View view_;
  std::map<std::string, policy::Node*> nodes_;
  std::map<std::string, Resources> capacity_;    // by label
  std::map<int, std::int64_t> applications_in_;  // by queue, with those of its children
};

}  // namespace

View ViewOf(const Replies& replies, const Reported& reported) {
  return Joiner(replies).Run(reported);
}

}  // namespace giveway::cluster::yarn
