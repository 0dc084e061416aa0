#include "common/spark_properties.h"

#include <gtest/gtest.h>

namespace giveway {
namespace {

TEST(SparkProperties, ReadsEveryWayOfWritingOneSetting) {
  for (const char* text :
       {"spark.a b c", "spark.a=b c\n", "  spark.a : b c  \r\n", "spark.a\tb \\\r\n    c\r\n",
        "\xEF\xBB\xBFspark.a b c", "# x \\\nspark.a x\rspark.a = b\\ c", "spark.a \\u0062 c"}) {
    EXPECT_EQ(ParseSparkProperties(text), (SparkProperties{{"spark.a", "b c"}})) << text;
  }
}

TEST(SparkProperties, DecodesEscapesAsJavaDoes) {
  EXPECT_EQ(ParseSparkProperties(R"(a\=b C:\\x\t\ud83d\ude00)"),
            (SparkProperties{{"a=b", "C:\\x\t😀"}}));
}

}  // namespace
}  // namespace giveway
