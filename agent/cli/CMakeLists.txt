find_package(CLI11 REQUIRED)

giveway_library(giveway_cli
  SOURCES commands.cpp controls.cpp cordon.cpp history.cpp history_report.cpp report.cpp table.cpp
  LINKS giveway_runtime giveway_setup giveway_sim giveway_ui)
giveway_program(giveway SOURCES main.cpp LINKS giveway_cli CLI11::CLI11)
# The linker takes each template from the first library that has it, and the doctor's are unoptimised.
target_link_libraries(giveway PRIVATE giveway_sim giveway_sim_model giveway_ui giveway_runtime
  giveway_status giveway_view giveway_snapshot giveway_doctor)
add_dependencies(giveway giveway_plugin)
install(FILES ${PROJECT_SOURCE_DIR}/deploy/systemd/giveway-agent@.service
  ${PROJECT_SOURCE_DIR}/deploy/systemd/giveway-publish.service DESTINATION lib/systemd/system)
