#include "agent/status/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>

#include "agent/status/controls.h"

namespace giveway::status {
namespace {

// A record may be missing for a while, as when its agent restarts.
constexpr std::chrono::minutes kReclaimForgottenAfter{10};

constexpr const char* kHeldHelp = "Executors held, without those that are draining";
constexpr const char* kWantedHelp = "Executors wanted in all";

Exposition::Labels LabelsOf(const ApplicationRow& row, const std::string& name) {
  return {{"application", row.application.id},
          {"name", name},
          {"user", row.application.user},
          {"consumer", row.standing.consumer}};
}

void ExportApplication(const ApplicationRow& row, const Amounts& capacity, Exposition& out) {
  const Exposition::Labels labels = LabelsOf(row, row.Name());
  out.Add("application_held_executors", kHeldHelp, row.standing.held, labels);
  out.Add("application_share_executors", "Executors that it would hold if everybody gave way",
          row.share, labels);
  if (const auto wanted = row.Wanted()) {
    out.Add("application_wanted_executors", kWantedHelp, *wanted, labels);
  }
  if (row.hindrance) {
    Exposition::Labels with_cause = labels;
    with_cause["cause"] = EnumName(*row.hindrance);
    out.Add("application_withheld_executors",
            "Executors above its share that it cannot give back, while others wait", row.withheld,
            std::move(with_cause));
  }
  for (const auto& [resource, amount] : capacity) {
    const Exposition::Labels consumer = {{"consumer", row.standing.consumer},
                                         {"resource", resource}};
    out.Add("consumer_held", "Resources held by the consumer's own applications",
            AmountOf(row.holds, resource), consumer);
    out.Add("consumer_share", "Resources that they would hold if everybody gave way",
            AmountOf(row.due, resource), consumer);
  }
}

}  // namespace

void Exposition::Add(const std::string& name, std::string_view help, double value, Labels labels) {
  for (auto& [key, text] : labels) text = Excerpt(text);
  Family& family = families_[prefix_ + name];
  family.help = help;
  family.values[std::move(labels)] += value;
}

http::WebReply Exposition::Reply() const {
  using prometheus::MetricType;
  std::vector<prometheus::MetricFamily> collected;
  for (const auto& [name, family] : families_) {
    collected.push_back(
        {name, family.help, name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge});
    for (const auto& [labels, value] : family.values) {
      prometheus::ClientMetric& sample = collected.back().metric.emplace_back();
      for (const auto& [key, text] : labels) sample.label.push_back({key, text});
      sample.counter.value = sample.gauge.value = value;
    }
  }
  return {.type = "text/plain; version=0.0.4; charset=utf-8",
          .body = prometheus::TextSerializer().Serialize(collected)};
}

void ReclaimTally::Note(const std::vector<policy::Reclaim>& reclaims, policy::Millis now) {
  for (const policy::Reclaim& reclaim : reclaims) {
    if (reclaim.UnderWay()) continue;
    const auto [entry, is_new] = listed_.try_emplace({reclaim.order.application, reclaim.number});
    Listed& listed = entry->second;
    listed.at = now;
    // Parked blocks can be lost long after their reclaim has ended.
    const std::int64_t newly_lost =
        std::max<std::int64_t>(reclaim.lost_bytes - listed.lost_bytes, 0);
    listed.lost_bytes += newly_lost;
    if (!started_) continue;
    lost_bytes_ += static_cast<double>(newly_lost);
    if (!is_new) continue;
    ++counts_[{ReasonName(reclaim.order), reclaim.state}];
    // One that was called off has only made copies, and has killed nothing.
    if (reclaim.state != policy::ReclaimState::kDone) continue;
    seconds_ += std::chrono::duration<double>(reclaim.elapsed).count();
    moved_bytes_ += static_cast<double>(reclaim.moved_bytes);
    parked_bytes_ += static_cast<double>(reclaim.parked_bytes);
    killed_tasks_ += reclaim.killed_tasks;
  }
  started_ = true;
  std::erase_if(listed_,
                [&](const auto& item) { return now - item.second.at > kReclaimForgottenAfter; });
}

void ReclaimTally::Export(Exposition& out) const {
  using enum policy::ReclaimState;
  constexpr auto kStored = EnumNames(policy::Reason{});
  std::vector<std::string> reasons(kStored.begin(), kStored.end());
  reasons.emplace_back(kNodeLeaves);
  for (const std::string& reason : reasons) {
    for (const policy::ReclaimState state : {kDone, kRecalled, kRefused}) {
      const auto count = counts_.find({reason, state});
      out.Add("reclaims_total", "Reclaims that have ended",
              count == counts_.end() ? 0 : count->second,
              {{"reason", reason}, {"outcome", EnumName(state)}});
    }
  }
  out.Add("reclaim_seconds_total", "Time taken by the reclaims that were done", seconds_);
  for (const auto& [fate, bytes] :
       {std::pair("moved", moved_bytes_), {"parked", parked_bytes_}, {"lost", lost_bytes_}}) {
    out.Add("reclaim_bytes_total", "Data on reclaimed executors, by what became of it", bytes,
            {{"fate", fate}});
  }
  out.Add("killed_tasks_total", "Tasks killed by reclaims", killed_tasks_);
}

void ExportConfigState(const std::string& error, Exposition& out) {
  out.Add("config_ok", "1 unless the configuration's file has a mistake, is empty or is missing",
          error.empty() ? 1 : 0);
}

void ExportCluster(const Status& status, Exposition& out) {
  out.Add("plan_info", "The hash of the configuration that `giveway ui` reads", 1,
          {{"plan", status.config_hash}});
  ExportConfigState(status.config_error, out);
  out.Add("hosts", "Hosts with a live node", static_cast<double>(status.hosts.size()));
  const Amounts capacity = AmountsOf(status.capacity);
  for (const auto& [resource, amount] : capacity) {
    out.Add("cluster_capacity", "Resources of the live nodes; memory in bytes", amount,
            {{"resource", resource}});
    out.Add("cluster_used", "Resources in use; memory in bytes",
            AmountOf(AmountsOf(status.used), resource), {{"resource", resource}});
  }
  for (const std::string_view state : EnumNames(snapshot::AgentState{})) {
    const auto count = std::ranges::count(
        status.applications, state, [](const ApplicationRow& row) { return EnumName(row.agent); });
    out.Add("applications", "Applications, by the state of their agent", static_cast<double>(count),
            {{"agent", std::string(state)}});
  }
  ExportControls(status.controls, out);
  for (const ApplicationRow& row : status.applications) ExportApplication(row, capacity, out);
}

void ExportAgent(const snapshot::DecisionInput& input, const policy::Standing& own,
                 Exposition& out) {
  using snapshot::AgentState;
  const ApplicationRow row = RowOf(input, own);
  const auto add = [&](const std::string& name, std::string_view help, std::int64_t value) {
    out.Add(name, help, static_cast<double>(value), LabelsOf(row, row.application.name));
  };
  add("held_executors", kHeldHelp, own.held);
  if (const auto wanted = row.Wanted()) add("wanted_executors", kWantedHelp, *wanted);
  add("target_executors", "Executors held once the present decision is carried out", own.target);
  add("draining_executors", "Executors that are draining",
      std::ranges::count_if(row.application.executors,
                            [](const auto& each) { return each.draining.has_value(); }));
  if (const auto cap = row.application.cap) {
    add("cap_executors", "The cap that is in force, if there is one", *cap);
  }
  add("other_plans", "Live agents whose configuration differs from this one's",
      std::ranges::count_if(
          input.agents, [](const auto& each) { return each.second == AgentState::kOtherPlan; }));
  ExportControls(ControlRows(input.snapshot), out);
  add("dry_run", "1 if it only logs", row.agent == AgentState::kDryRun ? 1 : 0);
}

}  // namespace giveway::status
