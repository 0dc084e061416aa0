file(GLOB page_files CONFIGURE_DEPENDS page/*.css page/*.html page/*.js page/*.svg)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
set(ASSETS "")
foreach(path ${page_files})
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND ASSETS "  if (name == \"${name}\") return R\"asset(${text})asset\";\n")
endforeach()
configure_file(assets.cpp.in assets.cpp @ONLY)

giveway_library(giveway_ui
  SOURCES command.cpp monitor.cpp routes.cpp sidecars.cpp ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp
  LINKS giveway_runtime)
install(FILES ${PROJECT_SOURCE_DIR}/deploy/systemd/giveway-ui.service DESTINATION lib/systemd/system)
install(FILES ${PROJECT_SOURCE_DIR}/deploy/monitoring/alerts.yml
              ${PROJECT_SOURCE_DIR}/deploy/monitoring/dashboard.json
        DESTINATION share/giveway/monitoring)
