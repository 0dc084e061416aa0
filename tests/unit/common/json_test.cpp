#include <gtest/gtest.h>

#include <cmath>

#include "common/json_sparse.h"

namespace giveway::json {
namespace {

struct Sample {
  int count = 7;
  std::optional<std::string> name;
  std::map<std::string, std::vector<double>> series;

  static void Fields(auto& self, auto&& field) {
    field("count", self.count);
    field("name", self.name);
    field("series", self.series);
  }
};

TEST(Json, KeepsDefaultsAndIgnoresUnknownMembers) {
  const auto sample = Decode<Sample>(R"({"series":{"a":[0.1]},"later":{}})");
  ASSERT_TRUE(sample);
  EXPECT_EQ(Encode(*sample), R"({"count":7,"name":null,"series":{"a":[0.1]}})");
}

struct Samples {
  Sample first{.count = 1};
  std::vector<Sample> rest;

  static void Fields(auto& self, auto&& field) {
    field("first", self.first);
    field("rest", self.rest);
  }
};

TEST(Json, SparseLeavesOutExactlyWhatDecodingPutsBack) {
  EXPECT_EQ(EncodeSparse(Samples{}), "{}");
  const Samples samples{.first = {.count = 7}, .rest = {{}, {.count = 0, .name = ""}}};
  EXPECT_EQ(EncodeSparse(samples), R"({"first":{"count":7},"rest":[{},{"count":0,"name":""}]})");
  EXPECT_EQ(Encode(Decode<Samples>(EncodeSparse(samples)).value()), Encode(samples));
}

TEST(Json, NamesTheMemberOfTheWrongType) {
  EXPECT_EQ(Decode<Sample>(R"({"count":"3"})").error().message, "\"count\" is not a whole number");
  EXPECT_EQ(Decode<Sample>(R"({"count":4294967296})").error().message, "\"count\" is not in range");
}

TEST(Json, SurvivesDeepNesting) {
  EXPECT_FALSE(Decode<Sample>(std::string(500000, '[') + std::string(500000, ']')));
}

TEST(Json, WritesValidJsonForAnyValue) {
  EXPECT_EQ(Encode(Sample{.name = "a\xff\n", .series = {{"x", {NAN}}}}),
            R"({"count":7,"name":"a\n","series":{"x":[null]}})");
}

}  // namespace
}  // namespace giveway::json
