// Which addresses `giveway ui` accepts, and the age of what it knows.
#include <gmock/gmock.h>

#include "agent/http/server.h"
#include "agent/ui/monitor.h"

namespace giveway::ui {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

TEST(Monitor, DoesNotPassOffAnOldReadingAsThePresent) {
  Monitor monitor(1s, 0, 0s);
  EXPECT_NE(monitor.Problem(0s), "");
  monitor.Note({}, 10ms, 1s);
  EXPECT_EQ(monitor.Problem(5s), "");
  EXPECT_THAT(monitor.Problem(30s), HasSubstr("slow to answer"));
  EXPECT_THAT(monitor.Metrics(30s).Reply().body, HasSubstr("giveway_cluster_visible 0\n"));
}

TEST(HealthUrl, TakesOnlyANameOrAnAddress) {
  EXPECT_EQ(HealthUrl("worker-1.example", 7338).value(), "http://worker-1.example:7338/health");
  for (const char* host : {"::1", "[::1]"}) {
    EXPECT_EQ(HealthUrl(host, 7338).value(), "http://[::1]:7338/health");
  }
  for (const char* host : {"", "[]", "a/b?", "a@b", "a#", "a b"}) {
    EXPECT_FALSE(HealthUrl(host, 7338)) << host;
  }
}

TEST(IsOwnHost, RefusesNamesThatOthersControl) {
  for (const char* host : {"", "LocalHost:7339", "127.0.0.1", "[::1]:7339", "proxy.example:443"}) {
    EXPECT_TRUE(http::IsOwnHost(host, {"Proxy.example"})) << host;
  }
  for (const char* host : {"localhost.example", "127.0.0.1.example", "[example]", "[", ":80"}) {
    EXPECT_FALSE(http::IsOwnHost(host, {"Proxy.example"})) << host;
  }
}

}  // namespace
}  // namespace giveway::ui
