// Where an agent gets its view of the cluster. The elected agent of each cluster reads the manager
// and puts the view on the board; the others take it from there.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/board/board.h"
#include "agent/view/executor_sizes.h"
#include "agent/view/shared_view.h"
#include "agent/view/wake_list.h"

namespace giveway::view {

// Null if the view does not list it.
[[nodiscard]] const policy::Application* FindListed(const cluster::View& view,
                                                    const std::string& id);

class ViewSource {
 public:
  // Joins a view with the board's records, as the agent would to decide.
  using Assembler =
      std::function<snapshot::DecisionInput(const cluster::View&, const board::Entries&)>;

  using Concern = board::Leadership::Concern;

  ViewSource(board::Board& board, bool dry_run, Assembler assemble)
      : board_(board), dry_run_(dry_run), assemble_(std::move(assemble)) {}

  // Call it before the first Update, and whenever these may have changed.
  void Aim(config::ClusterAccess access, const std::string& application_id);
  // Something has happened that the others must hear of, and that the manager may show.
  void Hurry() { hurried_ = true; }

  // Succeeds if Current() is fresh and lists the application. But if the agent `has_plan`, and the
  // poller's news concerns only others, Current() stays as it is.
  [[nodiscard]] Result<> Update(policy::Millis now, bool has_decision = false);
  [[nodiscard]] bool FreshAt(policy::Millis now) const { return fresh_until_ > now; }
  // The poller has lately said whom its news concerns.
  [[nodiscard]] bool HasWakeList() const { return has_wake_list_ && role_ == Role::kFollower; }
  [[nodiscard]] Concern NewsConcerns() const { return concern_; }
  // The same pointer for as long as nothing has changed.
  [[nodiscard]] const std::shared_ptr<const cluster::View>& Current() const { return view_; }
  [[nodiscard]] policy::Millis UpdateDueIn(policy::Millis now) const;

  // It has no view, and that is more than a change of poller.
  [[nodiscard]] bool Blind() const { return blind_; }
  [[nodiscard]] bool Elected() const { return role_ == Role::kPoller; }
  void Resign();

 private:
  enum class Role { kFollower, kPoller, kAlone };

  Result<> Obtain(policy::Millis now, bool has_decision);
  Result<bool> Campaign(policy::Millis now);
  policy::Millis PlaceInLine(policy::Millis now);
  void Become(Role role);
  Result<> Follow(const board::Leadership& leadership, policy::Millis now);
  Result<> Poll(policy::Millis now);
  Result<cluster::View> ReadManager(policy::Millis now);
  void Share(bool urgent, policy::Millis now);
  std::optional<std::vector<std::string>> WhomItConcerns(policy::Millis now);

  board::Board& board_;
  bool dry_run_;
  Assembler assemble_;
  config::ClusterAccess access_;
  std::string self_;
  std::string election_;
  Role role_ = Role::kFollower;

  std::shared_ptr<const cluster::View> view_;  // the latest, however old
  std::optional<policy::Millis> lacking_since_;
  bool blind_ = false;

  ViewReader reader_;
  Concern concern_ = Concern::kUnknown;
  bool has_wake_list_ = false;
  std::optional<policy::Millis> fresh_until_;
  std::optional<policy::Millis> served_until_;    // by that view, or by later news for others
  std::optional<policy::Millis> unserved_since_;  // by a poller that is alive
  std::optional<policy::Millis> campaign_at_;

  std::unique_ptr<cluster::Manager> manager_;
  bool manager_answered_ = false;
  policy::Millis recovered_at_{0};
  ExecutorSizes sizes_;
  ViewWriter writer_;
  WakeList wake_list_;
  Result<> polled_;
  std::optional<policy::Millis> polled_at_;
  std::optional<policy::Millis> failing_since_;
  std::optional<policy::Millis> failed_at_;
  policy::Millis read_took_{0};
  bool hurried_ = false;
  bool moving_ = false;
  bool shared_ = true;
};

}  // namespace giveway::view
