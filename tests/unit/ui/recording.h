// A recorder in modelled time, and the routes' answers from what it has written.
#pragma once

#include <gmock/gmock.h>

#include "agent/history/api.h"
#include "agent/history/recorder.h"
#include "common/json_fields.h"

namespace giveway::history {

using namespace std::chrono_literals;

inline constexpr Time kMidnight = 1'800'057'600'000;  // 2027-01-16, in UTC
inline constexpr double kGiB = 1 << 30;

constexpr Time At(Millis after_midnight) { return kMidnight + after_midnight.count(); }

// With executors of 2 cores and 4 GiB.
inline status::ApplicationRow Running(const std::string& id, const std::string& user, int held,
                                      int share, int wanted) {
  return {.application = {.id = id, .name = "job " + id, .user = user, .wanted = wanted},
          .standing = {.held = held, .wanted = wanted},
          .share = share,
          .holds = {{"cores", 2 * held}, {"memory", 4 * kGiB * held}},
          .due = {{"cores", 2 * share}, {"memory", 4 * kGiB * share}}};
}

class Recording {
 public:
  using Parameters = std::map<std::string, std::string>;

  explicit Recording(const std::string& folder = {}, const Retention& retention = {})
      : store(folder), retention_(retention), recorder_(std::in_place, store, retention) {}

  // The present state is read now, and then at each interval for as long as it `lasts`. The next
  // reading is due at its end.
  void Keep(Millis lasts, Millis interval = 1s) {
    for (const Millis end = now.steady + lasts; now.steady < end; Pass(interval)) {
      const auto noted = recorder_->Note(cluster, loans, now, interval + 10s);
      ASSERT_TRUE(noted) << noted.error().message;
    }
  }

  void Pass(Millis time) { now = {now.steady + time, now.wall + time.count()}; }
  void Fail() { recorder_->NoteFailure(now.wall); }
  void Restart() { recorder_.emplace(store, retention_); }

  [[nodiscard]] http::WebReply Get(const std::string& route, const Parameters& query) const {
    return Answer({store, now.wall, "", &cluster}, {"/api/" + route, query});
  }

  template <typename T>
  [[nodiscard]] T Ask(const std::string& route, const Parameters& query) const {
    const http::WebReply reply = Get(route, query);
    EXPECT_EQ(reply.status, 200) << reply.body;
    return json::Decode<T>(reply.body).value();
  }

  [[nodiscard]] Overview State(const Parameters& query = {}) const {
    Overview overview = Survey({store, now.wall, "", &cluster}, query);
    EXPECT_EQ(overview.history.problem, "");
    return overview;
  }

  [[nodiscard]] std::int64_t Number(const std::string& sql) const {
    std::int64_t number = -1;
    EXPECT_TRUE(store.Read([&](Database& database) { number = database.Int(sql).value(); }));
    return number;
  }

  Store store;
  status::Status cluster{.capacity = {.millicores = 4'000'000, .memory_mib = 16 << 20}};
  Loans loans;
  Moment now{.wall = kMidnight};

 private:
  Retention retention_;
  std::optional<Recorder> recorder_;
};

}  // namespace giveway::history
