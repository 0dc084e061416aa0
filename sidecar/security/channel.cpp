#include "sidecar/security/channel.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <cerrno>
#include <stdexcept>

namespace giveway::shuffle {
namespace {

Result<> RestrictCipherSuites(SSL_CTX* context, const std::vector<std::string>& suites) {
  std::string modern;
  std::string older;
  for (const std::string& suite : suites) {
    // Only the names of TLS 1.2's suites have "_WITH_", and OpenSSL has its own names for those.
    if (suite.find("_WITH_") == std::string::npos) {
      modern += suite + ':';
    } else if (const std::string name = OPENSSL_cipher_name(suite.c_str()); name != "(NONE)") {
      older += name + ':';
    }
  }
  if (SSL_CTX_set_ciphersuites(context, modern.c_str()) != 1 || modern.empty()) {
    if (SSL_CTX_get_min_proto_version(context) == TLS1_3_VERSION || older.empty()) {
      return Misuse("spark.ssl.rpc.enabledAlgorithms names no cipher suite that can be used");
    }
    SSL_CTX_set_max_proto_version(context, TLS1_2_VERSION);
  }
  if (older.empty()) {
    SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  } else if (SSL_CTX_set_cipher_list(context, older.c_str()) != 1) {
    return Misuse("spark.ssl.rpc.enabledAlgorithms: {}", OpenSslError());
  }
  return {};
}

Transfer SocketTransfer(ssize_t result, Transfer::State when_blocked) {
  if (result > 0) return {.bytes = static_cast<std::size_t>(result)};
  const bool blocked = result < 0 && (errno == EAGAIN || errno == EINTR);
  return {.state = blocked ? when_blocked : Transfer::State::kClosed};
}

}  // namespace

Result<OpenSslPtr<SSL_CTX>> MakeTlsContext(const TlsOptions& options) {
  OpenSslPtr<SSL_CTX> owner(SSL_CTX_new(TLS_server_method()));
  SSL_CTX* context = owner.get();
  if (context == nullptr) return Failure("cannot start TLS: {}", OpenSslError());
  SSL_CTX_set_min_proto_version(context,
                                options.require_version_1_3 ? TLS1_3_VERSION : TLS1_2_VERSION);
  // Frames carry their own lengths, so an end without notice hides nothing.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  if (!options.cipher_suites.empty()) {
    const auto restricted = RestrictCipherSuites(context, options.cipher_suites);
    if (!restricted) return ErrorOf(restricted);
  }
  if (SSL_CTX_use_certificate_chain_file(context, options.certificate_chain.c_str()) != 1) {
    return Misuse("cannot read spark.ssl.rpc.certChain {} as PEM: {}", options.certificate_chain,
                  OpenSslError());
  }
  // With a password given, even an empty one, OpenSSL does not ask the terminal.
  std::string password = options.private_key_password;
  SSL_CTX_set_default_passwd_cb_userdata(context, password.data());
  const bool usable =
      SSL_CTX_use_PrivateKey_file(context, options.private_key.c_str(), SSL_FILETYPE_PEM) == 1 &&
      SSL_CTX_check_private_key(context) == 1;
  SSL_CTX_set_default_passwd_cb_userdata(context, nullptr);
  if (!usable) {
    return Misuse(
        "cannot use spark.ssl.rpc.privateKey {} ({}): it must be the certificate's key, as PEM, "
        "and spark.ssl.rpc.privateKeyPassword must open it",
        options.private_key, OpenSslError());
  }
  return owner;
}

Channel::Channel(int socket, SSL_CTX* tls_context) : socket_(socket) {
  if (tls_context == nullptr) return;
  tls_.reset(SSL_new(tls_context));
  if (!tls_ || SSL_set_fd(tls_.get(), socket) != 1) throw std::runtime_error(OpenSslError());
  SSL_set_accept_state(tls_.get());
}

Transfer Channel::Read(std::span<char> into) {
  if (!tls_) {
    return SocketTransfer(recv(socket_, into.data(), into.size(), 0),
                          Transfer::State::kAwaitReadable);
  }
  ERR_clear_error();
  std::size_t count = 0;
  const int result = SSL_read_ex(tls_.get(), into.data(), into.size(), &count);
  return TlsTransfer(result, count);
}

Transfer Channel::Write(std::string_view bytes, bool more) {
  if (!tls_) {
    const int flags = MSG_NOSIGNAL | (more ? MSG_MORE : 0);
    return SocketTransfer(send(socket_, bytes.data(), bytes.size(), flags),
                          Transfer::State::kAwaitWritable);
  }
  ERR_clear_error();
  std::size_t count = 0;
  const int result = SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count);
  return TlsTransfer(result, count);
}

Transfer Channel::TlsTransfer(int result, std::size_t bytes) const {
  switch (SSL_get_error(tls_.get(), result)) {
    case SSL_ERROR_NONE:
      return {.bytes = bytes};
    case SSL_ERROR_WANT_READ:
      return {.state = Transfer::State::kAwaitReadable};
    case SSL_ERROR_WANT_WRITE:
      return {.state = Transfer::State::kAwaitWritable};
    case SSL_ERROR_SSL:
      return {.state = Transfer::State::kClosed,
              .problem = fmt::format("TLS failed ({}): check the client's spark.ssl.rpc settings",
                                     OpenSslError())};
    default:
      return {.state = Transfer::State::kClosed};
  }
}

}  // namespace giveway::shuffle
