giveway_library(giveway_runtime
  SOURCES actuator.cpp agent.cpp attach.cpp wakeups.cpp
  LINKS giveway_status giveway_view)
