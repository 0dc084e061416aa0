pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
giveway_library(giveway_runtime
  SOURCES actuator.cpp admin.cpp agent.cpp attach.cpp executor_sizes.cpp explain.cpp herald.cpp look.cpp
          metrics.cpp queues.cpp shared_view.cpp survey.cpp view_source.cpp wakeups.cpp web.cpp
  LINKS giveway_board giveway_cluster giveway_config giveway_spark PkgConfig::httplib
        PkgConfig::prometheus)
