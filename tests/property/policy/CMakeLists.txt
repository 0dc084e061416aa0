find_package(rapidcheck REQUIRED)

giveway_test(policy_property_test
  SOURCES decisions_test.cpp generate.cpp runs_test.cpp ../reasons/check.cpp
  LINKS giveway_common giveway_sim_model rapidcheck)
# The linker takes templates from the tests first, and unoptimised ones slow the agent threefold.
target_compile_options(policy_property_test PRIVATE $<$<CONFIG:Release>:-O1>)
