// The server's side of SASL DIGEST-MD5 (RFC 2831) as Spark uses it: authentication only.
#pragma once

#include <string>
#include <string_view>

#include "common/result.h"

namespace giveway::shuffle {

[[nodiscard]] std::string SaslChallenge(std::string_view nonce);

// Checks the client's answer to that challenge, and returns the server's own proof.
[[nodiscard]] Result<std::string> VerifySaslResponse(std::string_view response,
                                                     std::string_view nonce,
                                                     std::string_view secret);

}  // namespace giveway::shuffle
