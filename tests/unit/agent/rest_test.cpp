#include "agent/driver/rest.h"

#include <gmock/gmock.h>

#include "tests/unit/agent/fake_server.h"

namespace giveway::testing {
namespace {

class DriverUi : public ::testing::Test {
 protected:
  static constexpr const char* kPrefix = "/user/x/proxy/4040";

  DriverUi() {
    Serve("/api/v1/applications", Fixture("applications-4.3.0.json"));
    Serve("/metrics/json/", Fixture("metrics-4.3.0.json"));
    ServeAttempt(base_);
  }

  void Serve(const std::string& path, const std::string& body) {
    server_.Serve(kPrefix + path, body);
  }

  void ServeAttempt(const std::string& path) {
    Serve(path + "/environment", R"({"sparkProperties": [["spark.executor.cores", "2"],
                                     ["spark.dynamicAllocation.enabled", "True"]]})");
    Serve(path + "/executors", Fixture("executors-4.3.0.json"));
    Serve(path + "/storage/rdd", Fixture("rdd-4.3.0.json"));
    Serve(path + "/jobs", Fixture("jobs-4.3.0.json"));
  }

  policy::Application Read() {
    return rest_.Read(rest_.Identify().value().value()).value().application;
  }

  const std::string base_ = "/api/v1/applications/app-20261225133225-0000";
  FakeServer server_;
  driver::Rest rest_{server_.Url() + kPrefix, std::chrono::seconds(30)};
};

TEST_F(DriverUi, FollowsYarnsFilterToTheWebProxyAndNoOtherRedirect) {
  const std::string proxied = "/proxy/application_1_0001";
  server_.Serve(proxied + "/api/v1/applications", Fixture("applications-4.3.0.json"));
  server_.Serve(proxied + base_ + "/environment", "{}");
  FakeServer driver;
  driver.RedirectAllTo(server_.Url() + "/proxy/redirect/application_1_0001");
  EXPECT_TRUE(driver::Rest(driver.Url(), std::chrono::seconds(30)).Identify().value());
  driver.RedirectAllTo(server_.Url() + kPrefix);
  EXPECT_FALSE(driver::Rest(driver.Url(), std::chrono::seconds(30)).Identify());
}

TEST_F(DriverUi, ReadsAnIdleApplicationUnderAProxyPrefix) {
  const policy::Application application = Read();
  EXPECT_EQ(application.fixed, "");
  EXPECT_EQ(application.wanted, 0);
  // It started at 24.051 and was read 14.257 s later; its job ended at 34.904.
  EXPECT_EQ(application.idle_for, policy::Millis(3404));
  ASSERT_EQ(application.executors.size(), 1);
  // Four blocks of 60 bytes, and not the broadcasts that memoryUsed counts too.
  EXPECT_EQ(application.executors[0].facts->memory_only_bytes, 240);
}

TEST_F(DriverUi, TakesNegativeCountsAsUnknown) {
  Serve(base_ + "/executors",
        Edited(Fixture("executors-4.3.0.json"), R"("activeTasks" : 0)", R"("activeTasks" : -3)"));
  Serve("/metrics/json/", Edited(Fixture("metrics-4.3.0.json"), R"("value": 0)", R"("value": -1)"));
  const policy::Application application = Read();
  EXPECT_FALSE(application.executors.at(0).facts);
  EXPECT_FALSE(application.wanted);
  EXPECT_FALSE(application.idle_for);
}

TEST_F(DriverUi, NotesDroppedEventsOfTheQueuesThatItsReadingRestsOn) {
  const auto dropped = [&](std::string_view queue, int count) {
    Serve("/metrics/json/", fmt::format(R"({{"gauges": {{}}, "counters": {{
        "app.driver.LiveListenerBus.queue.{}.numDroppedEvents": {{"count": {}}}}}}})",
                                        queue, count));
    return Read().dropped_events;
  };
  EXPECT_TRUE(dropped("executorManagement", 1));
  EXPECT_TRUE(dropped("appStatus", 30));
  EXPECT_FALSE(dropped("appStatus", 0));
  EXPECT_FALSE(dropped("eventLog", 30));
}

TEST_F(DriverUi, TakesAStartUpTextAsStarting) {
  for (const char* body : {"Spark is starting up. Please wait a while until it's ready.", "[ ]"}) {
    Serve("/api/v1/applications", body);
    EXPECT_FALSE(rest_.Identify().value().has_value()) << body;
  }
}

TEST_F(DriverUi, RefusesAnotherServer) {
  Serve("/api/v1/applications", "<html>It works!</html>");
  EXPECT_THAT(rest_.Identify().error().message,
              ::testing::HasSubstr("as a Spark driver's UI does"));
}

TEST_F(DriverUi, UsesTheLiveAttempt) {
  const auto attempt = [](int number, bool completed) {
    return fmt::format(R"({{"attemptId": "{}", "completed": {}, "duration": 1,
                            "startTime": "2026-12-25T13:32:24.051GMT"}})",
                       number, completed);
  };
  const std::pair<std::string, std::string> cases[] = {
      {attempt(1, false), "/1"},
      {attempt(2, false) + "," + attempt(1, true), "/2"},
      {attempt(1, false) + "," + attempt(2, false), "/2"}};
  for (const auto& [attempts, suffix] : cases) {
    Serve("/api/v1/applications",
          R"([{"id": "app-20261225133225-0000", "attempts": [)" + attempts + "]}]");
    ServeAttempt(base_ + suffix);
    EXPECT_EQ(rest_.Identify().value()->path, base_ + suffix);
    EXPECT_EQ(Read().executors.size(), 1);
  }
}

}  // namespace
}  // namespace giveway::testing
