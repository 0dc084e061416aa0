pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

giveway_library(shuffle_admin SOURCES admin.cpp LINKS shuffle_server)
target_link_libraries(shuffle_admin PRIVATE PkgConfig::httplib)
