giveway_library(shuffle_protocol
  SOURCES frames.cpp messages.cpp wire.cpp
  LINKS giveway_common)
