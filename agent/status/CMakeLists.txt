pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

giveway_library(giveway_status
  SOURCES admin.cpp consumers.cpp controls.cpp cordon.cpp ended_donors.cpp explain.cpp metrics.cpp
          model.cpp publisher_admin.cpp reader.cpp sentences.cpp spark_ui.cpp waits.cpp
  LINKS giveway_http_server giveway_view PkgConfig::prometheus)
