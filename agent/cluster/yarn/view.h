// Joins the ResourceManager's replies into one view.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/cluster/manager.h"
#include "agent/cluster/yarn/hadoop_conf.h"
#include "agent/cluster/yarn/replies.h"
#include "agent/cluster/yarn/scheduler.h"

namespace giveway::cluster::yarn {

// What is known of an application besides its row in the list.
struct Details {
  std::optional<std::vector<Container>> containers;  // of Spark's, where they may be read
  std::optional<std::string> label;                  // of the nodes that it last asked for
};

struct Replies {
  HadoopConf conf;
  Scheduler scheduler;
  std::vector<policy::Node> nodes;
  std::vector<App> apps;
  std::map<std::string, Details> details;  // by application id
  bool cores_seen = false;                 // a container with more than one has been
  bool filtered = false;                   // the list leaves out applications of other users
};

[[nodiscard]] View ViewOf(const Replies& replies, const Reported& reported);

}  // namespace giveway::cluster::yarn
