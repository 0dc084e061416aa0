giveway_executable(history_bench SOURCES main.cpp LINKS giveway_ui)
set_target_properties(history_bench PROPERTIES EXCLUDE_FROM_ALL ON)
