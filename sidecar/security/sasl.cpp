#include "sidecar/security/sasl.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/text.h"
#include "sidecar/security/crypto.h"

namespace giveway::shuffle {
namespace {

// key=value,key="value with \"escapes\", and commas"
std::map<std::string, std::string> ParseDirectives(std::string_view text) {
  std::map<std::string, std::string> directives;
  for (auto equals = text.find('='); equals != std::string_view::npos; equals = text.find('=')) {
    std::string& value = directives[Lower(Trim(text.substr(0, equals)))] = "";
    bool quoted = false;
    std::size_t i = equals + 1;
    for (; i < text.size() && (quoted || text[i] != ','); ++i) {
      if (text[i] == '"') {
        quoted = !quoted;
        continue;
      }
      if (text[i] == '\\' && i + 1 < text.size()) ++i;
      value += text[i];
    }
    text.remove_prefix(std::min(i + 1, text.size()));
  }
  return directives;
}

// Spark encodes the secret with Netty's Base64, which breaks lines after 76 characters.
std::string SaslPassword(std::string_view secret) {
  constexpr std::size_t kLine = 76;
  std::string password = Base64(secret);
  for (std::size_t at = kLine; at < password.size(); at += kLine + 1) password.insert(at, "\n");
  return password;
}

std::string HexMd5(std::string_view bytes) {
  std::string hex;
  for (const char byte : Md5(bytes)) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return hex;
}

}  // namespace

// auth-conf is offered so that a client that insists on it is told the remedy. Otherwise it would
// give up by itself, with "no common protection layer".
std::string SaslChallenge(std::string_view nonce) {
  return fmt::format(R"(realm="default",nonce="{}",qop="auth-conf,auth",charset=utf-8,)"
                     R"(cipher="3des",algorithm=md5-sess)",
                     nonce);
}

Result<std::string> VerifySaslResponse(std::string_view response, std::string_view nonce,
                                       std::string_view secret) {
  auto said = ParseDirectives(response);
  if (said.contains("qop") && said["qop"] != "auth") {
    return Failure(
        "SASL encryption (3DES) is not supported: replace spark.authenticate.enableSaslEncryption "
        "with spark.network.crypto.enabled=true, or with TLS");
  }
  // Only the client's nonce and URI are its to choose; the rest is what it has to have used.
  const std::string login =
      Md5(fmt::format("{}:default:{}", Base64("sparkSaslUser"), SaslPassword(secret)));
  const std::string session = HexMd5(fmt::format("{}:{}:{}", login, nonce, said["cnonce"]));
  const auto proof = [&](std::string_view method) {
    return HexMd5(fmt::format("{}:{}:00000001:{}:auth:{}", session, nonce, said["cnonce"],
                              HexMd5(fmt::format("{}:{}", method, said["digest-uri"]))));
  };
  if (!EqualInConstantTime(said["response"], proof("AUTHENTICATE"))) {
    return Failure("authentication failed: the client's secret is not the shuffle service's");
  }
  return "rspauth=" + proof("");
}

}  // namespace giveway::shuffle
