#include "agent/config/config.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>

#include "agent/config/units.h"
#include "tests/unit/config/settings_of.h"

namespace giveway::config {
namespace {

using namespace std::chrono_literals;
using policy::Quota;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kSample = GIVEWAY_SOURCE_DIR "/examples/giveway.toml";

TEST(Config, TheSampleMeansWhatItSays) {
  const auto config = Load(kSample);
  ASSERT_TRUE(config) << config.error().message;
  EXPECT_THAT(config->cluster.urls, ElementsAre("http://master-1:8080", "http://master-2:8080"));
  const auto& shares = config->settings.ungrouped.shares;
  EXPECT_EQ(shares.at("production"),
            (policy::Share{
                .weight = 3000, .owned = {{"cores", 16'000}}, .order = policy::Order::kPriority}));
  EXPECT_EQ(shares.at("research").max, (Quota{{"cores", 64'000}, {"memory", 256 << 10}}));
  EXPECT_EQ(config->settings.consumers.at("research/streaming").drain_settings.reserve, 2);
  EXPECT_EQ(config->settings.rules.at(1).consumer, "research/notebooks");
}

TEST(Config, TheFlagComesBeforeTheEnvironment) {
  const ScratchFile flagged("");
  setenv("GIVEWAY_CONFIG", kSample, 1);
  EXPECT_EQ(Load("")->path, kSample);
  EXPECT_EQ(Load(flagged.Path())->path, flagged.Path());
  unsetenv("GIVEWAY_CONFIG");
  EXPECT_EQ(Load("/no/such.toml").error().kind, Error::Kind::kMisuse);
}

TEST(Config, TheClustersAuthorityIsLookedForBesideTheFileFirst) {
  const ScratchFile authority("");
  const auto found = [](const std::string& name) {
    return Load(ScratchFile("cluster.ca_file = '" + name + "'").Path())->cluster.ca_file;
  };
  EXPECT_EQ(found(std::filesystem::path(authority.Path()).filename()), authority.Path());
  EXPECT_EQ(found("elsewhere.pem"), "elsewhere.pem");
}

TEST(Config, ConsumersInheritDrainSettingsAndAccounts) {
  const policy::Settings settings = SettingsOf(R"(
    policy = { grace = "1m", reserve = 1 }
    consumer.a = { reserve = 3, allow = "svc-*" }
    consumer."a/b/c" = { grace = "5s" })");
  EXPECT_EQ(settings.consumers.at("a/b").drain_settings.grace, 60s);
  const policy::Consumer& leaf = settings.consumers.at("a/b/c");
  EXPECT_EQ(leaf.drain_settings.grace, 5s);
  EXPECT_EQ(leaf.drain_settings.reserve, 3);
  EXPECT_THAT(leaf.allow, ElementsAre("svc-*"));
}

TEST(Config, LendAndBorrowLimitsCountFromWhatIsOwned) {
  const auto shares = SettingsOf(R"(
    [consumer."a/x"]
    owned = { cores = 8 }
    lend = true
    lend_limit = { cores = 3 }
    borrow_limit = { cores = 2 }
    [consumer."a/y"]
    owned = { cores = 1 })")
                          .ungrouped.shares;
  EXPECT_EQ(shares.at("a/x").unlent, (Quota{{"cores", 5000}}));
  EXPECT_EQ(shares.at("a/x").max, (Quota{{"cores", 10'000}}));
  EXPECT_EQ(shares.at("a/y").unlent, (Quota{{"cores", 1000}}));
  EXPECT_EQ(shares.at("a"), (policy::Share{.owned = {{"cores", 9000}}}));
}

TEST(Config, AMistakeGetsItsLineAndARemedy) {
  const std::pair<std::string, const char*> cases[] = {
      {"[consumer.a]\nwieght = 2", ":2: unknown key 'wieght'; did you mean 'weight'?"},
      {"[consumer.a]\nWeight = 2", ":2: unknown key 'Weight'; did you mean 'weight'?"},
      {"\n[consumers.a]", ":2: unknown key 'consumers'; did you mean 'consumer'?"},
      {"[consumer.research.notebooks]", R"(is written [consumer."research/notebooks"])"},
      {"[consumer]\nweight = 2", ":2: a consumer needs a name"},
      {"[consumer.a]\nweight = -1", ":2: 'weight' must be 0 or a number"},
      {"[consumer.a]\nweight = nan", ":2: 'weight' must be 0 or a number"},
      {"[consumer.a]\nmax = { cpus = 2 }", "did you mean 'cores'?"},
      {"[consumer.a]\nmax = { memroy = '2g' }", "did you mean 'memory'?"},
      {"[consumer.a]\nmax = { memory = 4096 }", ":2: 'memory' must be a size with a unit"},
      {"[consumer.a]\nmin.cores = 4\nmax.cores = 2", ":2: the minimum of 'a' (4 cores) is more"},
      {"[consumer.a]\nmax.cores = 2\n[consumer.'a/b']\nowned.cores = 3",
       "the limit of 'a' (2 cores)"},
      {"[consumer]\na.owned.cores = 4\n'a/b'.owned.cores = 3\n'a/c'.owned.cores = 3",
       ":2: what the consumers below 'a' own together (6 cores) is more than what it owns (4"},
      {"[consumer.a]\nlend_limit.cores = 1", ":2: 'lend_limit' needs lend = true"},
      {"[consumer.'a/b']\n[consumer.'a / b/']", "stands twice"},
      {"[consumer.research]\n[[rule]]\nconsumer = 'reserch'",
       ":3: there is no consumer 'reserch'; did"},
      {"[rule]", "double brackets"},
      {"[group.gpu]", "needs hosts"},
      {"[policy]\ngrace = 30", ":2: 'grace' must be a time with a unit"},
      {"[policy]\norder = 'fifo'", R"("fair", "priority", "arrival")"},
      {"[cluster]\nurl = 'spark://master:7077'", ":2: 'url' must be the manager's web address"},
      {"[board]\nurl = 'relative'", ":2: 'url' must name a directory"},
      {"[board]\nurl = 'http://etcd:2379'", "etcd://host:2379"},
      {"[board]\nurl = 'etcd://'", "names no host"},
      {"[board]\nurl = 'etcd://a:2379,b:port'", "'b:port' is not a host and port"},
      {"[board]\nurl = 'etcd://a:2379,etcd://b:2379'", "stands only once"},
      {"[board]\nurl = 'etcd://me:secret@a'", "set user and password_file"},
      {"[board]\nurl = 'etcd://a/x,b'", "prefix /x,b may hold only"},
      {"[board]\nurl = 'etcd://a'\nuser = 'me'", ":3: 'user' and 'password_file' go together"},
      {"[board]\nurl = 'kubernetes://'\ntrust = '*'",
       ":3: 'trust' is only for a board in a directory"},
      {"[board]\nca_file = 'ca.pem'", ":2: 'ca_file' is only for a board on etcd"},
      {"version = 2\nfuture = 1", ":1: this Giveway reads version 1"},
      {"\n[policy", ":2: this is not TOML"},
      {"# caf\xe9 au lait", "save the file as UTF-8"},
      {"\"\\u001b[2J\" = 1", R"(unknown key '\x1b[2J')"},
      {"a = " + std::string(100'000, '['), "this is not TOML"},
      {std::string(5 << 20, '\n'), "larger than the limit"},
  };
  for (const auto& [text, message] : cases) {
    const ScratchFile file(text);
    const auto config = Load(file.Path());
    ASSERT_FALSE(config) << message;
    EXPECT_EQ(config.error().kind, Error::Kind::kMisuse);
    EXPECT_THAT(config.error().message, testing::AllOf(HasSubstr(file.Path()), HasSubstr(message)));
  }
}

TEST(BoardAddress, IsReadAsPeopleTypeIt) {
  const config::BoardAddress address =
      config::ParseBoardAddress(" ETCDS://a, b:12379,[::1]//x/y/ ").value();
  EXPECT_THAT(address.hosts, testing::ElementsAre("a:2379", "b:12379", "[::1]:2379"));
  EXPECT_EQ(address.path, "/x/y");
  EXPECT_TRUE(address.tls);
  EXPECT_EQ(config::ParseBoardAddress("etcd://a/").value().path, "/giveway");
}

TEST(Hash, IgnoresSpellingAndOrderButNoMeaning) {
  const std::string hash =
      Hash(SettingsOf("[consumer.a]\nmax.memory = '4g'\nallow = ['x', 'y']\n[consumer.b]"));
  EXPECT_EQ(hash, Hash(SettingsOf("[consumer.b]\nweight = 1.0\n[consumer.a]\nallow = ['y', 'x']\n"
                                  "max = { memory = '4096 MB' }\n[cluster]\nurl = 'http://x'")));
  EXPECT_NE(hash,
            Hash(SettingsOf("[consumer.a]\nmax.memory = '5g'\nallow = ['x', 'y']\n[consumer.b]")));
  EXPECT_EQ(Hash(SettingsOf("")), Hash({}));
}

// The first release's `giveway doctor` printed these.
TEST(Hash, IsTheFirstReleasesUnlessANewSettingIsUsed) {
  EXPECT_EQ(Hash({}), "b78e871a43ee5fbe");
  EXPECT_EQ(Hash(SettingsOf("[policy]\npark_after = '10s'\nlend_after = '2s'")),
            "b78e871a43ee5fbe");
  EXPECT_EQ(
      Hash(SettingsOf("[policy]\npark_after = '5m'\nreserve = 1\n[consumer.'a/b']\nweight = 2\n"
                      "park_after = '10s'\nallow = ['x']\n[[rule]]\nuser = 'u*'\n"
                      "consumer = 'a/b'\n[group.gpu]\nhosts = ['g*']")),
      "2100f2f15675b1a4");
  for (const std::string setting : {"max_slots = 4", "reserve_slots = 1", "lend_after = '1s'",
                                    "first_executor_within = '30s'"}) {
    EXPECT_NE(Hash(SettingsOf("[policy]\n" + setting)), Hash({})) << setting;
    EXPECT_NE(Hash(SettingsOf("[consumer.a]\n" + setting)), Hash(SettingsOf("[consumer.a]")))
        << setting;
  }
}

TEST(Settings, AStatedParkAfterTakesThePlaceOfWarmthThereAndBelow) {
  const policy::Settings settings =
      SettingsOf("[consumer.a]\npark_after = '10s'\n[consumer.'a/b']");
  EXPECT_EQ(settings.drain_settings.warm_for, std::chrono::minutes(5));
  EXPECT_EQ(settings.consumers.at("a/b").drain_settings.warm_for, policy::Millis{0});
}

TEST(Hash, IsTheSameAsWindowsSavesTheFile) {
  const std::string sample = *ReadFile(kSample, 1 << 20);
  std::string crlf;
  for (const char c : sample) crlf += c == '\n' ? "\r\n" : std::string(1, c);
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char c : crlf) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  for (const std::string& saved : {crlf, "\xEF\xBB\xBF" + crlf, little, big}) {
    EXPECT_EQ(Hash(SettingsOf(saved)), Hash(SettingsOf(sample)));
  }
}

TEST(Units, AreReadAsPeopleWriteThem) {
  for (const char* text : {"1536m", "1.5g", "1.5 GB", " 1.5GiB "})
    EXPECT_EQ(ParseBytes(text), 1536 << 20);
  for (const char* text : {"90s", "1m30s", "1.5 min", "90000MS"})
    EXPECT_EQ(ParseDuration(text), 90s);
  for (const char* text : {"", "4", "g", "-1g", "1,5g", "1e3g", "nan g", "9999p"}) {
    EXPECT_EQ(ParseBytes(text), std::nullopt) << text;
  }
}

TEST(LoadDespiteMistakes, LeavesThemOutUnlessTheBoardIsInDoubt) {
  const std::string board = "[board]\nurl = \"file:///b\"\n";
  for (const char* wrong : {"wieght = 2\n", "weight 2\nmin = \"\n", "[consumr.b]\nweight = 3\n",
                            "[consumer.b\nweight = 3\n", "[cluster]\nulr = \"http://m\"\n"}) {
    const ScratchFile file(std::string("[consumer.a]\nreserve = 1\n") + wrong + board);
    const auto config = LoadDespiteMistakes(file.Path());
    ASSERT_TRUE(config) << wrong;
    EXPECT_EQ(config->mistake, Load(file.Path()).error().message);
    EXPECT_EQ(config->board_url, "file:///b");
    EXPECT_EQ(Hash(config->settings),
              Hash(Load(ScratchFile("consumer.a.reserve = 1").Path())->settings));
  }
  for (const char* wrong : {"[board]\nulr = \"file:///b\"", "[baord]\nurl = \"file:///b\"",
                            "board.url = file:///b", "[board]\ntrust = 1"}) {
    EXPECT_FALSE(LoadDespiteMistakes(ScratchFile(wrong).Path())) << wrong;
  }
}

TEST(Reloader, TakesAFinishedGoodEditAndNoOther) {
  const ScratchFile file("policy.reserve = 1");
  Reloader reloader(*Load(file.Path()));
  const auto poll_after = [&](std::string_view text) {
    file.Write(text);
    std::filesystem::last_write_time(file.Path(),
                                     std::filesystem::file_time_type::clock::now() - 1min);
    return reloader.Poll();
  };
  EXPECT_FALSE(poll_after("policy.reserve = 1  # the same settings"));
  EXPECT_FALSE(poll_after("policy.reserv = 2"));
  EXPECT_THAT(reloader.Current().mistake, HasSubstr("reserv"));
  EXPECT_FALSE(poll_after("policy.reserve = 1"));
  EXPECT_EQ(reloader.Current().mistake, "");
  EXPECT_FALSE(poll_after(""));
  unlink(file.Path().c_str());
  EXPECT_FALSE(reloader.Poll());
  EXPECT_EQ(reloader.Current().settings.drain_settings.reserve, 1);

  EXPECT_TRUE(poll_after("policy.reserve = 2"));
  EXPECT_FALSE(reloader.Poll());
  EXPECT_EQ(reloader.Current().settings.drain_settings.reserve, 2);
}

}  // namespace
}  // namespace giveway::config
