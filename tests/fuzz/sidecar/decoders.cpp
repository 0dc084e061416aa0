// Feeds the same bytes to everything that reads what a client sent.
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "sidecar/protocol/frames.h"
#include "sidecar/protocol/messages.h"
#include "sidecar/security/authenticator.h"

namespace giveway::shuffle {
namespace {

void Require(bool invariant) {
  if (!invariant) std::abort();
}

void FuzzMessage(std::string_view body) {
  const auto message = DecodeMessage(body);
  if (!message) return;
  // Memory grows with the bytes that were sent, never with the counts that they claim.
  if (const auto* open = std::get_if<OpenBlocks>(&message->request)) {
    Require(open->blocks.size() <= body.size() / 4);
  }
}

void FuzzFrames(std::string_view bytes) {
  while (true) {
    const auto decoded = DecodeFrame(bytes, kMaxFrameBytes);
    if (!decoded || !*decoded) return;
    const Frame& frame = **decoded;
    Require(frame.size > 8 && frame.size <= bytes.size());
    const auto early = DecodeFrame(bytes.substr(0, frame.size - 1), kMaxFrameBytes);
    Require(early && !*early);
    if (const auto* rpc = std::get_if<RpcRequest>(&frame.request)) FuzzMessage(rpc->body);
    bytes.remove_prefix(frame.size);
  }
}

void FuzzHandshakes(std::string_view body) {
  const AuthOptions options{.required = true, .secret = "not in the corpus", .aes = true};
  Authenticator authenticator(options);
  if (authenticator.Answer(body)) Require(!authenticator.Answer(body));
  Require(!authenticator.Passed());
}

}  // namespace
}  // namespace giveway::shuffle

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  giveway::shuffle::FuzzFrames(bytes);
  giveway::shuffle::FuzzMessage(bytes);
  giveway::shuffle::FuzzHandshakes(bytes);
  return 0;
}
