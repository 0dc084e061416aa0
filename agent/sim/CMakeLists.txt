add_subdirectory(model)

giveway_library(giveway_sim
  SOURCES command.cpp picture.cpp reader.cpp report.cpp
  LINKS giveway_config giveway_sim_model)
