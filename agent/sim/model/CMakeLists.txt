giveway_library(giveway_sim_model
  SOURCES agents.cpp cluster.cpp departures.cpp driver.cpp rivals.cpp simulation.cpp storage.cpp
  LINKS giveway_policy)
