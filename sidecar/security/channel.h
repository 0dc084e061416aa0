// Bytes to and from a non-blocking socket, bare or inside TLS.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/result.h"
#include "sidecar/security/crypto.h"

namespace giveway::shuffle {

struct TlsOptions {
  std::string certificate_chain;  // PEM files
  std::string private_key;
  std::string private_key_password;
  bool require_version_1_3 = false;        // otherwise 1.2 will do
  std::vector<std::string> cipher_suites;  // by their standard names; none means OpenSSL's choice
};

[[nodiscard]] Result<OpenSslPtr<SSL_CTX>> MakeTlsContext(const TlsOptions& options);

struct Transfer {
  enum class State { kMoved, kAwaitReadable, kAwaitWritable, kClosed };

  State state = State::kMoved;
  std::size_t bytes = 0;
  std::string problem;  // of a closed channel, if it is worth telling
};

class Channel {
 public:
  // Neither is owned. A null context means no TLS.
  Channel(int socket, SSL_CTX* tls_context);

  [[nodiscard]] Transfer Read(std::span<char> into);
  // Bytes that were not taken must be offered again. `more` lets them wait for what follows.
  [[nodiscard]] Transfer Write(std::string_view bytes, bool more);

  // Whether bytes reach the socket as they are.
  [[nodiscard]] bool IsBare() const { return !tls_; }
  [[nodiscard]] int Socket() const { return socket_; }

 private:
  [[nodiscard]] Transfer TlsTransfer(int result, std::size_t bytes) const;

  int socket_;
  OpenSslPtr<SSL> tls_;
};

}  // namespace giveway::shuffle
