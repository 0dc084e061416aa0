#include "agent/config/warnings.h"

#include <gmock/gmock.h>

#include "tests/unit/config/settings_of.h"

namespace giveway::config {
namespace {

// `warning` is empty where there should be none.
void ExpectWarning(const std::string& file, const std::vector<policy::Node>& nodes,
                   const std::string& warning) {
  const std::vector<std::string> warnings = Warnings(SettingsOf(file), nodes);
  if (warning.empty()) {
    EXPECT_THAT(warnings, testing::IsEmpty()) << file;
  } else {
    EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr(warning))) << file;
  }
}

TEST(Warnings, APatternThatLooksLikeSomethingElseIsNamed) {
  const std::pair<const char*, const char*> cases[] = {
      {"user = 'a b'",
       R"(in rule 1, user = "a b" looks like a list, but is one pattern; write user = ["a", "b"])"},
      {"user = '[\"a\", \"b\"]'", R"(write user = ["a", "b"])"},
      {"name = ['etl', 'x|y']", R"(write name = ["x", "y"])"},
      {"unix_group = 'ml;ai'", R"(write unix_group = ["ml", "ai"])"},
      {"id = 'app-1,app-2'", "looks like a list"},
      {"user = 'svc-.*'", R"(user = "svc-.*" looks like a regular expression)"},
      {"user = '(a|b)'", "regular expression"},
      {"user = '{a,b}'", "regular expression"},
      {"name = 'etl.*'", "regular expression"},
      {"name = '^etl'", "regular expression"},
      {"tag = 'run[0-9]'", "regular expression"},
      {R"(id = 'app-\d+')", "regular expression"},
      {"queue = '.*prod'", "regular expression"},
      {"user = '@ml'",
       R"(looks like a Unix group, but is taken for a name; write unix_group = "ml")"},
      {"queue = ['root.research.*', 'root.*']", ""},
      {"name = ['[prod] Daily report (EU)*', 'com.example.*']", ""},
      {R"(user = ['CORP\dave', '*@example.com', 'jo.smith', 'svc-?'])", ""},
      {"unix_group = 'domain users'", ""},
  };
  for (const auto& [rule, warning] : cases) {
    ExpectWarning(std::string("[consumer.a]\n[[rule]]\nconsumer = 'a'\n") + rule, {}, warning);
  }
  ExpectWarning("consumer.a.allow = 'alice, bob'\nconsumer.'a/b' = {}", {},
                R"(in the consumer 'a', allow = "alice, bob" looks like a list)");
  ExpectWarning("consumer.a.allow = '%ml'", {}, R"(write allow = { unix_group = "ml" })");
  ExpectWarning("group.g.hosts = 'gpu[1-4]'", {}, R"(in the group 'g', hosts = "gpu[1-4]" looks)");
}

TEST(Warnings, WhatTheNodesLackIsNamed) {
  const std::vector<policy::Node> nodes = {
      {.host = "plain", .capacity = {8000, 1024}},
      {.host = "fast", .capacity = {8000, 1024, {{"gpu", 2}}}}};
  const std::pair<const char*, const char*> cases[] = {
      {"consumer.a.max.executors = 2",
       "the consumer 'a' names the resource 'executors', which no node has; the nodes have cores, "
       "gpu, memory"},
      {"consumer.'a/b'.owned.fpga = 1", "the consumer 'a/b' names the resource 'fpga'"},
      {"consumer.a.min.fpga = 1", "'fpga'"},
      {"consumer.a.borrow_limit.fpga = 1", "'fpga'"},
      {"policy.headroom = { executors = 1, cores = 1, fpga = 1 }", "'headroom' names the resource"},
      {"consumer.a.max.gpu = 1\ngroup.g.hosts = 'fast'", "which only nodes in a group have"},
      {"group.g = { hosts = 'plain', consumer.a.max.gpu = 1 }", "no node of that group has"},
      {"group.g = { hosts = 'fats', consumer.a.max.gpu = 1 }", "no node is in the group 'g'"},
      {"consumer.a.max = { cores = 1, memory = '1g', gpu = 1 }", ""},
      {"group.g = { hosts = 'fast', consumer.a.max.gpu = 1 }", ""},
  };
  for (const auto& [file, warning] : cases) ExpectWarning(file, nodes, warning);
  // As where YARN counts only memory.
  ExpectWarning("consumer.a.max.cores = 2", {{.capacity = {0, 1024}}}, "the resource 'cores'");
}

}  // namespace
}  // namespace giveway::config
