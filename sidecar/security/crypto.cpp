#include "sidecar/security/crypto.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>

#include <stdexcept>
#include <system_error>

namespace giveway::shuffle {
namespace {

constexpr std::size_t kGcmIvBytes = 12;
constexpr std::size_t kGcmTagBytes = 16;
constexpr std::size_t kX25519Bytes = 32;

void Ensure(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL failed: " + OpenSslError());
}

const unsigned char* In(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

unsigned char* Out(std::span<char> bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

int Length(std::string_view bytes) { return static_cast<int>(bytes.size()); }

OpenSslPtr<EVP_CIPHER_CTX> StartCipher(const EVP_CIPHER* cipher, std::string_view key,
                                       std::string_view iv, bool encrypt) {
  OpenSslPtr<EVP_CIPHER_CTX> context(EVP_CIPHER_CTX_new());
  Ensure(context &&
         EVP_CipherInit_ex(context.get(), cipher, nullptr, In(key), In(iv), encrypt ? 1 : 0) == 1);
  return context;
}

void Transform(EVP_CIPHER_CTX& context, std::span<char> bytes) {
  int size = static_cast<int>(bytes.size());
  Ensure(size == 0 || EVP_CipherUpdate(&context, Out(bytes), &size, Out(bytes), size) == 1);
}

void Associate(EVP_CIPHER_CTX& context, std::string_view bytes) {
  int size = 0;
  Ensure(EVP_CipherUpdate(&context, nullptr, &size, In(bytes), Length(bytes)) == 1);
}

bool FinishGcm(EVP_CIPHER_CTX& context) {
  unsigned char nothing = 0;
  int size = 0;
  return EVP_CipherFinal_ex(&context, &nothing, &size) == 1;
}

}  // namespace

void OpenSslFree::operator()(EVP_CIPHER_CTX* context) const { EVP_CIPHER_CTX_free(context); }
void OpenSslFree::operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
void OpenSslFree::operator()(EVP_PKEY_CTX* context) const { EVP_PKEY_CTX_free(context); }
void OpenSslFree::operator()(SSL* connection) const { SSL_free(connection); }
void OpenSslFree::operator()(SSL_CTX* context) const { SSL_CTX_free(context); }

std::string OpenSslError() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "no reason given";
}

std::string RandomBytes(std::size_t count) {
  std::string bytes(count, '\0');
  Ensure(RAND_bytes(Out(bytes), Length(bytes)) == 1);
  return bytes;
}

std::string Base64(std::string_view bytes) {
  std::string text(bytes.size() / 3 * 4 + 5, '\0');
  text.resize(static_cast<std::size_t>(EVP_EncodeBlock(Out(text), In(bytes), Length(bytes))));
  return text;
}

std::string Md5(std::string_view bytes) {
  std::string digest(16, '\0');
  Ensure(EVP_Digest(bytes.data(), bytes.size(), Out(digest), nullptr, EVP_md5(), nullptr) == 1);
  return digest;
}

bool EqualInConstantTime(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

std::string HkdfSha256(std::string_view key, std::string_view salt, std::string_view info,
                       std::size_t size) {
  const OpenSslPtr<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, nullptr));
  std::string derived(size, '\0');
  Ensure(context && EVP_PKEY_derive_init(context.get()) == 1 &&
         EVP_PKEY_CTX_set_hkdf_md(context.get(), EVP_sha256()) == 1 &&
         EVP_PKEY_CTX_set1_hkdf_key(context.get(), In(key), Length(key)) == 1 &&
         EVP_PKEY_CTX_set1_hkdf_salt(context.get(), In(salt), Length(salt)) == 1 &&
         EVP_PKEY_CTX_add1_hkdf_info(context.get(), In(info), Length(info)) == 1 &&
         EVP_PKEY_derive(context.get(), Out(derived), &size) == 1);
  return derived;
}

std::string Seal(std::string_view key, std::string_view plain, std::string_view associated) {
  const std::string iv = RandomBytes(kGcmIvBytes);
  std::string text(plain);
  std::string tag(kGcmTagBytes, '\0');
  const auto context = StartCipher(EVP_aes_128_gcm(), key, iv, /*encrypt=*/true);
  Associate(*context, associated);
  Transform(*context, text);
  Ensure(FinishGcm(*context) &&
         EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_GCM_GET_TAG, Length(tag), tag.data()) == 1);
  return iv + text + tag;
}

std::optional<std::string> Unseal(std::string_view key, std::string_view sealed,
                                  std::string_view associated) {
  if (sealed.size() < kGcmIvBytes + kGcmTagBytes) return std::nullopt;
  std::string text(sealed.substr(kGcmIvBytes, sealed.size() - kGcmIvBytes - kGcmTagBytes));
  std::string tag(sealed.substr(sealed.size() - kGcmTagBytes));
  const auto context = StartCipher(EVP_aes_128_gcm(), key, sealed, /*encrypt=*/false);
  Associate(*context, associated);
  Transform(*context, text);
  Ensure(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_GCM_SET_TAG, Length(tag), tag.data()) == 1);
  if (!FinishGcm(*context)) return std::nullopt;
  return text;
}

KeyExchange::KeyExchange() : key_(EVP_PKEY_Q_keygen(nullptr, nullptr, "X25519")) {
  Ensure(key_ != nullptr);
}

std::string KeyExchange::PublicKey() const {
  std::string key(kX25519Bytes, '\0');
  std::size_t size = key.size();
  Ensure(EVP_PKEY_get_raw_public_key(key_.get(), Out(key), &size) == 1);
  return key;
}

std::optional<std::string> KeyExchange::SharedSecret(std::string_view peer_public_key) const {
  const OpenSslPtr<EVP_PKEY> peer(EVP_PKEY_new_raw_public_key(
      EVP_PKEY_X25519, nullptr, In(peer_public_key), peer_public_key.size()));
  const OpenSslPtr<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new(key_.get(), nullptr));
  Ensure(context && EVP_PKEY_derive_init(context.get()) == 1);
  std::string secret(kX25519Bytes, '\0');
  std::size_t size = secret.size();
  if (peer && EVP_PKEY_derive_set_peer(context.get(), peer.get()) == 1 &&
      EVP_PKEY_derive(context.get(), Out(secret), &size) == 1) {
    return secret;
  }
  ERR_clear_error();
  return std::nullopt;
}

CtrStream::CtrStream(std::string_view key, std::string_view iv)
    : context_(StartCipher(key.size() == 32 ? EVP_aes_256_ctr() : EVP_aes_128_ctr(), key, iv,
                           /*encrypt=*/true)) {}

void CtrStream::Apply(std::span<char> bytes) { Transform(*context_, bytes); }

}  // namespace giveway::shuffle
