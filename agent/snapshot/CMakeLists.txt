giveway_library(giveway_snapshot
  SOURCES cordon.cpp input.cpp queues.cpp warnings.cpp
  LINKS giveway_board giveway_cluster)
