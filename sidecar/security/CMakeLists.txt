find_package(OpenSSL 3.0 REQUIRED)

giveway_library(shuffle_security
  SOURCES aes_handshake.cpp authenticator.cpp channel.cpp crypto.cpp sasl.cpp
  LINKS shuffle_protocol OpenSSL::SSL OpenSSL::Crypto)
