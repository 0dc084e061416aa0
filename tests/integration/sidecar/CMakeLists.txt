add_library(slow_disk MODULE slow_disk.cpp)
target_link_libraries(slow_disk PRIVATE giveway_options)
