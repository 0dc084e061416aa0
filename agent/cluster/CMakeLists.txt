pkg_check_modules(pugixml REQUIRED IMPORTED_TARGET pugixml)

giveway_library(giveway_cluster
  SOURCES connect.cpp holdings.cpp name_service.cpp partitions.cpp unix_groups.cpp
          kubernetes/admission.cpp kubernetes/kubernetes.cpp kubernetes/pods.cpp
          kubernetes/nodes.cpp kubernetes/quota.cpp kubernetes/view.cpp
          standalone/application_page.cpp standalone/default_cores.cpp
          standalone/master_state.cpp standalone/standalone.cpp yarn/forecast.cpp
          yarn/admission.cpp yarn/hadoop_conf.cpp yarn/json.cpp yarn/limits.cpp yarn/released.cpp
          yarn/replies.cpp yarn/scheduler.cpp yarn/view.cpp yarn/yarn.cpp
  LINKS giveway_config giveway_http giveway_kube PkgConfig::pugixml)
