giveway_library(giveway_sim_model
  SOURCES cluster.cpp departures.cpp driver.cpp fairness.cpp fleet.cpp ideal.cpp ideal_tree.cpp
          plugin.cpp process.cpp rivals.cpp simulation.cpp size.cpp storage.cpp store.cpp
  LINKS giveway_runtime)
