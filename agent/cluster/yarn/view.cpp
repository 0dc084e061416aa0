#include "agent/cluster/yarn/view.h"

#include <algorithm>

#include "agent/cluster/holdings.h"
#include "agent/cluster/yarn/admission.h"
#include "agent/cluster/yarn/forecast.h"
#include "agent/cluster/yarn/limits.h"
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
  // Where only memory counts, the scheduler hands out cores that a node does not have. A node that
  // lacks memory too has been made smaller under its containers.
  const bool overdrawn = std::ranges::any_of(replies.nodes, [](const policy::Node& node) {
    return node.other_load.millicores > node.capacity.millicores &&
           node.other_load.memory_mib <= node.capacity.memory_mib;
  });
  return {
      replies.scheduler.type == Type::kCapacity && (dominant || replies.cores_seen) && !overdrawn,
      least, least};
}

// Only the Capacity Scheduler heeds labels.
std::set<std::string> LabelsHeeded(const Replies& replies) {
  std::set<std::string> labels;
  if (replies.scheduler.type != Type::kCapacity) return labels;
  for (const policy::Node& node : replies.nodes) labels.insert(LabelOf(node));
  return labels;
}

std::string SignOfAnAutoscaler(const std::vector<policy::Node>& nodes) {
  for (const policy::Node& node : nodes) {
    const std::string label = LabelOf(node);
    if (label == "CORE" || label == "TASK" || label == "ON_DEMAND" || label == "SPOT") {
      return "nodes carry Amazon EMR's labels";
    }
  }
  return std::ranges::any_of(nodes, &policy::Node::leaving) ? "nodes are being decommissioned" : "";
}

class Joiner {
 public:
  explicit Joiner(const Replies& replies)
      : replies_(replies),
        scheduler_(replies.scheduler),
        partitions_(replies.nodes, LabelsHeeded(replies)),
        view_{.nodes = replies.nodes,
              .kind = config::ManagerKind::kYarn,
              .booking = BookingOf(replies),
              .autoscaler = SignOfAnAutoscaler(replies.nodes)} {
    for (policy::Node& node : view_.nodes) {
      wholes_[partitions_.Of(node.id)] += Counted(node.capacity);
      node.capacity = node.leaving ? Resources{} : Counted(node.capacity);
      node.other_load = node.leaving ? Resources{} : Counted(node.other_load);
      nodes_[node.id] = &node;
    }
  }

  View Run(const Reported& reported) && {
    auto not_admitted = NotAdmitted(scheduler_, replies_.apps);
    std::vector<Position> positions;
    for (const App& app : replies_.apps) {
      policy::Application& application = view_.applications.emplace_back(Join(app));
      application.held_back = std::move(not_admitted[app.id]);
      positions.push_back(PositionOf(app, application));
    }
    view_.partial = !view_.hidden.empty() || replies_.filtered;
    const Limits limits(replies_, view_.booking, wholes_, positions);
    view_.queues = limits.Queues();
    for (std::size_t i = 0; i < positions.size(); ++i) {
      Confine(positions[i], limits, view_.applications[i]);
      // Nobody knows how many it has already.
      if (replies_.apps[i].hidden) view_.applications[i].max_executors.reset();
    }
    ForecastPreemption(reported, partitions_, limits, positions, view_);
    PutOffReplacements();
    return std::move(view_);
  }

  // YARN fails an application that asks for a container larger than every node, and a node that is
  // leaving has only the size of what runs there. So until a node that stays is large enough, the
  // other does not count as leaving, and no executor is asked for in the place of its own.
  void PutOffReplacements() {
    std::int64_t largest_mib = 0;
    for (const policy::Node& node : view_.nodes) {
      largest_mib = std::max(largest_mib, node.capacity.memory_mib);
    }
    for (const policy::Application& application : view_.applications) {
      for (const policy::Executor& executor : application.executors) {
        if (executor.size.memory_mib <= largest_mib) continue;
        if (const auto node = nodes_.find(executor.node); node != nodes_.end()) {
          node->second->leaving = false;
        }
      }
    }
  }

 private:
  [[nodiscard]] Resources Counted(Resources resources) const {
    return yarn::Counted(std::move(resources), view_.booking);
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
                                    .master_host = app.master_host};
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
        // Its node has come or gone between two replies.
        if (container.id != app.master_container && container.priority == profile)
          ++application.unlisted_executors;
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

  [[nodiscard]] Position PositionOf(const App& app, const policy::Application& application) const {
    Position position{.queue = scheduler_.Find(app.queue), .user = app.user};
    if (scheduler_.type == Type::kCapacity) {
      const bool for_master = app.accepted && !app.requests.empty();
      position.label =
          for_master ? app.requests.front().label : LabelAskedFor(app, position.queue, application);
      position.borrows =
          position.label.empty() &&
          (!for_master || Lower(HadoopSetting(replies_.conf, kMastersBorrowKey)) == "true");
    }
    for (const auto& [label, used] : app.by_partition) position.used[label] = Counted(used);
    if (position.used.empty()) position.used[position.label] = Counted(app.allocated);
    return position;
  }

  // The scheduler forgets a request that it has met, and a capped application makes none.
  [[nodiscard]] std::string LabelAskedFor(const App& app, int queue,
                                          const policy::Application& application) const {
    if (const auto& last = replies_.details.at(app.id).label) return *last;
    for (const policy::Executor& executor : application.executors) {
      std::string label = partitions_.Of(executor.node);
      if (!replies_.non_exclusive.contains(label)) return label;
    }
    return app.label.empty() && queue >= 0 ? scheduler_.queues[queue].default_label : app.label;
  }

  // To the nodes and the number of executors that the scheduler would give it.
  void Confine(const Position& position, const Limits& limits,
               policy::Application& application) const {
    const Resources size = application.executor_size.memory_mib > 0
                               ? application.executor_size
                               : Resources{0, view_.booking.least_memory_mib};
    std::set<std::string> labels;
    std::map<std::string, Allowance> allowances;
    for (const std::string& label : partitions_.Running()) {
      const bool asked = label == position.label;
      if (!asked && !(position.borrows && replies_.non_exclusive.contains(label))) continue;
      labels.insert(label);
      allowances[label] = asked ? limits.AllowanceOf(position, size) : Allowance{};
    }
    partitions_.AllowOnly(labels, application);
    partitions_.Bound(allowances, application);
    if (labels.empty() && application.held_back.empty())
      application.held_back = NoNodeFor(position);
  }

  [[nodiscard]] std::string NoNodeFor(const Position& position) const {
    if (!position.label.empty()) return "no running node has the label " + position.label;
    if (position.borrows || partitions_.Running().empty()) {
      return "no running node is in the default partition";
    }
    return "no running node is in the default partition, and its application master asks for no "
           "label; set spark.yarn.am.nodeLabelExpression";
  }

  const Replies& replies_;
  const Scheduler& scheduler_;
  const Partitions partitions_;
  View view_;
  std::map<std::string, policy::Node*> nodes_;
  // By label, and as the scheduler counts: with what is still in use on nodes that are leaving.
  std::map<std::string, Resources> wholes_;
};

}  // namespace

View ViewOf(const Replies& replies, const Reported& reported) {
  return Joiner(replies).Run(reported);
}

}  // namespace giveway::cluster::yarn
