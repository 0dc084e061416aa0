// What one agent publishes about its application.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agent/policy/reclaim.h"
#include "agent/policy/snapshot.h"
#include "common/result.h"

namespace giveway::board {

inline constexpr int kRecordVersion = 1;
inline constexpr std::size_t kMaxRecordBytes = 8 << 20;

// Of giving back each executor, by its id. A record is copied several times in every round, and
// these would cost as much as all the rest of it, so the copies share them.
class SharedPrices {
 public:
  using Map = std::map<std::string, policy::Price>;

  SharedPrices& operator=(Map prices) {
    shared_ = std::make_shared<Map>(std::move(prices));
    return *this;
  }
  void clear() { shared_.reset(); }

  [[nodiscard]] const Map& ById() const {
    static const Map kEmpty;
    return shared_ ? *shared_ : kEmpty;
  }
  // A change to the result reaches no earlier copy.
  [[nodiscard]] Map& ById() { return *(*this = std::as_const(*this).ById()).shared_; }

 private:
  std::shared_ptr<Map> shared_;
};

struct Record {
  int version = 0;            // set by the board
  std::int64_t sequence = 0;  // likewise; it stops when the agent does
  std::string plan_hash;
  bool dry_run = false;
  std::vector<std::string> manager_urls;
  policy::Application application;
  std::string waiting;  // why it gets no more, as its own agent sees it
  SharedPrices prices;
  std::vector<policy::Reclaim> reclaims;
  int rules_version = 1;  // of its agent's policy
  // Its configuration has shares of its own. The hash cannot tell `weight = 1` from no weight.
  bool replaces_queues = false;
  // Of `waiting`, as in a Standing.
  std::string cause;
  std::vector<std::string> behind;
  std::optional<policy::Millis> lasts;
  std::int64_t controls = 0;  // the ControlsDigest of those that its last orders obeyed
  // Not stored. The account that the manager names for the application, once its agent knows.
  std::optional<std::string> owner;

  static void Fields(auto& self, auto&& field) {
    field("version", self.version);
    field("sequence", self.sequence);
    field("plan_hash", self.plan_hash);
    field("dry_run", self.dry_run);
    field("manager_urls", self.manager_urls);
    field("application", self.application);
    field("waiting", self.waiting);
    field("prices", self.prices.ById());
    field("reclaims", self.reclaims);
    field("rules_version", self.rules_version);
    field("replaces_queues", self.replaces_queues);
    field("cause", self.cause);
    field("behind", self.behind);
    field("lasts_ms", self.lasts);
    field("controls", self.controls);
  }
};

[[nodiscard]] std::string EncodeRecord(const Record& record);

// Refuses an unknown version, and numbers that no real application has.
[[nodiscard]] Result<Record> DecodeRecord(std::string_view text);

}  // namespace giveway::board
