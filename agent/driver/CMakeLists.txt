giveway_library(giveway_driver SOURCES plugin.cpp rest.cpp LINKS giveway_http giveway_policy)
