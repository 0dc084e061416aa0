find_package(RapidJSON REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(tl-expected REQUIRED)

giveway_library(giveway_common
  SOURCES clock.cpp file.cpp json.cpp log.cpp spark_properties.cpp text.cpp
  LINKS fmt::fmt spdlog::spdlog tl::expected Threads::Threads)

# RapidJSON 1.1.0 has a member template that is never used and that clang 19 refuses to parse.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  target_compile_options(giveway_common PRIVATE
    -fdelayed-template-parsing -Wno-delayed-template-parsing-in-cxx20)
endif()
