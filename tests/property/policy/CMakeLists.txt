find_package(rapidcheck REQUIRED)

giveway_test(policy_property_test
  SOURCES decisions_test.cpp generate.cpp runs_test.cpp
  LINKS giveway_common giveway_sim_model rapidcheck)
