giveway_library(giveway_runtime
  SOURCES actuator.cpp agent.cpp attach.cpp control_watch.cpp loop.cpp publish.cpp
          unseen_drivers.cpp wait_log.cpp wakeups.cpp
  LINKS giveway_status giveway_view)
