#include <gmock/gmock.h>

#include "agent/board/etcd/relay.h"

namespace giveway::board {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

std::vector<std::string> KeysIn(const std::string& text) {
  const Relay relay = DecodeRelay(text, 100).value();
  std::vector<std::string> keys;
  keys.reserve(relay.changes.size());
  for (const Relay::Change& change : relay.changes) keys.push_back(change.key);
  return keys;
}

TEST(RelayLog, KeepsAChangeUntilARelayWithItWasWritten) {
  RelayLog log(10);
  log.Note({"record-a", "1", 11});
  EXPECT_THAT(KeysIn(log.Compose(11, 1000)), ElementsAre("record-a"));
  log.Note({"record-b", "2", 12});
  EXPECT_THAT(KeysIn(log.Compose(12, 1000)), ElementsAre("record-a", "record-b"));
  log.Note({"record-c", std::nullopt, 13});
  log.Passed();
  EXPECT_THAT(KeysIn(log.Compose(13, 1000)), ElementsAre("record-c"));
  EXPECT_EQ(DecodeRelay(log.Compose(13, 1000), 100).value().since, 12);
}

TEST(RelayLog, LeavesAGapForWhatDoesNotFit) {
  RelayLog log(10);
  log.Note({"record-a", std::string(2000, 'x'), 11});
  const Relay relay = DecodeRelay(log.Compose(11, 1000), 100).value();
  EXPECT_EQ(relay.since, 11);
  EXPECT_TRUE(relay.changes.empty());
}

TEST(RelayFormat, Version1OpensUnlessItCannotBeTrue) {
  const std::string text = R"({"version":1,"since":3,"through":5,"changes":[)"
                           R"({"key":"record-a","value":"x","revision":4,"age_ms":20},)"
                           R"({"key":"record-b","value":null,"revision":5,"age_ms":0}]})";
  const Relay relay = DecodeRelay(text, 6).value();
  EXPECT_EQ(relay.changes.at(0).value, "x");
  EXPECT_EQ(relay.changes.at(0).age, 20ms);
  EXPECT_FALSE(relay.changes.at(1).value);

  EXPECT_FALSE(DecodeRelay(text, 5));
  const std::pair<std::string, std::string> edits[] = {
      {":1,", ":2,"}, {"record-a", "seat-a"}, {":4,", ":6,"}, {":20", ":-1"}, {"]}", ""}};
  for (const auto& [from, to] : edits) {
    EXPECT_FALSE(DecodeRelay(std::string(text).replace(text.find(from), from.size(), to), 9)) << to;
  }
}

}  // namespace
}  // namespace giveway::board
