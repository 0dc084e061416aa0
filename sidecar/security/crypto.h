// The OpenSSL primitives that Spark's handshakes are made of. Bytes travel as strings.
// What only a broken OpenSSL or a lack of memory can cause is thrown as std::runtime_error.
#pragma once

#include <openssl/types.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace giveway::shuffle {

struct OpenSslFree {
  void operator()(EVP_CIPHER_CTX* context) const;
  void operator()(EVP_PKEY* key) const;
  void operator()(EVP_PKEY_CTX* context) const;
  void operator()(SSL* connection) const;
  void operator()(SSL_CTX* context) const;
};

template <typename T>
using OpenSslPtr = std::unique_ptr<T, OpenSslFree>;

// The oldest error that OpenSSL has queued on this thread, in words. Clears the queue.
[[nodiscard]] std::string OpenSslError();

[[nodiscard]] std::string RandomBytes(std::size_t count);
[[nodiscard]] std::string Base64(std::string_view bytes);
[[nodiscard]] std::string Md5(std::string_view bytes);
[[nodiscard]] bool EqualInConstantTime(std::string_view a, std::string_view b);
[[nodiscard]] std::string HkdfSha256(std::string_view key, std::string_view salt,
                                     std::string_view info, std::size_t size);

// AES-128-GCM. A sealed text is a random 12-byte IV, the ciphertext and a 16-byte tag.
[[nodiscard]] std::string Seal(std::string_view key, std::string_view plain,
                               std::string_view associated);
[[nodiscard]] std::optional<std::string> Unseal(std::string_view key, std::string_view sealed,
                                                std::string_view associated);

// A fresh X25519 key pair.
class KeyExchange {
 public:
  KeyExchange();

  [[nodiscard]] std::string PublicKey() const;
  [[nodiscard]] std::optional<std::string> SharedSecret(std::string_view peer_public_key) const;

 private:
  OpenSslPtr<EVP_PKEY> key_;
};

// One direction of a connection under AES-CTR, with a key of 16 or 32 bytes.
class CtrStream {
 public:
  CtrStream(std::string_view key, std::string_view iv);

  // Encrypts or decrypts the stream's next bytes in place.
  void Apply(std::span<char> bytes);

 private:
  OpenSslPtr<EVP_CIPHER_CTX> context_;
};

}  // namespace giveway::shuffle
