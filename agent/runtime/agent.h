// One application's agent: observe, decide, act.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/config/config.h"
#include "agent/runtime/actuator.h"
#include "agent/runtime/control_watch.h"
#include "agent/snapshot/input.h"
#include "agent/view/source.h"

namespace giveway::runtime {

// The policy that an agent follows.
struct Rules {
  std::function<decltype(policy::Decide)> decide = policy::Decide;
  int version = policy::kRulesVersion;
};

// `urls`, if there are any, take the place of the configuration's, and those of the driver's.
[[nodiscard]] config::ClusterAccess AccessFor(const config::Config& config,
                                              const std::vector<std::string>& urls,
                                              const driver::Report& report);

class Agent {
 public:
  struct Parts {
    config::Config config;
    std::vector<std::string> manager_urls;
    bool dry_run = false;
    std::unique_ptr<Actuator> actuator;
    std::unique_ptr<board::Board> board;
    // The configuration if it has changed since the last call, or else null.
    std::function<const config::Config*()> reload = [] { return nullptr; };
    view::Connector connect = cluster::Connect;
    Clock& clock = SystemClock();
    Rules rules;
  };

  explicit Agent(Parts parts);

  // One round on a fresh report. Returns how soon the next one is due. After a failure nothing was
  // drained and the cap was not renewed.
  [[nodiscard]] Result<policy::Millis> Step(const driver::Report& report, policy::Millis now);
  // How soon a round is due after a failure.
  [[nodiscard]] policy::Millis RetryIn(policy::Millis now) const;

  // Whether it reads the manager for all agents. If so, they need it to ServeOthers while its own
  // driver is slow to report, and to Resign if that does not report at all.
  [[nodiscard]] bool Elected() const { return source_.Elected(); }
  void ServeOthers(policy::Millis now);
  void Resign() { source_.Resign(); }

  // Of the last round that came to a decision.
  [[nodiscard]] const snapshot::DecisionInput& LastInput() const { return input_; }
  [[nodiscard]] const policy::Decision& LastDecision() const { return decision_; }

 private:
  Result<> Observe(const driver::Report& report, policy::Millis now);
  Result<> HearNews();
  [[nodiscard]] bool HasNews() const;
  [[nodiscard]] bool MayWait() const;
  void PutOffDecision(policy::Millis now);
  void PauseWithoutView(const driver::Report& report);
  Result<> RenewOrders(const driver::Report& report, policy::Millis now);
  Result<> Publish(const driver::Report& report, bool at_once = false);
  [[nodiscard]] snapshot::DecisionInput InputFrom(const cluster::View& view,
                                                  const board::Entries& entries) const;
  Result<policy::Memory> Decide(const std::string& self, policy::Millis now);
  Result<> CatchUp(const driver::Report& report, policy::Millis now);
  void NoteNotice(policy::Millis now);
  Result<> DecideAndAct(const driver::Report& report, policy::Millis now);

  Parts parts_;
  std::string config_hash_;
  view::ViewSource source_;
  ControlWatch controls_;

  policy::Memory memory_;
  snapshot::DecisionInput input_;
  policy::Decision decision_;
  std::shared_ptr<const cluster::View> decided_on_;
  std::optional<policy::Millis> decision_holds_until_;  // unless there is news
  bool news_since_decision_ = false;
  bool missed_news_ = false;  // the decision is kept although the cluster may have changed
  // Trouble with the board or the leader reaches all agents at once. If all then decided and wrote
  // at once, they would prolong it. So one that lacks nothing waits for a time of its own, and
  // its decision does not age in rounds that fail. A leader names it if it must act sooner.
  std::optional<policy::Millis> own_delay_;
  std::optional<policy::Millis> failed_at_;  // the last round, if that failed

  board::Record record_;
  bool board_has_record_ = false;  // and not an older one
  policy::Millis past_use_stands_until_{0};
  std::string placement_note_;
  std::optional<std::uint64_t> published_gist_;
};

}  // namespace giveway::runtime
