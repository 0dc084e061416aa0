# Its CMake package insists on the HTTP server that we do not use.
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

giveway_library(shuffle_server
  SOURCES block_sender.cpp connection.cpp disk_pool.cpp metrics.cpp network_thread.cpp server.cpp
          session.cpp settings.cpp
  LINKS shuffle_protocol shuffle_security shuffle_store PkgConfig::prometheus)
