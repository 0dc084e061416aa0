#include "agent/status/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "common/text.h"

namespace giveway::status {
namespace {

// A record may be missing for a while, as when its agent restarts.
constexpr std::chrono::minutes kReclaimForgottenAfter{10};

}  // namespace

std::string Excerpt(std::string_view text, std::size_t most_bytes) {
  return Printable(text.substr(0, most_bytes)) + (text.size() > most_bytes ? "..." : "");
}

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
    ++counts_[{reclaim.order.reason, reclaim.state}];
    if (reclaim.state == policy::ReclaimState::kDone) {
      seconds_ += std::chrono::duration<double>(reclaim.elapsed).count();
    }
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
  for (std::size_t index = 0; index < EnumNames(policy::Reason{}).size(); ++index) {
    const auto reason = static_cast<policy::Reason>(index);
    for (const policy::ReclaimState state : {kDone, kRecalled, kRefused}) {
      const auto count = counts_.find({reason, state});
      out.Add("reclaims_total", "Reclaims that have ended",
              count == counts_.end() ? 0 : count->second,
              {{"reason", EnumName(reason)}, {"outcome", EnumName(state)}});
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

}  // namespace giveway::status
