cmake_minimum_required(VERSION 3.25)
project(giveway VERSION 0.1.0 LANGUAGES CXX)

option(BUILD_TESTING "Build the tests and benchmarks" ON)
option(GIVEWAY_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/Targets.cmake)

add_subdirectory(common)
add_subdirectory(agent)
add_subdirectory(sidecar)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
