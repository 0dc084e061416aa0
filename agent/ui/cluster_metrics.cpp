#include "agent/ui/cluster_metrics.h"

#include <algorithm>

namespace giveway::ui {
namespace {

using status::Exposition;

void ExportApplication(const ApplicationRow& row, const Amounts& capacity, Exposition& out) {
  const Exposition::Labels labels = {{"application", row.id},
                                     {"name", row.name},
                                     {"user", row.user},
                                     {"consumer", row.SharesAs()}};
  out.Add("application_held_executors", "Executors held, without those that are draining", row.held,
          labels);
  out.Add("application_share_executors", "Executors that it would hold if everybody gave way",
          row.share, labels);
  if (row.wanted) {
    out.Add("application_wanted_executors", "Executors wanted in all", *row.wanted, labels);
  }
  for (const auto& [resource, amount] : capacity) {
    const Exposition::Labels consumer = {{"consumer", row.SharesAs()}, {"resource", resource}};
    out.Add("consumer_held", "Resources held by the consumer's own applications",
            AmountOf(row.holds, resource), consumer);
    out.Add("consumer_share", "Resources that they would hold if everybody gave way",
            AmountOf(row.due, resource), consumer);
  }
}

}  // namespace

void ExportCluster(const Overview& overview, Exposition& out) {
  out.Add("plan_info", "The hash of the configuration that `giveway ui` reads", 1,
          {{"plan", overview.plan_hash}});
  out.Add("hosts", "Hosts with a live node", static_cast<double>(overview.hosts.size()));
  for (const auto& [resource, amount] : overview.capacity) {
    out.Add("cluster_capacity", "Resources of the live nodes; memory in bytes", amount,
            {{"resource", resource}});
    out.Add("cluster_used", "Resources in use; memory in bytes", AmountOf(overview.used, resource),
            {{"resource", resource}});
  }
  const std::vector<ApplicationRow>& rows = overview.applications;
  for (const std::string_view state : EnumNames(snapshot::AgentState{})) {
    const auto count = std::count_if(rows.begin(), rows.end(), [&](const ApplicationRow& row) {
      return status::EnumName(row.agent) == state;
    });
    out.Add("applications", "Applications, by the state of their agent", static_cast<double>(count),
            {{"agent", std::string(state)}});
  }
  for (const ApplicationRow& row : rows) ExportApplication(row, overview.capacity, out);
}

}  // namespace giveway::ui
