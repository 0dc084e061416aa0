find_package(CURL REQUIRED)
giveway_library(giveway_http SOURCES client.cpp LINKS giveway_common CURL::libcurl)
