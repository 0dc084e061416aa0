giveway_library(giveway_board
  SOURCES directory.cpp record.cpp
  LINKS giveway_common giveway_policy)
