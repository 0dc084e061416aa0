#include "agent/cluster/yarn/hadoop_conf.h"

#include <gmock/gmock.h>

#include "common/file.h"
#include "tests/unit/agent/fake_server.h"

namespace giveway::testing {
namespace {

using cluster::ResourceManagerUrls;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(HadoopConf, FindsOneResourceManagerHoweverItIsNamed) {
  const std::string key = "yarn.resourcemanager.";
  EXPECT_THAT(ResourceManagerUrls({{key + "hostname", "rm"}}), ElementsAre("http://rm:8088"));
  EXPECT_THAT(ResourceManagerUrls({{key + "address", "rm:8032"}}), ElementsAre("http://rm:8088"));
  EXPECT_THAT(
      ResourceManagerUrls({{key + "hostname", "rm"},
                           {key + "webapp.address", "${yarn.resourcemanager.hostname}:81"}}),
      ElementsAre("http://rm:81"));
  EXPECT_THAT(ResourceManagerUrls({{key + "hostname", "rm"}, {"yarn.http.policy", "https_only"}}),
              ElementsAre("https://rm:8090"));
  EXPECT_THAT(ResourceManagerUrls({{key + "hostname", "0.0.0.0"}}), IsEmpty());
  EXPECT_THAT(ResourceManagerUrls({{key + "hostname", "${yarn.resourcemanager.hostname}"}}),
              ::testing::SizeIs(1));
}

TEST(HadoopConf, ReadsAFileAsPeopleTypeItWithItsIncludes) {
  const ScratchFolder conf;
  ASSERT_TRUE(WriteFile(conf.path / "yarn-site.xml",
                        "\xEF\xBB\xBF<?xml version='1.0'?>\r\n<configuration xmlns:xi='x'>\r\n"
                        "<xi:include href='ha.xml'/><!-- two -->\r\n"
                        "<property><name> yarn.resourcemanager.ha.enabled </name>\r\n"
                        "<value>\r\n TRUE\r\n</value></property>"
                        "<property name='yarn.resourcemanager.hostname.b' value='second'/>"
                        "</configuration>"));
  ASSERT_TRUE(WriteFile(conf.path / "ha.xml",
                        "<configuration>"
                        "<property name='yarn.resourcemanager.ha.rm-ids' value='a, b'/>"
                        "<property name='yarn.resourcemanager.webapp.address.a' value='first:1'/>"
                        "</configuration>"));
  EXPECT_THAT(ResourceManagerUrls(cluster::ReadHadoopConf(conf.path).value()),
              ElementsAre("http://first:1", "http://second:8088"));
}

TEST(HadoopConf, NamesTheFileAndLineOfAMistake) {
  const ScratchFolder conf;
  EXPECT_THAT(cluster::ReadHadoopConf(conf.path).error().message, HasSubstr("HADOOP_CONF_DIR"));
  ASSERT_TRUE(
      WriteFile(conf.path / "yarn-site.xml", "<configuration>\n<property>\n</configuration>"));
  EXPECT_THAT(cluster::ReadHadoopConf(conf.path).error().message,
              HasSubstr("yarn-site.xml: line 3"));
  ASSERT_TRUE(WriteFile(conf.path / "yarn-site.xml",
                        "<configuration><xi:include href='yarn-site.xml'/></configuration>"));
  EXPECT_THAT(cluster::ReadHadoopConf(conf.path).error().message, HasSubstr("included files"));
}

}  // namespace
}  // namespace giveway::testing
