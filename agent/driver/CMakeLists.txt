giveway_library(giveway_driver SOURCES find.cpp plugin.cpp rest.cpp LINKS giveway_http giveway_policy)
