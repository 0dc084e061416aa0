giveway_library(giveway_view
  SOURCES executor_sizes.cpp shared_view.cpp source.cpp wake_list.cpp
  LINKS giveway_driver giveway_snapshot)
