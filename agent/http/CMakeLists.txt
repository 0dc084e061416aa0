find_package(CURL REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

giveway_library(giveway_http SOURCES client.cpp LINKS giveway_common CURL::libcurl)
giveway_library(giveway_http_server SOURCES server.cpp LINKS giveway_common PkgConfig::httplib)
