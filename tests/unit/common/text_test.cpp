#include "common/text.h"

#include <gtest/gtest.h>

namespace giveway {
namespace {

TEST(Printable, EscapesWhatCouldSteerATerminal) {
  EXPECT_EQ(Printable("a\x1b[2Jb\nc"), "a\\x1b[2Jb\\nc");
  EXPECT_EQ(Printable("\xc2\x9b"), "\\x9b");
  EXPECT_EQ(Printable("x\x9by"), "xy");
}

TEST(Printable, KeepsOrdinaryText) {
  EXPECT_EQ(Printable(R"(données 磁盘 "x" C:\new)"), R"(données 磁盘 "x" C:\new)");
}

TEST(Printable, KeepsTheJoinersThatWordsAreSpeltWith) {
  for (const char* word : {"گزارش\u200cها", "Spark\u200cها", "क्\u200dष", "👩\u200d💻"}) {
    EXPECT_EQ(Printable(word), word);
    EXPECT_EQ(Printable(Printable(word)), word);
  }
  EXPECT_EQ(Printable("al\u200c\u200dice\u200c"), R"(al\u200c\u200dice\u200c)");
  EXPECT_EQ(Printable(R"(é\u200cé)"), R"(é\u200cé)");
  // U+202E, which would turn the rest of a line round.
  EXPECT_EQ(Printable(std::string("ها\xe2\x80") + '\xae'), R"(ها\u202e)");
}

TEST(FormatBytes, UsesTheLargestUnit) {
  EXPECT_EQ(FormatBytes(0), "0 B");
  EXPECT_EQ(FormatBytes(1000), "1000 B");
  EXPECT_EQ(FormatBytes(1536), "1.5 KiB");
  EXPECT_EQ(FormatBytes(std::int64_t{512} << 20), "512 MiB");
}

TEST(ParseInt, TakesOnlyWholeNumbers) {
  EXPECT_EQ(ParseInt("-12"), -12);
  for (const char* text : {"", "1x", "1.5", "99999999999999999999"}) EXPECT_FALSE(ParseInt(text));
}

}  // namespace
}  // namespace giveway
