giveway_test(sim_test SOURCES simulate_test.cpp LINKS giveway_sim)
