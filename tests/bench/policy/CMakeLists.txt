giveway_executable(policy_bench
  SOURCES main.cpp prices.cpp speed.cpp
  LINKS giveway_sim)
