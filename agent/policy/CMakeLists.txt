giveway_library(giveway_policy SOURCES resources.cpp)
