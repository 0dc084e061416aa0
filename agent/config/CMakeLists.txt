pkg_check_modules(tomlplusplus REQUIRED IMPORTED_TARGET tomlplusplus)

giveway_library(giveway_config
  SOURCES board_address.cpp config.cpp consumers.cpp hash.cpp node_warnings.cpp
          pattern_warnings.cpp quota.cpp rules.cpp settings.cpp table.cpp units.cpp
  LINKS giveway_common giveway_policy)
target_link_libraries(giveway_config PRIVATE PkgConfig::tomlplusplus)
