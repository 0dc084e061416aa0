giveway_executable(fault_runs
  SOURCES checks.cpp draw.cpp main.cpp ../reasons/check.cpp LINKS giveway_sim_model)
add_test(NAME faults COMMAND fault_runs 500)
set_tests_properties(faults PROPERTIES TIMEOUT 300)
