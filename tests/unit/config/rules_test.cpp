// From a file's rules and `allow` to where an application is placed.
#include <gmock/gmock.h>

#include <set>

#include "agent/policy/placement.h"
#include "tests/unit/config/settings_of.h"

namespace giveway::config {
namespace {

using Names = std::vector<std::string>;

struct Placing {
  const char* why;
  policy::Application application;
  const char* consumer;
  const char* note = "";
};

void ExpectPlacings(std::string_view file, const std::vector<Placing>& placings) {
  const policy::Settings settings = SettingsOf(file);
  for (const auto& [why, application, consumer, note] : placings) {
    const policy::Placement placement = policy::Place(settings, application);
    EXPECT_EQ(placement.consumer, consumer) << why;
    EXPECT_EQ(placement.note, note) << why;
  }
}

TEST(Rules, OnePatternOfEachListMustMatch) {
  ExpectPlacings(R"(
    consumer = { a = {}, b = {} }
    rule = [{ user = ["bob", "al*"], queue = ["q1", "q2"], consumer = "a" },
            { name = ["x", "y"], tag = ["ml", "ai"], consumer = "b" }])",
                 {{"the first of each", {.user = "alice", .queue = "q1"}, "a"},
                  {"the last of each", {.user = "bob", .queue = "q2"}, "a"},
                  {"another user", {.user = "eve", .queue = "q2"}, ""},
                  {"another queue", {.user = "bob", .queue = "q3"}, ""},
                  {"any one tag", {.name = "y", .tags = {"old", "ml"}}, "b"},
                  {"no tag", {.name = "y"}, ""}});
}

TEST(Rules, UnixGroupsAreThoseThatTheApplicationComesWith) {
  ExpectPlacings(
      R"(
    consumer.a = {}
    rule = [{ unix_group = ["root", "ml-*"], queue = "q", consumer = "a" }])",
      {{"a member", {.queue = "q", .unix_groups = Names{"x", "ml-eu"}}, "a"},
       {"whatever this host says", {.account = "root", .queue = "q", .unix_groups = Names{}}, ""},
       {"unknown",
        {.account = "bob", .queue = "q"},
        "",
        "the Unix groups of bob are not known, so it counts as in none"},
       {"unknown, and of no account", {.account = "bob", .queue = "other"}, ""}});
}

TEST(Rules, OneThatNamesAnIdComesBeforeAClaimAndOtherRules) {
  ExpectPlacings(R"(
    consumer = { all = {}, mine = {}, slow = {}, closed = { allow = "svc" } }
    rule = [{ user = "*", consumer = "all" }, { id = ["app-1", "app-2"], consumer = "slow" },
            { id = "app-3", consumer = "closed" }])",
                 {{"named", {.id = "app-2", .consumer = "mine"}, "slow"},
                  {"not named", {.id = "app-20", .consumer = "mine"}, "mine"},
                  {"not allowed",
                   {.id = "app-3", .account = "bob"},
                   "all",
                   "the consumer closed does not allow bob"}});
}

TEST(Allow, TakesAccountsGroupsAndIdsAndIsInheritedAsAWhole) {
  const auto claim = [](const char* id, const char* consumer, Names groups) {
    return policy::Application{
        .id = id, .account = "bob", .consumer = consumer, .unix_groups = std::move(groups)};
  };
  ExpectPlacings(
      R"(
    consumer.a.allow = { account = "svc", unix_group = "ml", id = "app-1" }
    consumer."a/same" = {}
    consumer."a/own".allow = "svc"
    consumer.b.allow.unix_group = "ml")",
      {{"by account", {.account = "svc", .consumer = "a"}, "a"},
       {"by group", claim("app-2", "a/same", {"ml"}), "a/same"},
       {"by id", claim("app-1", "a", {}), "a"},
       {"by groups alone", claim("app-1", "b", {}), "", "the consumer b does not allow bob"},
       {"by its parent's", claim("app-1", "a/own", {"ml"}), "",
        "the consumer a/own does not allow bob"}});
}

TEST(Rules, AMistakeGetsItsLineAndARemedy) {
  const std::pair<std::string, const char*> cases[] = {
      {"[[rule]]\nuser = []", ":3: 'user' needs at least one pattern"},
      {"[[rule]]\nid = [17]", ":3: 'id' must be text in quotes"},
      {"[[rule]]\ngroup = 'ml'", ":3: unknown key 'group'; did you mean 'unix_group'?"},
      {"allow = {}", ":2: 'allow' needs an account"},
      {"allow.unix_group = []", ":2: 'unix_group' needs at least one pattern"},
      {"allow.user = 'x'", ":2: unknown key 'user'; the keys here are account, unix_group, id"},
  };
  for (const auto& [text, message] : cases) {
    const auto config = Load(ScratchFile("[consumer.a]\n" + text).Path());
    ASSERT_FALSE(config) << message;
    EXPECT_THAT(config.error().message, testing::HasSubstr(message));
  }
}

TEST(Rules, TheHashTellsEveryMeaningApartButNoSpelling) {
  const auto hash = [](const std::string& allow, const std::string& rule) {
    return Hash(SettingsOf("[consumer.a]\n" + allow + "\n[[rule]]\nconsumer = 'a'\n" + rule));
  };
  EXPECT_EQ(hash("allow.account = 'x'", "user = ['x', 'x']"), hash("allow = 'x'", "user = 'x'"));
  EXPECT_EQ(hash("", "tag = ['x', 'y']"), hash("", "tag = ['y', 'x']"));
  std::set<std::string> hashes = {hash("", "")};
  for (const std::string value : {" = 'x'", " = ['x', 'y']"}) {
    for (const char* key : {"user", "queue", "name", "tag", "unix_group", "id"}) {
      EXPECT_TRUE(hashes.insert(hash("", key + value)).second) << key << value;
    }
    for (const char* key : {"allow", "allow.unix_group", "allow.id"}) {
      EXPECT_TRUE(hashes.insert(hash(key + value, "")).second) << key << value;
    }
  }
}

}  // namespace
}  // namespace giveway::config
