find_package(RapidJSON REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(tl-expected REQUIRED)

giveway_library(giveway_common
  SOURCES file.cpp json.cpp log.cpp spark_properties.cpp text.cpp
  LINKS fmt::fmt spdlog::spdlog tl::expected Threads::Threads)
