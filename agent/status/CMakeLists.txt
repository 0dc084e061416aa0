pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

giveway_library(giveway_status
  SOURCES explain.cpp metrics.cpp reader.cpp
  LINKS giveway_http_server giveway_view PkgConfig::prometheus)
