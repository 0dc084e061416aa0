// However a client's bytes are split on their way, and whatever is cached, the replies are the
// same.
#include "sidecar/server/session.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <random>

#include "tests/unit/sidecar/fixtures.h"

namespace giveway::shuffle::fixtures {
namespace {

constexpr std::int64_t kFirstStream = 1000;
constexpr int kMaps = 4;
constexpr std::array<std::size_t, 6> kPartitionSizes = {0, 1, 300, 20'000, 60'000, 250'000};

int Below(int limit) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, limit)); }

std::string Content(int map, std::size_t partition) {
  std::minstd_rand random(static_cast<unsigned>(map) * 100 + partition);
  std::string bytes(kPartitionSizes.at(partition), '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

// Plays the server's part around a session, without sockets or threads.
class Driver {
 public:
  explicit Driver(Context& context) : session_(context, {"test", kFirstStream}) {}

  // Returns the replies to `bytes`, which arrive in pieces of the sizes that `piece` gives.
  std::string Feed(std::string_view bytes, const std::function<std::size_t()>& piece) {
    std::string replies;
    while (need_ != Need::kClose && (need_ != Need::kInput || !bytes.empty())) {
      if (need_ == Need::kInput) {
        const std::span<char> space = session_.InputSpace();
        const std::size_t size = bytes.copy(space.data(), std::min(piece(), space.size()));
        bytes.remove_prefix(size);
        session_.Received(size);
      }
      const Permit permit = need_ == Need::kFilesPermit      ? Permit::kFiles
                            : need_ == Need::kRegistryPermit ? Permit::kRegistry
                                                             : Permit::kNothing;
      need_ = session_.Produce(permit, Clock::time_point::max());
      replies += session_.Output().View();
      session_.Output().Consume(session_.Output().Size());
      session_.Rest();
    }
    return replies;
  }

 private:
  Session session_;
  Need need_ = Need::kInput;
};

std::size_t AllAtOnce() { return SIZE_MAX; }

std::size_t AnyPiece() { return 1 + static_cast<std::size_t>(Below(Below(4) == 0 ? 200 : 12)); }

class AnySplit : public testing::Test {
 protected:
  AnySplit() {
    setenv("RC_PARAMS", "seed=1 max_success=150", /*overwrite=*/0);
    for (int map = 0; map < kMaps; ++map) {
      Texts& partitions = contents_.emplace_back();
      for (std::size_t i = 0; i < kPartitionSizes.size(); ++i)
        partitions.push_back(Content(map, i));
      test_.WriteMap(map, partitions);
    }
    test_.Write("rdd_0_0", Content(9, 3));
  }

  static std::string Rpc(const std::string& body) { return EncodeFrame(3, std::int64_t{5}, body); }

  // Some ask for streams, chunks, maps or partitions that do not exist.
  [[nodiscard]] std::string AnyRequest() const {
    const std::int64_t stream = kFirstStream + Below(3);
    const int chunk = Below(4);
    switch (Below(14)) {
      case 0:
      case 1:
        return Rpc(Encode(9, "app", "1", 0, Maps{Below(kMaps + 1), Below(kMaps)},
                          Partitions{{Below(7), Below(7)}, {Below(3), Below(6)}},
                          Below(3) == 0 ? kBatched : kSingly));
      case 2:
        return Rpc(Encode(0, "app", Below(4) == 0 ? "nobody" : "1", Texts{"rdd_0_0", "rdd_0_1"}));
      case 3:
        return Rpc(Encode(2, "app", "2", Texts{test_.Dir()}, 1, "sort")) +
               Rpc(Encode(10, "app", Texts{"2", "1"}));
      case 4:
        return EncodeFrame(9, Encode(7, "app", "1", Texts{"rdd_9_9"}));
      case 5:
        return Rpc(Encode(16, "app", "1", 0, std::int64_t{0}, 2, std::int64_t{0}, "CRC32"));
      case 6:  // an upload, whose data looks like a frame
        return EncodeFrame(10, stream, "meta", std::int64_t{21}) + EncodeFrame(0, stream, chunk);
      case 7:
        return Below(8) == 0 ? EncodeFrame(99) : Rpc("nonsense");
      case 8:
      case 9:
        return EncodeFrame(6, fmt::format("{}_{}", stream, chunk));
      default:
        return EncodeFrame(0, stream, chunk);
    }
  }

  [[nodiscard]] std::string AnyConversation() const {
    std::string bytes;
    for (int left = Below(30); left > 0; --left) bytes += AnyRequest();
    return bytes;
  }

  const TestStore test_{{.descriptors = 4, .index_bytes = 60}};  // room for only some of the maps
  std::vector<Texts> contents_;
  Metrics metrics_;
  const AuthOptions no_auth_;
  Context open_{.store = test_.Store(), .auth = no_auth_, .metrics = metrics_};
};

TEST_F(AnySplit, GivesTheSameReplies) {
  EXPECT_TRUE(rc::check([&] {
    const std::string requests = AnyConversation();
    const bool same =
        Driver(open_).Feed(requests, AnyPiece) == Driver(open_).Feed(requests, AllAtOnce);
    RC_ASSERT(same);
  }));
  EXPECT_GT(metrics_.shuffle.chunks.Value(), 100);
  EXPECT_GT(metrics_.rdd.chunks.Value(), 10);
}

TEST_F(AnySplit, GivesEachBlocksOwnBytes) {
  EXPECT_TRUE(rc::check([&] {
    std::string requests;
    std::string expected;
    for (std::int64_t stream = kFirstStream; stream < kFirstStream + 3; ++stream) {
      const int map = Below(kMaps);
      const std::vector<std::int32_t> partitions = {Below(6), Below(6), Below(6)};
      requests += Rpc(Encode(9, "app", "1", 0, Maps{map}, Partitions{partitions}, kSingly));
      expected += EncodeFrame(4, std::int64_t{5}, Encode(3, stream, 3));
      for (int chunk = 0; chunk < 3; ++chunk) {
        const std::string name = fmt::format("{}_{}", stream, chunk);
        const std::string& content = contents_[map][partitions[chunk]];
        requests += EncodeFrame(6, name);
        expected += EncodeFrame(7, name, std::ssize(content)) + content;
      }
    }
    const bool right = Driver(open_).Feed(requests, AnyPiece) == expected;
    RC_ASSERT(right);
  }));
}

// The client's side of the AES handshake, version 2.
SessionCiphers ShakeHands(Driver& driver, const std::string& secret) {
  const KeyExchange exchange;
  const std::string salt = RandomBytes(16);
  const std::string sealed =
      Seal(HkdfSha256(secret, salt, "app" + salt, 16), exchange.PublicKey(), "app" + salt);
  const std::string challenge = Encode(kAesHandshakeTag, "app", salt, sealed);
  const std::string answer =
      driver.Feed(EncodeFrame(3, std::int64_t{1}, challenge), AnyPiece).substr(21);

  Reader in(std::string_view(answer).substr(1));
  in.Text();
  const std::string their_salt(in.Text());
  const std::string context = "app" + their_salt + challenge;
  const auto their_key = Unseal(HkdfSha256(secret, their_salt, context, 16), in.Text(), context);
  const std::string shared = exchange.SharedSecret(their_key.value()).value();
  const auto derive = [&](const char* label) {
    return HkdfSha256(shared, challenge + answer, label, 16);
  };
  return {.from_client = {derive("derivedKey"), derive("outputIv")},
          .to_client = {derive("derivedKey"), derive("inputIv")}};
}

TEST_F(AnySplit, GivesTheSameRepliesUnderEncryption) {
  const AuthOptions aes{.required = true, .secret = "secret", .aes = true, .aes_version = 2};
  Context guarded{.store = test_.Store(), .auth = aes, .metrics = metrics_};
  EXPECT_TRUE(rc::check([&] {
    std::string requests = Rpc(Encode(0, "app", "1", Texts{"rdd_0_0"})) + AnyConversation();
    const std::string in_clear = Driver(open_).Feed(requests, AllAtOnce);
    Driver driver(guarded);
    SessionCiphers ciphers = ShakeHands(driver, aes.secret);
    ciphers.from_client.Apply(requests);
    std::string replies = driver.Feed(requests, AnyPiece);
    ciphers.to_client.Apply(replies);
    const bool same = replies == in_clear;
    RC_ASSERT(same);
  }));
}

}  // namespace
}  // namespace giveway::shuffle::fixtures
